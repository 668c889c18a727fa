/* Runs a pipeline's steps. */
#include "pipeline/pipeline.h"

voxcl_image *voxcl_pipeline_consume(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                    voxcl_image *image, voxcl_error *err) {
    for (size_t s = 0; s < pipeline->count && image; s++) {
        const vx_call *step = &pipeline->steps[s];
        voxcl_image *result = voxcl_operation_run(ctx, &step->op->info, image, step->params, err);
        voxcl_image_release(image);
        if (!(image = result))
            vx_error_prefix(err, step->label);
    }
    return image;
}

voxcl_image *voxcl_pipeline_run(voxcl_context *ctx, const voxcl_pipeline *pipeline,
                                voxcl_image *input, voxcl_error *err) {
    return voxcl_pipeline_consume(ctx, pipeline, voxcl_image_retain(input), err);
}
