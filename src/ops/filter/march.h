/* Passes of a Gaussian that run as filter_march.cl. */
#ifndef VX_MARCH_H
#define VX_MARCH_H

#include "ops/filter/filter.h"

/* Whether marching suits a pass with these radii. It depends on no piece, and so no bit does. */
bool vx_can_march(const vx_job *job, const vx_pass *pass);

bool vx_march_launch(const vx_job *job, const vx_pass_run *run, const vx_filter_args *args,
                     voxcl_error *err);

#endif
