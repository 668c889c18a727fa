/* Resampling through any chain that is not one matrix. The job's state is a vx_resampling. */
#ifndef VX_WARP_H
#define VX_WARP_H

#include "engine/operation.h"

/* Follows the building of the state's chains. */
bool vx_warp_plan(vx_job *job, voxcl_error *err);
void vx_warp_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs);
bool vx_warp_piece(vx_job *job, const vx_piece *piece, voxcl_error *err);

/* `hit` says whether any point fell inside the input. */
bool vx_warp_finish(vx_job *job, bool *hit, voxcl_error *err);

#endif
