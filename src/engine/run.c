/* Runs an operation: plan, cut, and each piece in turn. */
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "engine/params.h"
#include "engine/planner.h"
#include "model/grid.h"

int64_t vx_view_offset(const vx_view *view, const int64_t index[3], int components) {
    int64_t voxel = 0;
    for (int a = 2; a >= 0; a--)
        voxel = voxel * view->box.size[a] + index[a] - view->box.start[a];
    return view->offset + voxel * components;
}

static bool report_progress(vx_job *job, const voxcl_box *part, voxcl_error *err) {
    job->voxels_done += vx_volume(part->size);
    const double total =
        (double)(vx_volume(job->output.grid.size) * job->output.frames) * job->passes;
    /* A CPU takes long enough to be worth waiting for, and works in the caller's own memory. */
    if (vx_traits(job->ctx)->zero_copy && !voxcl_context_finish(job->ctx, err))
        return false;
    return vx_progress(vx_listener(job->ctx), job->op->info.name, (double)job->voxels_done / total,
                       err);
}

bool vx_each_launch(vx_job *job, const vx_piece *piece, vx_launcher *launch, void *user,
                    voxcl_error *err) {
    const voxcl_box *box = &piece->output.box;
    int64_t room = INT64_C(1) << (vx_traits(job->ctx)->cpu_shape ? 24 : 27);
    int64_t step[3];
    for (int a = 0; a < 3; a++) {
        /* A power of two, so that it divides the tile. */
        for (step[a] = VX_TILE; step[a] > room;)
            step[a] /= 2;
        room /= VX_MIN(step[a], box->size[a]);
    }
    voxcl_box part = *box;
    for (int axis = 0; axis < 3;) {
        for (int a = 0; a < 3; a++)
            part.size[a] = VX_MIN(step[a] - part.start[a] % step[a],
                                  box->start[a] + box->size[a] - part.start[a]);
        if (!launch(job, piece, &part, user, err) || !report_progress(job, &part, err))
            return false;
        for (axis = 0; axis < 3; axis++) {
            part.start[axis] += part.size[axis];
            if (part.start[axis] < box->start[axis] + box->size[axis])
                break;
            part.start[axis] = box->start[axis];
        }
    }
    return true;
}

static vx_view frame_view(vx_buffer *buffer, const voxcl_image_desc *desc, int64_t frame) {
    vx_view view = {buffer, 0, vx_grid_box(&desc->grid)};
    view.box.frame = desc->frames > 1 ? frame : 0;
    view.offset = view.box.frame * vx_volume(desc->grid.size) * desc->components;
    return view;
}

static bool run_piece(vx_job *job, vx_piece *piece, vx_buffer *const *buffers, voxcl_error *err) {
    for (int s = 0; s < VX_MOST_SCRATCH; s++)
        piece->scratch[s] = buffers[VX_SCRATCH_SLOT + s];
    vx_count(job->ctx, VOXCL_COUNT_PIECES);
    return job->op->run(job, piece, err);
}

static bool run_resident(vx_job *job, vx_buffer *const *buffers, int64_t frame, voxcl_error *err) {
    vx_piece piece = {.output = frame_view(buffers[VX_OUTPUT_SLOT], &job->output, frame)};
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        piece.inputs[i] = frame_view(buffers[i], voxcl_image_describe(job->inputs[i]), frame);
    return run_piece(job, &piece, buffers, err);
}

/* Between a view and its place in the image's host memory. */
static bool move_view(const vx_view *view, voxcl_image *image, voxcl_access access,
                      voxcl_error *err) {
    voxcl_pixels pixels;
    if (!vx_image_host(image, access, &pixels, err))
        return false;
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const vx_extent extent = vx_box_extent(desc, &view->box);
    const vx_layout host = vx_box_layout(desc, &view->box, &pixels),
                    dense = vx_layout_dense(&extent);
    return access == VOXCL_READ
               ? vx_buffer_upload(view->buffer, &dense, pixels.data, &host, &extent, err)
               : vx_buffer_download(view->buffer, &dense, pixels.data, &host, &extent, err);
}

static bool run_cut(vx_job *job, const vx_cut *cut, vx_buffer *const *buffers, int64_t frame,
                    voxcl_image *result, voxcl_error *err) {
    for (int64_t p = 0, count = vx_cut_count(job, cut); p < count; p++) {
        vx_piece piece = {.output = {buffers[VX_OUTPUT_SLOT], 0, vx_cut_piece(job, cut, p)}};
        piece.output.box.frame = frame;
        const vx_needs needs = vx_job_needs(job, &piece.output.box);
        for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++) {
            piece.inputs[i] = (vx_view){buffers[i], 0, needs.inputs[i]};
            if (!move_view(&piece.inputs[i], job->inputs[i], VOXCL_READ, err))
                return false;
        }
        if (!run_piece(job, &piece, buffers, err) ||
            !move_view(&piece.output, result, VOXCL_WRITE, err))
            return false;
    }
    return true;
}

static bool run_all(vx_job *job, const vx_cut *cut, voxcl_image *result, voxcl_error *err) {
    vx_buffer *buffers[VX_SLOTS] = {0};
    for (int slot = 0; slot < VX_SLOTS && err->code == VOXCL_OK; slot++) {
        if (cut->bytes[slot] == 0)
            continue;
        if (!cut->resident || slot >= VX_SCRATCH_SLOT)
            buffers[slot] = vx_buffer_create(job->ctx, cut->bytes[slot], err);
        else if (slot == VX_OUTPUT_SLOT)
            buffers[slot] = vx_image_buffer(job->ctx, result, VOXCL_WRITE, err);
        else
            buffers[slot] = vx_image_buffer(job->ctx, job->inputs[slot], VOXCL_READ, err);
    }
    for (int64_t frame = 0; frame < job->output.frames && err->code == VOXCL_OK; frame++) {
        if (cut->resident)
            run_resident(job, buffers, frame, err);
        else
            run_cut(job, cut, buffers, frame, result, err);
    }
    for (int slot = 0; slot < VX_SLOTS; slot++)
        vx_buffer_release(buffers[slot]);
    return err->code == VOXCL_OK && (!job->op->finish || job->op->finish(job, err));
}

bool vx_job_check_output(vx_job *job, voxcl_error *err) {
    return (vx_desc_complete(&job->output, err) &&
            vx_host_can_hold(vx_image_bytes(&job->output), err)) ||
           vx_error_prefix(err, "the result");
}

static voxcl_image *run_job(vx_job *job, voxcl_error *err) {
    if (job->inputs[0])
        job->output = *voxcl_image_describe(job->inputs[0]);
    job->output.access = VOXCL_READ_WRITE;
    job->budget =
        vx_budget(job->ctx, job->inputs[0] ? vx_image_device_bytes(job->ctx, job->inputs[0]) : 0);
    if (!vx_params_present(job->op, job->params, err) || !job->op->plan(job, err) ||
        !vx_job_check_output(job, err) || (job->survey && !job->survey(job, err)))
        return NULL;
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        if (!vx_image_allows_kernel(job->inputs[i], VOXCL_READ, err))
            return NULL;
    vx_cut cut;
    if (!vx_cut_plan(job, &cut, err))
        return NULL;
    voxcl_image *result = job->inputs[0] ? vx_image_derive(job->inputs[0], &job->output, err)
                                         : voxcl_image_create(&job->output, err);
    if (result && run_all(job, &cut, result, err))
        return result;
    voxcl_image_release(result);
    return NULL;
}

voxcl_image *voxcl_operation_run(voxcl_context *ctx, const voxcl_operation *op, voxcl_image *input,
                                 const void *params, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(op, err) || !vx_driver_usable(err))
        return NULL;
    const voxcl_param_info *first = voxcl_operation_param(op, 0);
    if (first && first->kind == VOXCL_PARAM_PHANTOM)
        input = NULL;
    else if (!vx_given(input, err))
        return NULL;
    vx_job job = {.op = (const vx_operation *)op, .ctx = ctx, .inputs = {input}, .passes = 1};
    void *complete = vx_params_complete(job.op, params, err);
    job.params = complete;
    job.state = complete ? vx_allocate(job.op->state_size, err) : NULL;
    voxcl_image *result = job.state ? run_job(&job, err) : NULL;
    if (job.state && job.op->release)
        job.op->release(job.state);
    free(job.state);
    free(complete);
    return result;
}
