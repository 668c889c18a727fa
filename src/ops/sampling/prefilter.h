/* B-spline coefficients of a box of an image, antialiased if the sampler says so, with the margin
 * that samples in the box read. */
#ifndef VX_PREFILTER_H
#define VX_PREFILTER_H

#include "ops/sampling/sampler.h"

/* Taps to each side of a Gaussian: four sigmas, rounded. The small term keeps a sigma such as 0.625
 * from falling either way with the rounding of a spacing. */
static inline int vx_gaussian_reach(double sigma) {
    return (int)(4 * sigma + 0.500001);
}

static inline bool vx_is_smoothed(const vx_sampler *sampler) {
    return sampler->sigma[0] + sampler->sigma[1] + sampler->sigma[2] > 0;
}

/* The box of the job's input that they depend on, and the scratch they take. */
void vx_prefilter_needs(const vx_job *job, const vx_sampler *sampler, const voxcl_box *box,
                        vx_needs *needs);

/* The result lies in the piece's scratch. */
bool vx_prefilter(const vx_job *job, const vx_sampler *sampler, const vx_piece *piece,
                  const voxcl_box *box, int component, vx_sampled *result, voxcl_error *err);

#endif
