/* Resampling through any chain that is not one matrix. */
#ifndef VX_WARP_H
#define VX_WARP_H

#include "ops/sampling/sampler.h"
#include "ops/warp/chain_run.h"

/* Uploads the chains. Sets `hit` if some point is already known to fall inside the input. */
bool vx_warp_plan(vx_job *job, vx_chains *chains, const vx_sampler *sampler, bool *hit,
                  voxcl_error *err);

/* With `watch`, the kernel tells vx_chains_report whether one does. */
bool vx_warp_piece(vx_job *job, const vx_chains *chains, const vx_sampler *sampler, bool watch,
                   const vx_piece *piece, voxcl_error *err);

/* For any kernel that samples through a chain. It follows VX_CHAIN_SOURCES, and gives
 * point_ahead(). */
extern const vx_source vx_cl_chain_points;

/* Tries 27 voxels of the first frame. One hit saves the kernel from watching for any, and the
 * caller from waiting for its answer. */
bool vx_warp_probe(const vx_job *job, const voxcl_transform *transform, bool *hit,
                   voxcl_error *err);

void vx_warp_read_from(vx_chain_launch *launch, const vx_sampled *source);

#endif
