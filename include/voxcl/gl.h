/* OpenGL 2D textures as images, in the optional library voxcl-gl. voxcl.h leaves this header out.
 *
 * Call these on the thread where a context of desktop OpenGL 3.0 or later is current. They work on
 * level 0, keep OpenGL's bindings and pixel-store state, and clear its error flags. Row 0 of the
 * image is row 0 of the texture. Where the device cannot share a texture, they copy it. */
#ifndef VOXCL_GL_H
#define VOXCL_GL_H

#include "voxcl/image.h"

VOXCL_BEGIN

/* As voxcl_context_open, but sharing with the current EGL or GLX context if the device can. */
VOXCL_API voxcl_context *voxcl_gl_context_open(const voxcl_context_options *options,
                                               voxcl_error *err);

/* A new image, to release, with the size, format and pixels of the texture. */
VOXCL_API voxcl_image *voxcl_gl_read(voxcl_context *ctx, unsigned name, voxcl_error *err);

/* Puts a 2D image into a texture, which is first given the image's size and format unless it has
 * them. 8-bit and 16-bit integers then become normalised. BGR and BGRA become RGB and RGBA. */
VOXCL_API bool voxcl_gl_write(voxcl_context *ctx, voxcl_image *image, unsigned name,
                              voxcl_error *err);

/* For work on the texture itself, frame after frame. Close it before the texture is deleted or
 * given another size or format, and before `ctx` is released. */
typedef struct voxcl_gl_texture voxcl_gl_texture;

VOXCL_API voxcl_gl_texture *voxcl_gl_open(voxcl_context *ctx, unsigned name, voxcl_error *err);

/* Releases first, if need be. */
VOXCL_API void voxcl_gl_close(voxcl_gl_texture *texture);

/* Whether acquiring and releasing copy nothing. */
VOXCL_API bool voxcl_gl_is_shared(const voxcl_gl_texture *texture);

/* The image is borrowed, and lasts until voxcl_gl_release; OpenGL must leave the texture alone
 * meanwhile. With VOXCL_READ, do not change it. With VOXCL_WRITE, write every pixel. */
VOXCL_API voxcl_image *voxcl_gl_acquire(voxcl_gl_texture *texture, voxcl_access access,
                                        voxcl_error *err);

/* When this returns, OpenGL sees what was written. After a failure the texture stays acquired. */
VOXCL_API bool voxcl_gl_release(voxcl_gl_texture *texture, voxcl_error *err);

VOXCL_END
#endif
