/* Writes a header and voxels as one stream, compressed by all cores. */
#ifndef VX_PAYLOAD_H
#define VX_PAYLOAD_H

#include "base/file.h"
#include "io/gzip/framing.h"
#include "io/voxels.h"

/* Either part may be absent. */
typedef struct vx_payload {
    const void *header;
    size_t header_bytes;
    const vx_voxels *voxels;
    vx_encoding encoding;
} vx_payload;

bool vx_payload_write(vx_output *output, const vx_payload *payload, const voxcl_listener *listener,
                      voxcl_error *err);

#endif
