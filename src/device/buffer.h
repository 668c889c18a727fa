/* Device buffers. They are reference-counted, and keep their context alive. */
#ifndef VX_BUFFER_H
#define VX_BUFFER_H

#include <stdatomic.h>

#include "base/block.h"
#include "device/context.h"

typedef struct vx_buffer {
    atomic_int references;
    voxcl_context *ctx;
    void *handle; /* cl_mem */
    size_t bytes;
    void *shared;  /* the host memory that it lives in, or NULL */
    bool reusable; /* goes to the pool; false once the caller has seen the handle */
} vx_buffer;

/* The content is undefined. */
vx_buffer *vx_buffer_create(voxcl_context *ctx, size_t bytes, voxcl_error *err);

/* Needs traits.zero_copy. Transfers to and from `host` itself then only synchronise. */
vx_buffer *vx_buffer_share(voxcl_context *ctx, void *host, size_t bytes, voxcl_error *err);

vx_buffer *vx_buffer_retain(vx_buffer *buffer);
void vx_buffer_release(vx_buffer *buffer);

bool vx_buffer_zero(vx_buffer *buffer, voxcl_error *err);

/* When these return, the host memory is the caller's again. */
bool vx_buffer_upload(vx_buffer *buffer, const vx_layout *to, const void *host,
                      const vx_layout *from, const vx_extent *extent, voxcl_error *err);
bool vx_buffer_download(vx_buffer *buffer, const vx_layout *from, void *host, const vx_layout *to,
                        const vx_extent *extent, voxcl_error *err);

/* A new buffer that holds a copy of a small table. Not counted as an upload. */
vx_buffer *vx_buffer_from_table(voxcl_context *ctx, const void *table, size_t bytes,
                                voxcl_error *err);

#endif
