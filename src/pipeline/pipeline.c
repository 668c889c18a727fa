/* A pipeline's list of steps. */
#include "pipeline/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/params.h"

voxcl_pipeline *voxcl_pipeline_create(voxcl_error *err) {
    VX_ENTER(err, NULL);
    return vx_allocate(sizeof(voxcl_pipeline), err);
}

bool voxcl_pipeline_add(voxcl_pipeline *pipeline, const voxcl_operation *op, const void *params,
                        voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(pipeline, err) || !vx_given(op, err))
        return false;
    vx_call *steps = realloc(pipeline->steps, (pipeline->count + 1) * sizeof *steps);
    char *label;
    if (steps)
        pipeline->steps = steps;
    if (!steps || asprintf(&label, "step %zu (%s)", pipeline->count + 1, op->name) < 0)
        return vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for a step");
    const vx_operation *operation = (const vx_operation *)op;
    steps[pipeline->count] =
        (vx_call){operation, vx_params_complete(operation, params, err), label};
    if (steps[pipeline->count].params)
        return ++pipeline->count;
    vx_error_prefix(err, label);
    free(label);
    return false;
}

void voxcl_pipeline_release(voxcl_pipeline *pipeline) {
    if (!pipeline)
        return;
    for (size_t s = 0; s < pipeline->count; s++) {
        free((void *)pipeline->steps[s].params);
        free((void *)pipeline->steps[s].label);
    }
    free(pipeline->steps);
    free(pipeline);
}
