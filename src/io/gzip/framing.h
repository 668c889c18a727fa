/* The gzip and zlib streams that voxcl writes. A header and then the voxels are cut into chunks,
 * which are deflated independently. Each ends with a full flush, so that they join into one gzip
 * member: some readers take only the first of several members, with no error. */
#ifndef VX_FRAMING_H
#define VX_FRAMING_H

#include "voxcl/base.h"

enum {
    VX_CHUNK_BYTES = 1 << 20,
    VX_DEFLATED_CHUNK_BYTES = 2 * VX_CHUNK_BYTES, /* at most */
    VX_MOST_CHUNK_THREADS = 16
};

typedef enum vx_encoding {
    VX_PLAIN,
    VX_GZIP,
    VX_ZLIB,
} vx_encoding;

/* What stands before the first chunk, or after the last. */
typedef struct vx_frame {
    uint8_t data[10];
    size_t bytes;
} vx_frame;

typedef struct vx_checksum {
    uint32_t value;
    size_t bytes;
} vx_checksum;

vx_checksum vx_checksum_of(vx_encoding encoding, const void *data, size_t bytes);
vx_checksum vx_checksum_join(vx_encoding encoding, vx_checksum first, vx_checksum second);

vx_frame vx_frame_opening(vx_encoding encoding);
vx_frame vx_frame_closing(vx_encoding encoding, vx_checksum whole);

#endif
