/* Which copies of the pixels are valid, and the moves that make another one so. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "image/state.h"

static void settle(voxcl_image *image, voxcl_place place, voxcl_access access) {
    image->valid = VX_IN(place) | (access == VOXCL_READ ? image->valid : 0);
}

bool vx_allocate_host(voxcl_image *image, voxcl_error *err) {
    if (image->host.data)
        return true;
    void *data = vx_allocate_pixels(vx_image_bytes(&image->desc), err);
    if (!data)
        return false;
    const vx_layout dense = vx_box_layout(&image->desc, NULL, NULL);
    image->host = (voxcl_pixels){data, dense.stride[0], dense.stride[1], dense.stride[2]};
    image->release_host = free;
    image->host_user = data;
    return true;
}

bool vx_has_device_copy(const voxcl_image *image) {
    return (image->valid & VX_IN(VOXCL_BUFFER)) && !image->buffer->shared;
}

bool vx_download_box(voxcl_image *image, const voxcl_box *box, void *host, const vx_layout *layout,
                     voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    const vx_layout device = vx_box_layout(&image->desc, box, NULL);
    return vx_buffer_download(image->buffer, &device, host, layout, &extent, err);
}

bool vx_upload_box(voxcl_image *image, const voxcl_box *box, const void *host,
                   const vx_layout *layout, voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    const vx_layout device = vx_box_layout(&image->desc, box, NULL);
    return vx_buffer_upload(image->buffer, &device, host, layout, &extent, err);
}

static bool refresh_host(voxcl_image *image, voxcl_error *err) {
    if (!image->valid) {
        memset(image->host.data, 0, vx_image_bytes(&image->desc));
        return true;
    }
    const vx_layout layout = vx_box_layout(&image->desc, NULL, &image->host);
    return vx_download_box(image, NULL, image->host.data, &layout, err);
}

bool vx_acquire_host(voxcl_image *image, voxcl_access access, voxcl_error *err) {
    const bool stale = !(image->valid & VX_IN(VOXCL_HOST));
    if (image->write_mapped && (stale || access != VOXCL_READ))
        return vx_fail(err, VOXCL_ERROR_STATE, "the image is mapped for writing: unmap it first");
    if (!vx_allocate_host(image, err))
        return false;
    if (stale && access != VOXCL_WRITE && !refresh_host(image, err))
        return false;
    /* Queued kernels may still be using the very memory that the host is about to change. */
    if (access != VOXCL_READ && image->buffer && image->buffer->shared &&
        !voxcl_context_finish(image->buffer->ctx, err))
        return false;
    settle(image, VOXCL_HOST, access);
    return true;
}

void vx_drop_device_copies(voxcl_image *image) {
    vx_buffer_release(image->buffer);
    image->buffer = NULL;
    image->valid &= VX_IN(VOXCL_HOST);
}

/* Pixels get from one context to another through the host. */
static bool leave_other_context(const voxcl_context *ctx, voxcl_image *image, voxcl_access access,
                                voxcl_error *err) {
    if (!image->buffer || image->buffer->ctx == ctx)
        return true;
    if (access != VOXCL_WRITE && !vx_acquire_host(image, VOXCL_READ, err))
        return false;
    vx_drop_device_copies(image);
    return true;
}

static bool allocate_buffer(voxcl_context *ctx, voxcl_image *image, voxcl_error *err) {
    const vx_device_traits *traits = vx_traits(ctx);
    void *shared = NULL;
    if (traits->zero_copy) {
        if (!vx_allocate_host(image, err))
            return false;
        const vx_extent extent = vx_box_extent(&image->desc, NULL);
        const vx_layout layout = vx_box_layout(&image->desc, NULL, &image->host);
        if (vx_layout_is_dense(&layout, &extent) &&
            (uintptr_t)image->host.data % traits->alignment == 0)
            shared = image->host.data;
    }
    image->buffer = vx_buffer_share(ctx, shared, vx_image_bytes(&image->desc), err);
    return image->buffer != NULL;
}

static bool refresh_buffer(voxcl_image *image, voxcl_error *err) {
    if (!image->valid)
        return vx_buffer_zero(image->buffer, err);
    const vx_layout layout = vx_box_layout(&image->desc, NULL, &image->host);
    return vx_upload_box(image, NULL, image->host.data, &layout, err);
}

bool vx_maps_allow_device(const voxcl_image *image, voxcl_access access, voxcl_error *err) {
    if (image->write_mapped || (image->read_maps > 0 && access != VOXCL_READ))
        return vx_fail(err, VOXCL_ERROR_STATE,
                       "the device cannot %s an image that is mapped for %s: unmap it first",
                       access == VOXCL_READ ? "read" : "write",
                       image->write_mapped ? "writing" : "reading");
    return true;
}

bool vx_acquire_buffer(voxcl_context *ctx, voxcl_image *image, voxcl_access access,
                       voxcl_error *err) {
    if (!vx_maps_allow_device(image, access, err) ||
        !leave_other_context(ctx, image, access, err) ||
        (!image->buffer && !allocate_buffer(ctx, image, err)))
        return false;
    if (!(image->valid & VX_IN(VOXCL_BUFFER)) && access != VOXCL_WRITE &&
        !refresh_buffer(image, err))
        return false;
    settle(image, VOXCL_BUFFER, access);
    return true;
}
