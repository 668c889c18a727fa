/* Inflates a stream on all cores, if it is cut into chunks as framing.h describes. */
#ifndef VX_CHUNKS_H
#define VX_CHUNKS_H

#include "io/gzip/framing.h"
#include "io/gzip/input.h"

typedef struct vx_chunked {
    vx_input *input;
    const voxcl_listener *listener;
    vx_encoding encoding;
    uint64_t start;      /* in the file, which the stream must fill from there on */
    size_t header_bytes; /* that are inflated before the voxels, and dropped */
} vx_chunked;

/* True if the stream's length and checksum bear out the voxels. False with no error for any other
 * stream, sound or damaged: `voxels` then holds nothing of use. It does not move the input on. */
bool vx_chunks_inflate(const vx_chunked *stream, void *voxels, size_t bytes, voxcl_error *err);

#endif
