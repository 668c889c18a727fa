/* Divides a piece into launches, and reports their progress. */
#include "base/listener.h"
#include "base/sizes.h"
#include "engine/operation.h"
#include "model/grid.h"

int64_t vx_view_offset(const vx_view *view, const int64_t index[3], int components) {
    int64_t voxel = 0;
    for (int a = 2; a >= 0; a--)
        voxel = voxel * view->box.size[a] + index[a] - view->box.start[a];
    return view->offset + voxel * components;
}

void vx_view_strides(const vx_view *view, int components, int64_t stride[3]) {
    stride[0] = components;
    for (int a = 1; a < 3; a++)
        stride[a] = stride[a - 1] * view->box.size[a - 1];
}

bool vx_job_advance(vx_job *job, int64_t voxels, voxcl_error *err) {
    job->voxels_done += voxels;
    const double total = (double)(vx_volume(job->output.grid.size) * job->output.frames) *
                         (double)(job->passes + job->extra_passes);
    /* A CPU takes long enough to be worth waiting for, and works in the caller's own memory. */
    if (vx_traits(job->ctx)->zero_copy && !voxcl_context_finish(job->ctx, err))
        return false;
    return vx_progress(vx_listener(job->ctx), job->op->info.name, (double)job->voxels_done / total,
                       err);
}

bool vx_each_launch(vx_job *job, const vx_piece *piece, vx_launcher *launch, void *user,
                    voxcl_error *err) {
    const voxcl_box *whole = &piece->output.box;
    int64_t room = vx_traits(job->ctx)->launch_voxels;
    int64_t step[3];
    for (int a = 0; a < 3; a++) {
        /* A power of two, so that it divides the tile. */
        for (step[a] = VX_TILE; step[a] > room;)
            step[a] /= 2;
        room /= VX_MIN(step[a], whole->size[a]);
    }
    voxcl_box box = *whole;
    for (int axis = 0; axis < 3;) {
        for (int a = 0; a < 3; a++)
            box.size[a] = VX_MIN(step[a] - box.start[a] % step[a],
                                 whole->start[a] + whole->size[a] - box.start[a]);
        if (!launch(job, piece, &box, user, err) || !vx_job_advance(job, vx_volume(box.size), err))
            return false;
        for (axis = 0; axis < 3; axis++) {
            box.start[axis] += box.size[axis];
            if (box.start[axis] < whole->start[axis] + whole->size[axis])
                break;
            box.start[axis] = whole->start[axis];
        }
    }
    return true;
}

vx_view vx_frame_view(vx_buffer *buffer, const voxcl_image_desc *desc, int64_t frame) {
    vx_view view = {buffer, 0, vx_grid_box(&desc->grid)};
    view.box.frame = desc->frames > 1 ? frame : 0;
    view.offset = view.box.frame * vx_volume(desc->grid.size) * desc->components;
    return view;
}
