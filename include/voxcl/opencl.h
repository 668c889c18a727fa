/* Living with other OpenCL code. voxcl.h leaves this header out.
 *
 * The pointers are cl_context, cl_command_queue, cl_device_id and cl_mem. Work that you put on the
 * context's queue is in order with voxcl's. Threads follow the rules of context.h and image.h.
 * The caller releases the contexts and images that these functions return. */
#ifndef VOXCL_OPENCL_H
#define VOXCL_OPENCL_H

#include "voxcl/image.h"

VOXCL_BEGIN

/* NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's own names, so that any <CL/cl.h> will do. */
struct _cl_context;
struct _cl_command_queue;
struct _cl_device_id;
struct _cl_mem;
/* NOLINTEND(bugprone-reserved-identifier) */

/* Retains both. The queue must run in order; with NULL, voxcl makes one on the context's first
 * device. `options` may be NULL, and its `device` is not used. */
VOXCL_API voxcl_context *voxcl_context_adopt(struct _cl_context *context,
                                             struct _cl_command_queue *queue,
                                             const voxcl_context_options *options,
                                             voxcl_error *err);

/* Borrowed from the context. */
VOXCL_API struct _cl_context *voxcl_context_cl(const voxcl_context *ctx);
VOXCL_API struct _cl_command_queue *voxcl_context_cl_queue(const voxcl_context *ctx);
VOXCL_API struct _cl_device_id *voxcl_context_cl_device(const voxcl_context *ctx);

/* Retains `mem`, a dense buffer or a texture that holds the pixels, as the image's copy in that
 * place. From now on, call voxcl_image_cl_mem before each use of it. Evicting the image, or using
 * it in another context, moves the pixels out of `mem` for good. */
VOXCL_API voxcl_image *voxcl_image_wrap_cl_mem(voxcl_context *ctx, const voxcl_image_desc *desc,
                                               struct _cl_mem *mem, voxcl_error *err);

/* The image's buffer or texture, up to date unless `access` is VOXCL_WRITE. If you write, its other
 * copies are stale from now on. Borrowed: queue your work before the next call on the image. */
VOXCL_API struct _cl_mem *voxcl_image_cl_mem(voxcl_context *ctx, voxcl_image *image,
                                             voxcl_place place, voxcl_access access,
                                             voxcl_error *err);

VOXCL_END
#endif
