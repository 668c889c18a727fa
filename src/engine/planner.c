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
    for (int i = 0; i < VX_MOST_INPUTS && vx_job_cuts_input(job, i); i++)
        needs.inputs[i].frame =
            voxcl_image_describe(job->inputs[i])->frames > 1 ? output->frame : 0;
    return needs;
}

static int64_t pieces_per_frame(const vx_pieces *pieces) {
    int64_t count = 1;
    for (int a = 0; a < 3; a++)
        count *= vx_divide_up(pieces->whole.size[a], pieces->size[a]);
    return count;
}

int64_t vx_pieces_count(const vx_pieces *pieces) {
    return pieces_per_frame(pieces) * pieces->frames;
}

voxcl_box vx_pieces_at(const vx_pieces *pieces, int64_t index) {
    voxcl_box box = pieces->whole;
    for (int a = 0; a < 3; a++) {
        const int64_t along = vx_divide_up(box.size[a], pieces->size[a]);
        const int64_t before = index % along * pieces->size[a];
        box.start[a] += before;
        box.size[a] = VX_MIN(pieces->size[a], box.size[a] - before);
        index /= along;
    }
    box.frame += index;
    return box;
}

static void raise_to(uint64_t *bytes, uint64_t least) {
    *bytes = VX_MAX(*bytes, least);
}

static void measure(const vx_job *job, vx_pieces *pieces) {
    for (int slot = 0; slot < VX_SLOTS; slot++)
        pieces->bytes[slot] = 0;
    pieces->bytes[VX_OUTPUT_SLOT] =
        (uint64_t)vx_volume(pieces->size) * vx_pixel_bytes(&job->output);
    const int64_t count = job->frames_differ ? vx_pieces_count(pieces) : pieces_per_frame(pieces);
    for (int64_t p = 0; p < count; p++) {
        const voxcl_box box = vx_pieces_at(pieces, p);
        const vx_needs needs = vx_job_needs(job, &box);
        for (int i = 0; i < VX_MOST_INPUTS && vx_job_cuts_input(job, i); i++)
            raise_to(&pieces->bytes[i], (uint64_t)vx_volume(needs.inputs[i].size) *
                                            vx_pixel_bytes(voxcl_image_describe(job->inputs[i])));
        for (int s = 0; s < VX_MOST_SCRATCH; s++)
            raise_to(&pieces->bytes[VX_SCRATCH_SLOT + s], needs.scratch_bytes[s]);
    }
}

uint64_t vx_pieces_bytes(const vx_pieces *pieces) {
    uint64_t total = 0;
    for (int slot = 0; slot < VX_SLOTS; slot++)
        total += pieces->bytes[slot] * (uint64_t)(slot < VX_SCRATCH_SLOT ? pieces->copies : 1);
    return total;
}

static bool fits(const vx_job *job, const vx_pieces *pieces, uint64_t budget) {
    for (int slot = 0; slot < VX_SLOTS; slot++)
        if (pieces->bytes[slot] > vx_traits(job->ctx)->largest_allocation)
            return false;
    return vx_pieces_bytes(pieces) + job->held_bytes <= budget;
}

/* What travels between host and device, with the margins of all pieces. */
static double traffic(const vx_pieces *pieces) {
    return (double)vx_pieces_bytes(pieces) / pieces->copies * (double)pieces_per_frame(pieces);
}

/* Few pieces are quick to measure, so their number can grow in small steps. */
static int64_t shorter(const vx_pieces *pieces, int axis) {
    const int64_t whole = pieces->whole.size[axis], along = vx_divide_up(whole, pieces->size[axis]);
    const int64_t more = pieces_per_frame(pieces) < FEW_PIECES ? along + 1 + along / 4 : 2 * along;
    return VX_MIN(vx_divide_up(whole, more), pieces->size[axis] - 1);
}

/* Shortens the axis that saves most memory for the pieces that it adds. Long rows transfer faster,
 * so a later axis wins a near tie. */
static bool refine(const vx_job *job, vx_pieces *pieces) {
    if (vx_volume(pieces->size) <= FEWEST_PIECE_VOXELS &&
        pieces_per_frame(pieces) >= MOST_SMALL_PIECES)
        return false;
    const vx_pieces before = *pieces;
    double best = -INFINITY;
    for (int a = 2; a >= 0; a--) {
        if (before.size[a] == 1)
            continue;
        vx_pieces candidate = before;
        candidate.size[a] = shorter(&before, a);
        measure(job, &candidate);
        const double saving =
            log((double)vx_pieces_bytes(&before) / (double)vx_pieces_bytes(&candidate)) /
            log((double)before.size[a] / (double)candidate.size[a]);
        if (saving > best + 0.05) {
            *pieces = candidate;
            best = saving;
        }
    }
    return best > -INFINITY;
}

static uint64_t budget_beside(const vx_job *job, uint64_t already_there) {
    return VX_MIN(job->ceiling, vx_budget(job->ctx, job->held_bytes + already_there));
}

static bool stay_resident(const vx_job *job, vx_pieces *pieces) {
    vx_pieces resident = *pieces;
    resident.resident = true;
    resident.bytes[VX_OUTPUT_SLOT] = vx_image_bytes(&job->output);
    uint64_t already_there = 0;
    for (int i = 0; i < VX_MOST_INPUTS && vx_job_cuts_input(job, i); i++) {
        resident.bytes[i] = vx_image_bytes(voxcl_image_describe(job->inputs[i]));
        already_there += vx_image_device_bytes(job->ctx, job->inputs[i]);
    }
    if (fits(job, &resident, budget_beside(job, already_there)))
        *pieces = resident;
    return pieces->resident;
}

/* Overlap takes two copies of smaller pieces, and is not worth much wider margins. */
static void allow_overlap(const vx_job *job, vx_pieces *pieces, uint64_t budget) {
    if (vx_traits(job->ctx)->zero_copy || vx_pieces_count(pieces) == 1 ||
        job->reach[0] == VOXCL_READS_STREAM)
        return;
    vx_pieces doubled = *pieces;
    doubled.copies = 2;
    while (!fits(job, &doubled, budget))
        if (!refine(job, &doubled) || traffic(&doubled) > 1.05 * traffic(pieces))
            return;
    *pieces = doubled;
}

bool vx_pieces_plan(const vx_job *job, const voxcl_box *box, vx_pieces *pieces, voxcl_error *err) {
    *pieces = (vx_pieces){.whole = box ? *box : vx_grid_box(&job->output.grid),
                          .frames = box ? 1 : job->output.frames,
                          .copies = 1};
    for (int a = 0; a < 3; a++)
        pieces->size[a] = pieces->whole.size[a];
    measure(job, pieces);
    if (!box && stay_resident(job, pieces))
        return true;
    const uint64_t budget = budget_beside(job, 0);
    uint64_t least = vx_pieces_bytes(pieces);
    while (!fits(job, pieces, budget)) {
        if (!refine(job, pieces))
            return vx_fail(err, VOXCL_ERROR_MEMORY,
                           "a memory budget of %" PRIu64 " bytes is too small for one piece of "
                           "this %s; the least that will do is %" PRIu64 "K",
                           budget, job->op->info.name, (least + job->held_bytes + 1023) / 1024);
        least = VX_MIN(least, vx_pieces_bytes(pieces));
    }
    allow_overlap(job, pieces, budget);
    return true;
}
