/* Divides a job's budget between pieces of its output and batches of its streamed input. */
#ifndef VX_PLANNER_H
#define VX_PLANNER_H

#include "engine/operation.h"

enum {
    VX_OUTPUT_SLOT = VX_MOST_INPUTS,
    VX_SCRATCH_SLOT,
    VX_TEXTURE_SLOT = VX_SCRATCH_SLOT + VX_MOST_SCRATCH,
    VX_UPLOAD_SLOT, /* two, for the stream's double buffer */
    VX_SLOTS = VX_UPLOAD_SLOT + 2
};

typedef struct vx_pieces {
    voxcl_box whole; /* what they cover: the same box of each of `frames`, from its own frame on */
    int64_t frames;
    bool resident;   /* everything fits: the images' own buffers are used, and stay */
    int copies;      /* of each input and the output; with 2, one travels while the other is used */
    int64_t size[3]; /* of a piece; those at the far ends are smaller */
    int64_t batch;
    uint64_t kept_bytes;      /* of a streamed input that is on the device whole; else 0 */
    uint64_t bytes[VX_SLOTS]; /* the most that any piece needs of each buffer */
} vx_pieces;

/* Of one box of the output, or with NULL of all of it. */
bool vx_pieces_plan(const vx_job *job, const voxcl_box *box, vx_pieces *pieces, voxcl_error *err);

uint64_t vx_pieces_bytes(const vx_pieces *pieces);

/* Pieces are numbered through all frames. */
int64_t vx_pieces_count(const vx_pieces *pieces);
voxcl_box vx_pieces_at(const vx_pieces *pieces, int64_t index);

vx_needs vx_job_needs(const vx_job *job, const voxcl_box *output);

#endif
