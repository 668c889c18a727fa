/* Runs an operation whatever it gives: an image, several, or a table. */
#include <stdlib.h>

#include "base/memory.h"
#include "engine/job.h"
#include "engine/retry.h"

typedef struct request {
    const vx_operation *op;
    voxcl_image *input;
    const void *params;
} request;

bool vx_result_add_image(voxcl_result *result, voxcl_image *image, voxcl_error *err) {
    voxcl_image **images =
        image ? realloc(result->images, (result->image_count + 1) * sizeof(voxcl_image *)) : NULL;
    if (!images) {
        voxcl_image_release(image);
        return vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for a list of images");
    }
    result->images = images;
    images[result->image_count++] = image;
    return true;
}

static voxcl_result *if_made(voxcl_result *result, bool made) {
    if (!made)
        voxcl_result_release(result);
    return made ? result : NULL;
}

static void *attempt(vx_trial *trial, const void *task, voxcl_error *err) {
    const request *asked = task;
    const vx_operation *op = asked->op;
    vx_job job = {.op = op, .ctx = trial->ctx, .ceiling = trial->ceiling};
    voxcl_result *result = vx_job_take_arguments(&job, asked->input, asked->params, err)
                               ? vx_allocate(sizeof *result, err)
                               : NULL;
    vx_trial_watch(trial, asked->input);
    for (size_t p = 0; result && p < op->param_count; p++)
        if (op->params[p].kind == VOXCL_PARAM_IMAGE)
            vx_trial_watch(trial, *(voxcl_image **)((char *)job.params + op->params[p].offset));
    result = if_made(result, result && op->make(&job, result, err));
    trial->tried = job.held_bytes;
    vx_job_end(&job);
    return result;
}

voxcl_result *voxcl_operation_make(voxcl_context *ctx, const voxcl_operation *op,
                                   voxcl_image *input, const void *params, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(op, err))
        return NULL;
    const request asked = {(const vx_operation *)op, input, params};
    if (!asked.op->make) {
        voxcl_result *result = vx_allocate(sizeof *result, err);
        voxcl_image *image = voxcl_operation_run(ctx, op, input, params, err);
        return if_made(result, result && vx_result_add_image(result, image, err));
    }
    bool outer;
    voxcl_result *result =
        vx_operation_enter(ctx, asked.op, &outer, err) ? vx_retry(ctx, attempt, &asked, err) : NULL;
    vx_family_leave(outer);
    return result;
}

void voxcl_result_release(voxcl_result *result) {
    if (!result)
        return;
    for (size_t i = 0; i < result->image_count; i++)
        voxcl_image_release(result->images[i]);
    free(result->images);
    voxcl_table_release(result->table);
    free(result);
}
