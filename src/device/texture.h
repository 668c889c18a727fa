/* Textures. All their traffic goes through buffers, where pixels have the image's own format. */
#ifndef VX_TEXTURE_H
#define VX_TEXTURE_H

#include "device/buffer.h"
#include "voxcl/storage.h"

typedef struct vx_texture {
    vx_buffer *memory; /* its handle is an OpenCL image; NULL for no texture */
    voxcl_storage storage;
    voxcl_type type; /* these two are the image's */
    int components;
} vx_texture;

/* Every description here is a completed one. */
voxcl_storage vx_negotiate(const voxcl_capabilities *capabilities, const voxcl_image_desc *desc,
                           bool normalised);

/* False if no kind of texture has the image's axes. */
bool vx_texture_shape(const voxcl_image_desc *desc, voxcl_texture_kind *kind, int64_t size[3]);

/* Fills in the rest from `format`. False for a format that negotiation never chooses. */
bool vx_storage_describe(voxcl_storage *storage);
size_t vx_storage_bytes(const voxcl_storage *storage, const int64_t size[3]);

/* The content is undefined. Release `texture->memory`. */
bool vx_texture_create(voxcl_context *ctx, const voxcl_image_desc *desc,
                       const voxcl_storage *storage, vx_texture *texture, voxcl_error *err);

/* Between a box of texels, whose third axis counts an array's layers, and the start of a buffer. */
bool vx_texture_store(const vx_texture *texture, const voxcl_box *box, vx_buffer *dense,
                      voxcl_error *err);
bool vx_texture_load(const vx_texture *texture, const voxcl_box *box, vx_buffer *dense,
                     voxcl_error *err);

/* Checks and retains a caller's cl_mem, which holds `bytes` of pixels. Sets `*buffer` or
 * `*texture`. */
bool vx_adopt_memory(voxcl_context *ctx, const voxcl_image_desc *desc, size_t bytes, void *handle,
                     vx_buffer **buffer, vx_texture *texture, voxcl_error *err);

#endif
