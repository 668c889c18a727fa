#include "engine/planner.h"

#include <inttypes.h>
#include <math.h>

#include "base/sizes.h"
#include "model/grid.h"

enum {
    FEW_PIECES = 256,
    /* Past both of these, launches and margins would take all the time. */
    FEWEST_PIECE_VOXELS = 512,
    MOST_SMALL_PIECES = 4096
};

vx_needs vx_job_needs(const vx_job *job, const voxcl_box *output) {
    vx_needs needs = {0};
    for (int i = 0; i < VX_MOST_INPUTS; i++)
        needs.inputs[i] = *output;
    if (job->op->needs)
        job->op->needs(job, output, &needs);
    /* An input of one frame, such as a mask, serves all frames. */
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        needs.inputs[i].frame =
            voxcl_image_describe(job->inputs[i])->frames > 1 ? output->frame : 0;
    return needs;
}

static int64_t pieces_per_frame(const vx_cut *cut) {
    int64_t count = 1;
    for (int a = 0; a < 3; a++)
        count *= vx_divide_up(cut->whole.size[a], cut->size[a]);
    return count;
}

int64_t vx_cut_count(const vx_cut *cut) {
    return pieces_per_frame(cut) * cut->frames;
}

voxcl_box vx_cut_piece(const vx_cut *cut, int64_t index) {
    voxcl_box box = cut->whole;
    for (int a = 0; a < 3; a++) {
        const int64_t along = vx_divide_up(box.size[a], cut->size[a]);
        const int64_t before = index % along * cut->size[a];
        box.start[a] += before;
        box.size[a] = VX_MIN(cut->size[a], box.size[a] - before);
        index /= along;
    }
    box.frame += index;
    return box;
}

static void raise_to(uint64_t *bytes, uint64_t least) {
    *bytes = VX_MAX(*bytes, least);
}

static void measure(const vx_job *job, vx_cut *cut) {
    for (int slot = 0; slot < VX_SLOTS; slot++)
        cut->bytes[slot] = 0;
    cut->bytes[VX_OUTPUT_SLOT] = (uint64_t)vx_volume(cut->size) * vx_pixel_bytes(&job->output);
    const int64_t count = job->frames_differ ? vx_cut_count(cut) : pieces_per_frame(cut);
    for (int64_t p = 0; p < count; p++) {
        const voxcl_box box = vx_cut_piece(cut, p);
        const vx_needs needs = vx_job_needs(job, &box);
        for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
            raise_to(&cut->bytes[i], (uint64_t)vx_volume(needs.inputs[i].size) *
                                         vx_pixel_bytes(voxcl_image_describe(job->inputs[i])));
        for (int s = 0; s < VX_MOST_SCRATCH; s++)
            raise_to(&cut->bytes[VX_SCRATCH_SLOT + s], needs.scratch_bytes[s]);
    }
}

uint64_t vx_cut_bytes(const vx_cut *cut) {
    uint64_t total = 0;
    for (int slot = 0; slot < VX_SLOTS; slot++)
        total += cut->bytes[slot] * (uint64_t)(slot < VX_SCRATCH_SLOT ? cut->copies : 1);
    return total;
}

static bool fits(const vx_job *job, const vx_cut *cut, uint64_t budget) {
    for (int slot = 0; slot < VX_SLOTS; slot++)
        if (cut->bytes[slot] > vx_traits(job->ctx)->largest_allocation)
            return false;
    return vx_cut_bytes(cut) + job->held_bytes <= budget;
}

/* What travels between host and device, with the margins of all pieces. */
static double traffic(const vx_cut *cut) {
    return (double)vx_cut_bytes(cut) / cut->copies * (double)pieces_per_frame(cut);
}

/* Few pieces are quick to measure, so their number can grow in small steps. */
static int64_t shorter(const vx_cut *cut, int axis) {
    const int64_t whole = cut->whole.size[axis], along = vx_divide_up(whole, cut->size[axis]);
    const int64_t more = pieces_per_frame(cut) < FEW_PIECES ? along + 1 + along / 4 : 2 * along;
    return VX_MIN(vx_divide_up(whole, more), cut->size[axis] - 1);
}

/* Shortens the axis that saves most memory for the pieces that it adds. Long rows transfer faster,
 * so a later axis wins a near tie. */
static bool refine(const vx_job *job, vx_cut *cut) {
    if (vx_volume(cut->size) <= FEWEST_PIECE_VOXELS && pieces_per_frame(cut) >= MOST_SMALL_PIECES)
        return false;
    const vx_cut before = *cut;
    double best = -INFINITY;
    for (int a = 2; a >= 0; a--) {
        if (before.size[a] == 1)
            continue;
        vx_cut candidate = before;
        candidate.size[a] = shorter(&before, a);
        measure(job, &candidate);
        const double saving =
            log((double)vx_cut_bytes(&before) / (double)vx_cut_bytes(&candidate)) /
            log((double)before.size[a] / (double)candidate.size[a]);
        if (saving > best + 0.05) {
            *cut = candidate;
            best = saving;
        }
    }
    return best > -INFINITY;
}

static uint64_t budget_beside(const vx_job *job, uint64_t already_there) {
    return VX_MIN(job->ceiling, vx_budget(job->ctx, job->held_bytes + already_there));
}

static bool stay_resident(const vx_job *job, vx_cut *cut) {
    vx_cut resident = *cut;
    resident.resident = true;
    resident.bytes[VX_OUTPUT_SLOT] = vx_image_bytes(&job->output);
    uint64_t already_there = 0;
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++) {
        resident.bytes[i] = vx_image_bytes(voxcl_image_describe(job->inputs[i]));
        already_there += vx_image_device_bytes(job->ctx, job->inputs[i]);
    }
    if (fits(job, &resident, budget_beside(job, already_there)))
        *cut = resident;
    return cut->resident;
}

/* Overlap takes two copies of smaller pieces, and is not worth much wider margins. */
static void allow_overlap(const vx_job *job, vx_cut *cut, uint64_t budget) {
    if (vx_traits(job->ctx)->zero_copy || vx_cut_count(cut) == 1 || job->streams)
        return;
    vx_cut doubled = *cut;
    doubled.copies = 2;
    while (!fits(job, &doubled, budget))
        if (!refine(job, &doubled) || traffic(&doubled) > 1.05 * traffic(cut))
            return;
    *cut = doubled;
}

bool vx_cut_plan(const vx_job *job, const voxcl_box *box, vx_cut *cut, voxcl_error *err) {
    *cut = (vx_cut){.whole = box ? *box : vx_grid_box(&job->output.grid),
                    .frames = box ? 1 : job->output.frames,
                    .copies = 1};
    for (int a = 0; a < 3; a++)
        cut->size[a] = cut->whole.size[a];
    measure(job, cut);
    if (!box && stay_resident(job, cut))
        return true;
    const uint64_t budget = budget_beside(job, 0);
    uint64_t least = vx_cut_bytes(cut);
    while (!fits(job, cut, budget)) {
        if (!refine(job, cut))
            return vx_fail(err, VOXCL_ERROR_MEMORY,
                           "a memory budget of %" PRIu64 " bytes is too small for one piece of "
                           "this %s; the least that will do is %" PRIu64 "K",
                           budget, job->op->info.name, (least + job->held_bytes + 1023) / 1024);
        least = VX_MIN(least, vx_cut_bytes(cut));
    }
    allow_overlap(job, cut, budget);
    return true;
}
