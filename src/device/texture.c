#include "device/texture.h"

#include "base/sizes.h"
#include "device/driver.h"
#include "device/recording.h"
#include "model/pixel.h"

extern const vx_source vx_cl_repack;

static cl_mem allocate(voxcl_context *ctx, const voxcl_texture_format *format,
                       const int64_t size[3], size_t bytes, voxcl_error *err) {
    const cl_image_desc desc = {
        .image_type = vx_texture_objects[format->kind],
        .image_width = (size_t)size[0],
        .image_height = format->kind == VOXCL_TEXTURE_1D ? 0 : (size_t)size[1],
        .image_depth = format->kind == VOXCL_TEXTURE_3D ? (size_t)size[2] : 0,
        .image_array_size = format->kind == VOXCL_TEXTURE_2D_ARRAY ? (size_t)size[2] : 0};
    vx_pool_make_room(ctx, bytes);
    cl_int status;
    cl_mem mem =
        clCreateImage(ctx->cl, vx_access_flags[format->access],
                      &(cl_image_format){format->order, format->type}, &desc, NULL, &status);
    if (!vx_cl_accepted(status, "allocate a texture", err))
        return NULL;
    vx_pool_note_allocation(ctx, bytes);
    return mem;
}

bool vx_texture_create(voxcl_context *ctx, const voxcl_image_desc *desc,
                       const voxcl_storage *storage, vx_texture *texture, voxcl_error *err) {
    const voxcl_texture_format *format = &storage->format;
    voxcl_texture_kind kind;
    int64_t size[3];
    vx_texture_shape(desc, &kind, size);
    const size_t bytes = vx_storage_bytes(storage, size);
    const uint64_t shape[4] = {(uint64_t)kind << 32 | format->access,
                               (uint64_t)format->order << 32 | format->type,
                               (uint64_t)size[0] << 32 | (uint64_t)size[1], (uint64_t)size[2]};
    if (!vx_lock(ctx, err))
        return false;
    cl_mem mem = vx_pool_take(ctx, bytes, shape);
    if (!mem)
        mem = allocate(ctx, format, size, bytes, err);
    vx_buffer *memory = vx_buffer_hold(ctx, mem, bytes, shape, err);
    vx_unlock(ctx);
    *texture = (vx_texture){memory, *storage, desc->type, desc->components};
    return memory != NULL;
}

/* The bits of a channel that kernels read as 1. */
static uint32_t opaque(const voxcl_storage *storage) {
    if (storage->type == VOXCL_FLOAT32)
        return 0x3f800000;
    return storage->normalised ? (uint32_t)vx_type(storage->type)->highest : 1;
}

static bool repack(const vx_texture *texture, vx_buffer *texels, vx_buffer *dense, int64_t pixels,
                   bool storing, voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_repack, NULL};
    const voxcl_storage *storage = &texture->storage;
    const int32_t formats[2][2] = {{(int32_t)voxcl_type_size(texture->type), texture->components},
                                   {(int32_t)voxcl_type_size(storage->type), storage->channels}};
    vx_buffer *const buffers[2] = {dense, texels};
    const int32_t is_signed = vx_type(texture->type)->is_signed;
    const uint32_t alpha = opaque(storage);
    const vx_arg args[] = {VX_MEMORY(buffers[storing]),
                           VX_VALUE(formats[storing]),
                           VX_MEMORY(buffers[!storing]),
                           VX_VALUE(formats[!storing]),
                           VX_VALUE(is_signed),
                           VX_VALUE(alpha),
                           VX_VALUE(pixels)};
    bool outer;
    vx_program *program = vx_family_enter(dense->ctx, vx_textures_family, &outer, err)
                              ? vx_program_get(dense->ctx, sources, &(vx_defines){0}, err)
                              : NULL;
    vx_family_leave(outer);
    return vx_launch(vx_kernel_get(program, "repack", err),
                     &(vx_range){{pixels, 1, 1}, {128, 1, 1}, {0}}, args, VX_COUNT(args), err);
}

typedef struct texel_copy {
    size_t origin[3], region[3];
    bool storing;
} texel_copy;

/* The arguments are the texture and the buffer. */
static bool queue_copy(const void *operands, const vx_arg *args, size_t count, voxcl_error *err) {
    const texel_copy *copy = operands;
    const vx_buffer *image = args[0].value, *texels = args[1].value;
    voxcl_context *ctx = texels->ctx;
    if (!vx_lock(ctx, err))
        return false;
    const cl_int status =
        copy->storing ? clEnqueueCopyBufferToImage(ctx->queue, texels->handle, image->handle, 0,
                                                   copy->origin, copy->region, 0, NULL, NULL)
                      : clEnqueueCopyImageToBuffer(ctx->queue, image->handle, texels->handle,
                                                   copy->origin, copy->region, 0, 0, NULL, NULL);
    vx_unlock(ctx);
    return vx_cl_accepted(status, "copy between a buffer and a texture", err);
}

static bool copy_texels(const vx_texture *texture, const voxcl_box *box, vx_buffer *texels,
                        bool storing, voxcl_error *err) {
    texel_copy copy = {.storing = storing};
    for (int a = 0; a < 3; a++) {
        copy.origin[a] = (size_t)box->start[a];
        copy.region[a] = (size_t)box->size[a];
    }
    const vx_arg args[] = {VX_MEMORY(texture->memory), VX_MEMORY(texels)};
    return vx_queue(texels->ctx, queue_copy, (vx_arg)VX_VALUE(copy), args, VX_COUNT(args), err);
}

static bool exchange(const vx_texture *texture, const voxcl_box *box, vx_buffer *dense,
                     bool storing, voxcl_error *err) {
    const voxcl_storage *storage = &texture->storage;
    if (storage->type == texture->type && storage->channels == texture->components)
        return copy_texels(texture, box, dense, storing, err);
    const int64_t pixels = vx_volume(box->size);
    vx_buffer *texels = vx_buffer_create(dense->ctx, vx_storage_bytes(storage, box->size), err);
    const bool done = texels && (!storing || repack(texture, texels, dense, pixels, true, err)) &&
                      copy_texels(texture, box, texels, storing, err) &&
                      (storing || repack(texture, texels, dense, pixels, false, err));
    vx_buffer_release(texels);
    return done;
}

bool vx_texture_store(const vx_texture *texture, const voxcl_box *box, vx_buffer *dense,
                      voxcl_error *err) {
    return exchange(texture, box, dense, true, err);
}

bool vx_texture_load(const vx_texture *texture, const voxcl_box *box, vx_buffer *dense,
                     voxcl_error *err) {
    return exchange(texture, box, dense, false, err);
}
