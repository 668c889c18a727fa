/* What OpenCL is asked, through cl_khr_gl_sharing. */
#ifndef VX_GL_SHARING_H
#define VX_GL_SHARING_H

#include "base/error.h"
#include "voxcl/opencl.h"

/* The texture as an image in the context; NULL where it cannot be shared. Until vx_gl_hand_over,
 * OpenGL owns the pixels. `*mem` lasts as long as the image. */
voxcl_image *vx_gl_share(voxcl_context *ctx, unsigned name, const voxcl_image_desc *desc,
                         struct _cl_mem **mem);

bool vx_gl_hand_over(voxcl_context *ctx, struct _cl_mem *mem, bool to_opencl, voxcl_error *err);

#endif
