/* Runs an operation on a whole image, again in smaller pieces if the device runs out of memory. */
#include "base/sizes.h"
#include "engine/job.h"
#include "engine/pieces.h"

enum {
    MOST_HALVINGS = 10
};

/* Sets `*tried` to the device memory that the job set out to use, or to 0 if less cannot help. */
static voxcl_image *run_planned(vx_job *job, uint64_t *tried, voxcl_error *err) {
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        if (!vx_image_allows_kernel(job->inputs[i], VOXCL_READ, err))
            return NULL;
    if (job->survey && !job->survey(job, err))
        return NULL;
    vx_cut cut;
    *tried = 0;
    if (!vx_cut_plan(job, NULL, &cut, err))
        return NULL;
    *tried = vx_cut_bytes(&cut) + job->held_bytes;
    const vx_part first = {.image = job->inputs[0]},
                  result = {.image = vx_job_result(job, &job->output, err)};
    if (result.image && vx_run_pieces(job, &cut, &first, &result, err))
        return result.image;
    voxcl_image_release(result.image);
    return NULL;
}

static voxcl_image *attempt(vx_job job, voxcl_image *input, const void *params, uint64_t *tried,
                            voxcl_error *err) {
    const bool planned = vx_job_begin(&job, input, params, err);
    *tried = job.budget;
    voxcl_image *result = planned ? run_planned(&job, tried, err) : NULL;
    vx_job_end(&job);
    return result;
}

voxcl_image *voxcl_operation_run(voxcl_context *ctx, const voxcl_operation *op, voxcl_image *input,
                                 const void *params, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(op, err))
        return NULL;
    vx_job job = {.op = (const vx_operation *)op, .ctx = ctx, .ceiling = UINT64_MAX};
    const bool had_buffer = input && vx_image_device_bytes(ctx, input) > 0;
    uint64_t tried;
    voxcl_image *result = attempt(job, input, params, &tried, err);
    /* The first error names the cause; a later one may only say that the budget is too small. */
    for (int n = 0; n < MOST_HALVINGS && err->code == VOXCL_ERROR_MEMORY && tried > 0; n++) {
        if (input && !had_buffer)
            vx_image_drop_buffer(input);
        vx_free_idle_memory(ctx);
        job.ceiling = VX_MIN(tried, job.ceiling) / 2;
        voxcl_error later = {0};
        result = attempt(job, input, params, &tried, &later);
        if (later.code != VOXCL_ERROR_MEMORY)
            *err = later;
    }
    return result;
}
