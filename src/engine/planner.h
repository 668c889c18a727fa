/* Cuts an operation's output into pieces that fit the device. */
#ifndef VX_PLANNER_H
#define VX_PLANNER_H

#include "engine/operation.h"

enum {
    VX_OUTPUT_SLOT = VX_MOST_INPUTS,
    VX_SCRATCH_SLOT,
    VX_SLOTS = VX_SCRATCH_SLOT + VX_MOST_SCRATCH
};

typedef struct vx_cut {
    bool resident;            /* everything fits: the images' own buffers are used, and stay */
    int64_t size[3];          /* of a piece; those at the far ends are smaller */
    uint64_t bytes[VX_SLOTS]; /* the most that any piece needs of each input, output and scratch */
} vx_cut;

bool vx_cut_plan(const vx_job *job, vx_cut *cut, voxcl_error *err);

/* Of one frame. */
int64_t vx_cut_count(const vx_job *job, const vx_cut *cut);
voxcl_box vx_cut_piece(const vx_job *job, const vx_cut *cut, int64_t index);

vx_needs vx_job_needs(const vx_job *job, const voxcl_box *output);

#endif
