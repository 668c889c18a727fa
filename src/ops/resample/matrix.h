/* Resampling through a matrix. */
#ifndef VX_MATRIX_H
#define VX_MATRIX_H

#include "ops/sampling/sampler.h"

/* `map` takes an output index to an input index. */
bool vx_matrix_piece(vx_job *job, const vx_sampler *sampler, const vx_affine *map,
                     const vx_piece *piece, voxcl_error *err);

#endif
