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
    voxcl_box whole; /* what is cut: the same box of each of `frames`, from its own frame on */
    int64_t frames;
    bool resident;   /* everything fits: the images' own buffers are used, and stay */
    int copies;      /* of each input and the output; with 2, one travels while the other is used */
    int64_t size[3]; /* of a piece; those at the far ends are smaller */
    uint64_t bytes[VX_SLOTS]; /* the most that any piece needs of each input, output and scratch */
} vx_cut;

/* Of one box of the output, or with NULL of all of it. */
bool vx_cut_plan(const vx_job *job, const voxcl_box *box, vx_cut *cut, voxcl_error *err);

uint64_t vx_cut_bytes(const vx_cut *cut);

/* Pieces are numbered through all frames. */
int64_t vx_cut_count(const vx_cut *cut);
voxcl_box vx_cut_piece(const vx_cut *cut, int64_t index);

vx_needs vx_job_needs(const vx_job *job, const voxcl_box *output);

#endif
