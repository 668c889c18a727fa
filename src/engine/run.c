/* Runs an operation on a whole image, again in smaller pieces if the device runs out of memory. */
#include "engine/job.h"
#include "engine/meaning.h"
#include "engine/pieces.h"
#include "engine/retry.h"

typedef struct request {
    const vx_operation *op;
    voxcl_image *input;
    const void *params;
} request;

static voxcl_image *run_planned(vx_job *job, vx_trial *trial, voxcl_error *err) {
    for (int i = 0; i < VX_MOST_INPUTS && vx_job_cuts_input(job, i); i++)
        if (!vx_image_allows_kernel(job->inputs[i], VOXCL_READ, err))
            return NULL;
    if (job->survey && !job->survey(job, err))
        return NULL;
    vx_pieces pieces;
    trial->tried = 0;
    if (!vx_pieces_plan(job, NULL, &pieces, err))
        return NULL;
    trial->tried = vx_pieces_bytes(&pieces) + job->held_bytes;
    const vx_holder first = {.image = job->inputs[0]},
                    result = {.image = vx_job_result(job, &job->output, err)};
    if (result.image && vx_run_pieces(job, &pieces, &first, &result, err)) {
        vx_pass_on_lineage(job, result.image);
        return result.image;
    }
    voxcl_image_release(result.image);
    return NULL;
}

static void *attempt(vx_trial *trial, const void *task, voxcl_error *err) {
    const request *asked = task;
    vx_job job = {.op = asked->op, .ctx = trial->ctx, .ceiling = trial->ceiling};
    vx_trial_watch(trial, asked->input);
    const bool planned = vx_job_begin(&job, asked->input, asked->params, err);
    /* Those that come with the parameters outlive the job. */
    for (int i = 1; i < VX_MOST_INPUTS; i++)
        if (job.inputs[i] != job.matched)
            vx_trial_watch(trial, job.inputs[i]);
    trial->tried = job.budget;
    voxcl_image *result = planned ? run_planned(&job, trial, err) : NULL;
    vx_job_end(&job);
    return result;
}

voxcl_image *voxcl_operation_run(voxcl_context *ctx, const voxcl_operation *op, voxcl_image *input,
                                 const void *params, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(op, err))
        return NULL;
    const request asked = {(const vx_operation *)op, input, params};
    bool outer;
    voxcl_image *result =
        vx_operation_enter(ctx, asked.op, &outer, err) ? vx_retry(ctx, attempt, &asked, err) : NULL;
    vx_family_leave(outer);
    return result;
}
