/* The range of the input's values, to which a spline that may not overshoot is clamped. Each
 * component of each frame has its own, and so has each slice along vx_slice_axis(). */
#ifndef VX_LIMITS_H
#define VX_LIMITS_H

#include "ops/sampling/sampler.h"

typedef struct vx_limits {
    int axis, components;
    int64_t slices;    /* with a spare one, for a tap of weight 0 beyond the last */
    double (*ends)[2]; /* to free() */
} vx_limits;

/* Fills the sampler's `limits` from the job's first input. */
bool vx_limits_find(const vx_job *job, const vx_sampler *sampler, voxcl_error *err);

/* The kernel's table for one source, to release. NULL, with no error, if there are no limits. */
vx_buffer *vx_limits_table(const vx_job *job, const vx_sampler *sampler, const vx_sampled *source,
                           int64_t frame, int component, voxcl_error *err);

#endif
