/* A pipeline with its kernels, tables and scratch memory at hand, for loops and for many images of
 * one shape. The caller owns it, and one thread uses it at a time. */
#ifndef VOXCL_PREPARED_H
#define VOXCL_PREPARED_H

#include "voxcl/pipeline.h"

VOXCL_BEGIN

typedef struct voxcl_prepared voxcl_prepared;

/* Runs the pipeline once on `input`, which may be blank, and keeps what that took. `ctx` and
 * `pipeline` must outlive the result, and no step may be added. */
VOXCL_API voxcl_prepared *voxcl_pipeline_prepare(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                                 voxcl_image *input, voxcl_error *err);

/* Queues the steps, and gives a reference to the result, to release: `output`, or a new image if
 * that is NULL. An output has the result's description, gets its metadata, and is none of the
 * images that the steps read. The steps' other images and fields are read as they are now.
 *
 * For images that are on the device, this neither allocates, transfers nor waits. An input that
 * differs from the last in its description, metadata or content is prepared for anew.
 *
 * Host memory that an image wraps is in use until the result is read, or until the collect. */
VOXCL_API voxcl_image *voxcl_prepared_enqueue(voxcl_prepared *prepared, voxcl_image *input,
                                              voxcl_image *output, voxcl_error *err);

/* Waits for the runs that are queued, and gives each warning about their values once. */
VOXCL_API bool voxcl_prepared_collect(voxcl_prepared *prepared, voxcl_error *err);

/* False if each run is an ordinary one, with its allocations and waits. That is so where a step
 * asks for values on the host, or where the steps' images do not all fit the device together. */
VOXCL_API bool voxcl_prepared_replays(const voxcl_prepared *prepared);

VOXCL_API void voxcl_prepared_release(voxcl_prepared *prepared);

VOXCL_END
#endif
