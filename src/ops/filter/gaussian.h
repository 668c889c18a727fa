/* The passes of a Gaussian, for the filters that begin with one. */
#ifndef VX_GAUSSIAN_H
#define VX_GAUSSIAN_H

#include "ops/filter/filter.h"

/* The fields of a voxcl_param_info for a sigma. */
#define VX_SIGMA_PARAM(topic) \
    VX_PARAM(topic, sigma, NUMBERS), .unit = "mm", .role = VOXCL_ROLE_SMOOTHING

#define VX_LARGEST_LENGTH 1e9 /* mm */

/* From millimetres to voxels of the job's input; 0 along an axis of size 1. */
bool vx_sigma_in_voxels(const vx_job *job, const double sigma[3], double voxels[3],
                        voxcl_error *err);

/* Sigmas are in voxels from here on. Gives the radius, and writes twice that many taps and one. */
int vx_gaussian_taps(double sigma, double *taps);

/* If the Gaussian is too wide for taps, adds a recursive pass and gives 0. Else it gives `sigma`.
 */
double vx_add_recursion(vx_job *job, int axis, double sigma);

void vx_add_gaussian(vx_job *job, const double sigma[3]);

#endif
