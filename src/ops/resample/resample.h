/* What the plan (resample.c) hands to the launches: sample.c for a matrix, else ops/warp. */
#ifndef VX_RESAMPLE_H
#define VX_RESAMPLE_H

#include "ops/sampling/sampler.h"
#include "ops/warp/turn.h"
#include "voxcl/resample.h"

typedef struct vx_resampling {
    vx_chains chains;
    vx_affine map; /* of a matrix, for the frame at hand: from an output index to an input index */
    vx_sampler sampler;
    vx_turning turning;
    uint64_t fill; /* the bits of an output value */
    bool hit;      /* of a warp: some point is known to fall inside the input */
} vx_resampling;

void vx_resample_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs);
bool vx_resample_piece(vx_job *job, const vx_piece *piece, voxcl_error *err);

#endif
