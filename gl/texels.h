/* What OpenGL is asked: a texture's format, and its pixels. */
#ifndef VX_GL_TEXELS_H
#define VX_GL_TEXELS_H

#include "base/error.h"
#include "voxcl/image.h"

typedef struct vx_gl_format {
    voxcl_image_desc desc;
    unsigned layout, type; /* as glTexImage2D takes them */
    bool normalised;
    bool shareable; /* OpenCL may have the same format */
} vx_gl_format;

bool vx_gl_is_current(voxcl_error *err);
bool vx_gl_inspect(unsigned name, vx_gl_format *format, voxcl_error *err);

/* Gives the texture this size and pixel format, unless it has them. */
bool vx_gl_define(unsigned name, const voxcl_image_desc *desc, voxcl_error *err);

/* Between the texture and dense host memory. */
bool vx_gl_copy(unsigned name, const vx_gl_format *format, void *pixels, bool to_texture,
                voxcl_error *err);

#endif
