/* The range of an input, for operations that depend on it. */
#ifndef VX_RANGE_H
#define VX_RANGE_H

#include "engine/operation.h"

typedef struct vx_value_range {
    double ends[2]; /* of the finite values; 0 to 0 if there is none */
    int64_t non_finite;
} vx_value_range;

/* Of the job's first input, over all frames and components. */
bool vx_find_range(const vx_job *job, vx_value_range *range, voxcl_error *err);

#endif
