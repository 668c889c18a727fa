/* Turns vectors, tensors and diffusion gradients with the anatomy that `resample` moves. */
#ifndef VX_TURN_H
#define VX_TURN_H

#include "image/directions.h"
#include "ops/warp/chain_run.h"
#include "voxcl/resample.h"

typedef struct vx_turning {
    const voxcl_transform *transform;
    const vx_chains *chains;
    vx_directions directions;
    vx_buffer *matrices; /* for turn.cl; NULL if no voxel is to be turned */
    vx_chains linear;    /* for a matrix: a copy, as the sampling simplifies its own */
    bool replaces_table;
    vx_gradient *table;
} vx_turning;

/* `turning` is zeroed. It borrows `transform`, which may be NULL, and the `chains` built from it.
 */
bool vx_turn_plan(vx_job *job, const vx_chains *chains, const voxcl_transform *transform,
                  voxcl_directions asked, vx_turning *turning, voxcl_error *err);

/* Follows the piece's sampling, which wrote the bits of `fill` outside the input. */
bool vx_turn_piece(vx_job *job, const vx_turning *turning, uint64_t fill, const vx_piece *piece,
                   voxcl_error *err);

bool vx_turn_annotate(const vx_job *job, const vx_turning *turning, voxcl_image *result,
                      voxcl_error *err);
void vx_turn_release(vx_turning *turning);

#endif
