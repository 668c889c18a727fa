/* Acquiring and releasing, by sharing or by copying. Each acquisition is a new image, so no copy of
 * the pixels outlives OpenGL's next change. */
#include <stdlib.h>

#include "sharing.h"
#include "texels.h"
#include "voxcl/gl.h"
#include "voxcl/voxcl.h"

struct voxcl_gl_texture {
    voxcl_context *ctx;
    unsigned name;
    vx_gl_format format;
    voxcl_image *anchor; /* holds `mem` and the context; NULL when copying, which needs neither */
    struct _cl_mem *mem;
    voxcl_image *acquired;
    voxcl_access access;
};

voxcl_gl_texture *voxcl_gl_open(voxcl_context *ctx, unsigned name, voxcl_error *err) {
    VX_ENTER(err, NULL);
    vx_gl_format format;
    if (!vx_given(ctx, err) || !vx_gl_inspect(name, &format, err))
        return NULL;
    voxcl_gl_texture *texture = malloc(sizeof *texture);
    if (!texture) {
        vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for a texture's handle");
        return NULL;
    }
    *texture = (voxcl_gl_texture){.ctx = ctx, .name = name, .format = format};
    if (format.shareable)
        texture->anchor = vx_gl_share(ctx, name, &format.desc, &texture->mem);
    return texture;
}

void voxcl_gl_close(voxcl_gl_texture *texture) {
    if (!texture)
        return;
    if (texture->acquired && !voxcl_gl_release(texture, NULL)) {
        if (texture->anchor && voxcl_context_finish(texture->ctx, NULL))
            vx_gl_hand_over(texture->ctx, texture->mem, false, NULL);
        voxcl_image_release(texture->acquired);
    }
    voxcl_image_release(texture->anchor);
    free(texture);
}

bool voxcl_gl_is_shared(const voxcl_gl_texture *texture) {
    return texture && texture->anchor;
}

static bool is_unchanged(const voxcl_gl_texture *texture, voxcl_error *err) {
    const vx_gl_format *then = &texture->format;
    vx_gl_format now;
    return vx_gl_inspect(texture->name, &now, err) &&
           ((now.desc.grid.size[0] == then->desc.grid.size[0] &&
             now.desc.grid.size[1] == then->desc.grid.size[1] && now.layout == then->layout &&
             now.type == then->type) ||
            vx_fail(err, VOXCL_ERROR_STATE,
                    "texture %u has a new size or format: close it and open it again",
                    texture->name));
}

static bool copy(const voxcl_gl_texture *texture, voxcl_image *image, bool to_texture,
                 voxcl_error *err) {
    const voxcl_access access = to_texture ? VOXCL_READ : VOXCL_WRITE;
    voxcl_pixels pixels;
    if (!voxcl_image_map(image, NULL, access, &pixels, err))
        return false;
    const bool copied = vx_gl_copy(texture->name, &texture->format, pixels.data, to_texture, err);
    voxcl_image_unmap(image, access, NULL);
    return copied;
}

voxcl_image *voxcl_gl_acquire(voxcl_gl_texture *texture, voxcl_access access, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(texture, err) || !is_unchanged(texture, err))
        return NULL;
    if (texture->acquired)
        vx_fail(err, VOXCL_ERROR_STATE, "texture %u is already acquired", texture->name);
    if ((unsigned)access > VOXCL_WRITE)
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "access %d is no voxcl_access", (int)access);
    voxcl_image_desc desc = texture->format.desc;
    desc.access = access == VOXCL_READ ? VOXCL_READ : VOXCL_READ_WRITE;
    voxcl_image *image = texture->anchor
                             ? voxcl_image_wrap_cl_mem(texture->ctx, &desc, texture->mem, err)
                             : voxcl_image_create(&desc, err);
    if (image && texture->anchor) {
        vx_gl_hand_over(texture->ctx, texture->mem, true, err);
    } else if (image) {
        /* So that kernels read it as they would a shared one. */
        if (texture->format.normalised)
            voxcl_image_normalise_textures(image, err);
        if (access != VOXCL_WRITE)
            copy(texture, image, false, err);
    }
    if (err->code != VOXCL_OK) {
        voxcl_image_release(image);
        return NULL;
    }
    texture->access = access;
    return texture->acquired = image;
}

static bool update_shared(voxcl_gl_texture *texture, voxcl_error *err) {
    struct _cl_mem *latest =
        voxcl_image_cl_mem(texture->ctx, texture->acquired, VOXCL_TEXTURE, VOXCL_READ, err);
    /* They differ if another context has worked on the image. */
    return latest == texture->mem ||
           voxcl_image_copy_region(texture->anchor, NULL, texture->acquired, NULL, err);
}

bool voxcl_gl_release(voxcl_gl_texture *texture, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(texture, err))
        return false;
    if (!texture->acquired)
        return vx_fail(err, VOXCL_ERROR_STATE, "texture %u is not acquired", texture->name);
    const bool written = texture->access != VOXCL_READ;
    const bool released =
        texture->anchor
            ? (written ? update_shared(texture, err) : voxcl_context_finish(texture->ctx, err)) &&
                  vx_gl_hand_over(texture->ctx, texture->mem, false, err)
            : !written ||
                  (is_unchanged(texture, err) && copy(texture, texture->acquired, true, err));
    if (released) {
        voxcl_image_release(texture->acquired);
        texture->acquired = NULL;
    }
    return released;
}

voxcl_image *voxcl_gl_read(voxcl_context *ctx, unsigned name, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_gl_texture *texture = voxcl_gl_open(ctx, name, err);
    voxcl_image *acquired = voxcl_gl_acquire(texture, VOXCL_READ, err);
    voxcl_image *image = acquired ? voxcl_image_create(&texture->format.desc, err) : NULL;
    if (image && texture->format.normalised)
        voxcl_image_normalise_textures(image, err);
    voxcl_image_copy_region(image, NULL, acquired, NULL, err);
    voxcl_gl_release(texture, err);
    voxcl_gl_close(texture);
    if (err->code == VOXCL_OK)
        return image;
    voxcl_image_release(image);
    return NULL;
}

static voxcl_image *in_rgb_order(voxcl_context *ctx, voxcl_image *image, voxcl_error *err) {
    const voxcl_colour_model colour = voxcl_image_describe(image)->colour;
    if (colour != VOXCL_COLOUR_BGR && colour != VOXCL_COLOUR_BGRA)
        return voxcl_image_retain(image);
    voxcl_colour_params params = voxcl_colour_defaults();
    params.to = colour == VOXCL_COLOUR_BGR ? VOXCL_COLOUR_RGB : VOXCL_COLOUR_RGBA;
    return voxcl_colour(ctx, image, &params, err);
}

bool voxcl_gl_write(voxcl_context *ctx, voxcl_image *image, unsigned name, voxcl_error *err) {
    VX_ENTER(err, false);
    voxcl_image *source =
        vx_given(ctx, err) && vx_given(image, err) ? in_rgb_order(ctx, image, err) : NULL;
    voxcl_gl_texture *texture = source && vx_gl_define(name, voxcl_image_describe(source), err)
                                    ? voxcl_gl_open(ctx, name, err)
                                    : NULL;
    voxcl_image *target = voxcl_gl_acquire(texture, VOXCL_WRITE, err);
    /* Closing must not send a blank image over the texture's pixels. */
    if (target && !voxcl_image_copy_region(target, NULL, source, NULL, err))
        texture->access = VOXCL_READ;
    voxcl_gl_release(texture, err);
    voxcl_gl_close(texture);
    voxcl_image_release(source);
    return err->code == VOXCL_OK;
}
