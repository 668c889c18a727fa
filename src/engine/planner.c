#include "engine/planner.h"

#include <inttypes.h>

#include "base/sizes.h"

/* Past both of these, launches and margins would take all the time. */
enum {
    FEWEST_PIECE_VOXELS = 512,
    MOST_SMALL_PIECES = 4096
};

vx_needs vx_job_needs(const vx_job *job, const voxcl_box *output) {
    vx_needs needs = {0};
    for (int i = 0; i < VX_MOST_INPUTS; i++)
        needs.inputs[i] = *output;
    job->op->needs(job, output, &needs);
    /* An input of one frame, such as a mask, serves all frames. */
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        needs.inputs[i].frame =
            voxcl_image_describe(job->inputs[i])->frames > 1 ? output->frame : 0;
    return needs;
}

int64_t vx_cut_count(const vx_job *job, const vx_cut *cut) {
    int64_t count = 1;
    for (int a = 0; a < 3; a++)
        count *= vx_divide_up(job->output.grid.size[a], cut->size[a]);
    return count;
}

voxcl_box vx_cut_piece(const vx_job *job, const vx_cut *cut, int64_t index) {
    voxcl_box box = {0};
    for (int a = 0; a < 3; a++) {
        const int64_t size = job->output.grid.size[a], along = vx_divide_up(size, cut->size[a]);
        box.start[a] = index % along * cut->size[a];
        box.size[a] = VX_MIN(cut->size[a], size - box.start[a]);
        index /= along;
    }
    return box;
}

static void raise_to(uint64_t *bytes, uint64_t least) {
    *bytes = VX_MAX(*bytes, least);
}

static vx_cut measure(const vx_job *job, const int64_t size[3]) {
    vx_cut cut = {.size = {size[0], size[1], size[2]}};
    cut.bytes[VX_OUTPUT_SLOT] = (uint64_t)vx_volume(size) * vx_pixel_bytes(&job->output);
    const int64_t count = vx_cut_count(job, &cut),
                  frames = job->frames_differ ? job->output.frames : 1;
    for (int64_t p = 0; p < count * frames; p++) {
        voxcl_box box = vx_cut_piece(job, &cut, p % count);
        box.frame = p / count;
        const vx_needs needs = vx_job_needs(job, &box);
        for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
            raise_to(&cut.bytes[i], (uint64_t)vx_volume(needs.inputs[i].size) *
                                        vx_pixel_bytes(voxcl_image_describe(job->inputs[i])));
        for (int s = 0; s < VX_MOST_SCRATCH; s++)
            raise_to(&cut.bytes[VX_SCRATCH_SLOT + s], needs.scratch_bytes[s]);
    }
    return cut;
}

static uint64_t total_bytes(const vx_cut *cut) {
    uint64_t total = 0;
    for (int slot = 0; slot < VX_SLOTS; slot++)
        total += cut->bytes[slot];
    return total;
}

static bool fits(const vx_job *job, const vx_cut *cut, uint64_t budget) {
    for (int slot = 0; slot < VX_SLOTS; slot++)
        if (cut->bytes[slot] > vx_traits(job->ctx)->largest_allocation)
            return false;
    return total_bytes(cut) + job->held_bytes <= budget;
}

/* Halves the axis that saves most. Long rows transfer faster, so a later axis wins a near tie. */
static bool halve(const vx_job *job, vx_cut *cut) {
    if (vx_volume(cut->size) <= FEWEST_PIECE_VOXELS && vx_cut_count(job, cut) >= MOST_SMALL_PIECES)
        return false;
    const vx_cut before = *cut;
    bool halved = false;
    for (int a = 2; a >= 0; a--) {
        if (before.size[a] == 1)
            continue;
        int64_t size[3] = {before.size[0], before.size[1], before.size[2]};
        size[a] = vx_divide_up(size[a], 2);
        const vx_cut candidate = measure(job, size);
        if (!halved || total_bytes(&candidate) < total_bytes(cut) - total_bytes(cut) / 32)
            *cut = candidate;
        halved = true;
    }
    return halved;
}

bool vx_cut_plan(const vx_job *job, vx_cut *cut, voxcl_error *err) {
    *cut = measure(job, job->output.grid.size);
    vx_cut resident = *cut;
    resident.resident = true;
    resident.bytes[VX_OUTPUT_SLOT] = vx_image_bytes(&job->output);
    uint64_t already_there = job->held_bytes;
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++) {
        resident.bytes[i] = vx_image_bytes(voxcl_image_describe(job->inputs[i]));
        already_there += vx_image_device_bytes(job->ctx, job->inputs[i]);
    }
    if (fits(job, &resident, vx_budget(job->ctx, already_there))) {
        *cut = resident;
        return true;
    }
    const uint64_t budget = vx_budget(job->ctx, job->held_bytes);
    uint64_t least = total_bytes(cut);
    while (!fits(job, cut, budget)) {
        if (!halve(job, cut))
            return vx_fail(err, VOXCL_ERROR_MEMORY,
                           "a memory budget of %" PRIu64 " bytes is too small for one piece of "
                           "this %s; the least that will do is %" PRIu64 "K",
                           budget, job->op->info.name, (least + job->held_bytes + 1023) / 1024);
        least = VX_MIN(least, total_bytes(cut));
    }
    return true;
}
