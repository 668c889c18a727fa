/* Passes of a Gaussian that run as filter_march.cl. */
#ifndef VX_MARCH_H
#define VX_MARCH_H

#include "ops/filter/filter.h"

/* Adds a pass along z, in the planes or along all three `axes`, if marching suits its radii. That
 * depends on no piece, and so no bit does. */
bool vx_add_march(vx_job *job, vx_pass pass, int axes);

#endif
