/* How an image's texture is laid out. */
#include "image/state.h"

static bool can_normalise(const voxcl_image_desc *desc, voxcl_error *err) {
    return voxcl_type_size(desc->type) <= 2 ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "only 8-bit and 16-bit integers can be normalised, not %s",
                   voxcl_type_name(desc->type));
}

bool voxcl_storage_negotiate(const voxcl_capabilities *capabilities, const voxcl_image_desc *desc,
                             bool normalised, voxcl_storage *storage, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(capabilities, err) || !vx_given(desc, err) || !vx_given(storage, err))
        return false;
    voxcl_image_desc complete = *desc;
    if (!vx_desc_complete(&complete, err) || (normalised && !can_normalise(&complete, err)))
        return false;
    *storage = vx_negotiate(capabilities, &complete, normalised);
    return true;
}

bool vx_storage_of(voxcl_context *ctx, const voxcl_image *image, voxcl_storage *storage,
                   voxcl_error *err) {
    if (image->texture.memory && image->texture.memory->ctx == ctx) {
        *storage = image->texture.storage;
        return true;
    }
    const voxcl_capabilities *capabilities = voxcl_context_capabilities(ctx, err);
    if (capabilities)
        *storage = vx_negotiate(capabilities, &image->desc, image->normalised);
    return capabilities != NULL;
}

bool voxcl_image_storage(voxcl_context *ctx, voxcl_image *image, voxcl_storage *storage,
                         voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(ctx, err) || !vx_given(image, err) || !vx_given(storage, err))
        return false;
    pthread_mutex_lock(&image->lock);
    const bool known = vx_storage_of(ctx, image, storage, err);
    pthread_mutex_unlock(&image->lock);
    return known;
}

bool voxcl_image_normalise_textures(voxcl_image *image, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(image, err) || !can_normalise(&image->desc, err))
        return false;
    pthread_mutex_lock(&image->lock);
    if (image->texture.memory && !image->normalised)
        vx_fail(err, VOXCL_ERROR_STATE, "the image already has a texture of plain integers");
    else
        image->normalised = true;
    pthread_mutex_unlock(&image->lock);
    return err->code == VOXCL_OK;
}
