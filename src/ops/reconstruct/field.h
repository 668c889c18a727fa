/* The field of view: the region that enough views see. */
#ifndef VX_FIELD_H
#define VX_FIELD_H

#include "ops/reconstruct/coverage.h"

/* A grid along the world's axes about the cylinder that a fan of this half angle sees. Its voxels
 * are as large as the pixels are at the axis. */
voxcl_grid vx_field_grid(const vx_orbit *orbit, const voxcl_scan *scan, double fan);

/* The isocentre, or the middle of the field if the detector does not see that. */
void vx_field_centre(const vx_orbit *orbit, const voxcl_scan *scan, double centre[3]);

/* For indices of `grid` in this order of axes, counted from `centre`. */
vx_field vx_field_of(const vx_orbit *orbit, const voxcl_scan *scan, const vx_coverage *coverage,
                     const voxcl_grid *grid, const int order[3], const int32_t centre[3]);

#endif
