/* Images whose device memory other OpenCL code sees. */
#include "image/state.h"
#include "voxcl/opencl.h"

voxcl_image *voxcl_image_wrap_cl_mem(voxcl_context *ctx, const voxcl_image_desc *desc,
                                     struct _cl_mem *mem, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_image *image =
        vx_given(ctx, err) && vx_given(mem, err) ? voxcl_image_create(desc, err) : NULL;
    if (!image || !vx_adopt_memory(ctx, &image->desc, vx_image_bytes(&image->desc), mem,
                                   &image->buffer, &image->texture, err)) {
        voxcl_image_release(image);
        return NULL;
    }
    image->valid = VX_IN(image->buffer ? VOXCL_BUFFER : VOXCL_TEXTURE);
    image->normalised = image->texture.storage.normalised;
    return image;
}

struct _cl_mem *voxcl_image_cl_mem(voxcl_context *ctx, voxcl_image *image, voxcl_place place,
                                   voxcl_access access, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(image, err))
        return NULL;
    if ((place != VOXCL_BUFFER && place != VOXCL_TEXTURE) || (unsigned)access > VOXCL_WRITE) {
        vx_fail(err, VOXCL_ERROR_ARGUMENT,
                "a cl_mem is asked for with VOXCL_BUFFER or VOXCL_TEXTURE, and a voxcl_access");
        return NULL;
    }
    /* The caller may well read a write-only image's memory, with a copy or through OpenGL. */
    if (access != VOXCL_READ && !vx_image_allows_kernel(image, VOXCL_WRITE, err))
        return NULL;
    pthread_mutex_lock(&image->lock);
    struct _cl_mem *mem = NULL;
    if (vx_acquire_device(ctx, image, place, access, err)) {
        vx_buffer *memory = vx_memory_in(image, place);
        memory->reusable = false;
        mem = memory->handle;
    }
    pthread_mutex_unlock(&image->lock);
    return mem;
}
