/* Jobs that the caller runs a box at a time, or not at all. */
#include "voxcl/plan.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/job.h"
#include "engine/pieces.h"

struct voxcl_plan {
    vx_job job;
    voxcl_image *output; /* blank */
};

voxcl_plan *voxcl_plan_create(voxcl_context *ctx, const voxcl_operation *op, voxcl_image *input,
                              const void *params, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_plan *plan =
        vx_given(ctx, err) && vx_given(op, err) ? vx_allocate(sizeof *plan, err) : NULL;
    if (!plan)
        return NULL;
    vx_job *job = &plan->job;
    *job = (vx_job){.op = (const vx_operation *)op,
                    .ctx = ctx,
                    .subject = input,
                    .ceiling = UINT64_MAX,
                    .piecewise = true};
    bool outer;
    if (vx_operation_enter(ctx, job->op, &outer, err))
        plan->output = vx_job_begin_blank(job, input, params, err);
    vx_family_leave(outer);
    if (plan->output)
        return plan;
    voxcl_plan_release(plan);
    return NULL;
}

voxcl_image *voxcl_plan_output(const voxcl_plan *plan) {
    return plan ? plan->output : NULL;
}

voxcl_content_use voxcl_plan_content_use(const voxcl_plan *plan) {
    return plan && !plan->job.lineage.has_content ? plan->job.content_use : VOXCL_CONTENT_UNUSED;
}

bool voxcl_plan_needs(const voxcl_plan *plan, const voxcl_box *output, voxcl_box *input,
                      voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(plan, err) || !vx_given(output, err) || !vx_given(input, err))
        return false;
    const vx_job *job = &plan->job;
    if (job->inputs[0] != job->blank_input || !vx_job_reads_boxes(job, 0) || job->survey)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "this %s cannot be run from pieces of its input: run it on the whole image",
                       job->op->info.name);
    if (!vx_box_check(&job->output, output, err))
        return false;
    bool outer;
    if (vx_operation_enter(job->ctx, job->op, &outer, err))
        *input = vx_job_needs(job, output).inputs[0];
    vx_family_leave(outer);
    return err->code == VOXCL_OK;
}

static voxcl_image_desc describe_box(const voxcl_image_desc *whole, const voxcl_box *box) {
    voxcl_image_desc desc = *whole;
    const double corner[3] = {(double)box->start[0], (double)box->start[1], (double)box->start[2]};
    double origin[3];
    voxcl_grid_to_world(&whole->grid, corner, origin);
    for (int a = 0; a < 3; a++) {
        desc.grid.size[a] = box->size[a];
        desc.grid.index_to_world[a][3] = origin[a];
    }
    desc.frames = 1;
    return desc;
}

static voxcl_image *run_box(voxcl_plan *plan, const voxcl_box *output, const vx_holder *first,
                            voxcl_error *err) {
    vx_pieces pieces;
    if (!vx_pieces_plan(&plan->job, output, &pieces, err))
        return NULL;
    const voxcl_image_desc desc = describe_box(&plan->job.output, output);
    const vx_holder result = {vx_job_result(&plan->job, &desc, err), *output};
    plan->job.voxels_done = 0;
    if (result.image && vx_run_pieces(&plan->job, &pieces, first, &result, err) &&
        vx_job_finish(&plan->job, err))
        return result.image;
    voxcl_image_release(result.image);
    return NULL;
}

voxcl_image *voxcl_plan_run(voxcl_plan *plan, const voxcl_box *output, voxcl_image *source,
                            voxcl_error *err) {
    VX_ENTER(err, NULL);
    vx_holder first = {.image = source};
    if (!voxcl_plan_needs(plan, output, &first.place, err) || !vx_given(source, err) ||
        !vx_piece_check(voxcl_image_describe(plan->job.blank_input), &first.place,
                        voxcl_image_describe(source), err))
        return NULL;
    bool outer;
    voxcl_image *result = vx_operation_enter(plan->job.ctx, plan->job.op, &outer, err)
                              ? run_box(plan, output, &first, err)
                              : NULL;
    vx_family_leave(outer);
    return result;
}

void voxcl_plan_release(voxcl_plan *plan) {
    if (!plan)
        return;
    vx_job_end(&plan->job);
    voxcl_image_release(plan->output);
    free(plan);
}
