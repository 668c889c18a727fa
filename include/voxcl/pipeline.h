/* Chains of operations from an image to an image. Arguments are borrowed, and the caller owns each
 * pipeline and each image that a function returns. An error names its step. */
#ifndef VOXCL_PIPELINE_H
#define VOXCL_PIPELINE_H

#include "voxcl/step.h"

VOXCL_BEGIN

/* Once its steps are added, threads may share it. */
typedef struct voxcl_pipeline voxcl_pipeline;

VOXCL_API voxcl_pipeline *voxcl_pipeline_create(voxcl_error *err);

/* Appends a step. `params` is copied, and may be NULL for the defaults; what it points to must
 * outlive the pipeline. */
VOXCL_API bool voxcl_pipeline_add(voxcl_pipeline *pipeline, const voxcl_operation *op,
                                  const void *params, voxcl_error *err);

/* Appends a step such as "gaussian --sigma 2", and reads the files that it names. That is
 * voxcl_step_parse and voxcl_step_load; `options` may be NULL, and its listener hears both. */
VOXCL_API bool voxcl_pipeline_add_text(voxcl_pipeline *pipeline, const char *text,
                                       const voxcl_read_options *options, voxcl_error *err);

/* Appends a step whose files are loaded, and keeps it alive. */
VOXCL_API bool voxcl_pipeline_add_step(voxcl_pipeline *pipeline, voxcl_step *step,
                                       voxcl_error *err);

/* Checks each step against the result of the one before, and then runs them all. */
VOXCL_API voxcl_image *voxcl_pipeline_run(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                          voxcl_image *input, voxcl_error *err);

/* The same, but it releases `input` after the first step, or on a failure. That saves memory. */
VOXCL_API voxcl_image *voxcl_pipeline_consume(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                              voxcl_image *input, voxcl_error *err);

/* voxcl_pipeline_consume, which writes its steps' secondary outputs itself. This one leaves them to
 * voxcl_result_save, and treats `path` as voxcl_step_make does. Here the last step may also be one
 * that gives no image, such as `surface`. */
VOXCL_API voxcl_result *voxcl_pipeline_make(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                            voxcl_image *input, const char *path, voxcl_error *err);

VOXCL_API void voxcl_pipeline_release(voxcl_pipeline *pipeline);

VOXCL_END
#endif
