/* The box of an image that holds a mask. */
#ifndef VX_AROUND_H
#define VX_AROUND_H

#include "engine/operation.h"

/* The voxels of the job's first input that the mask's non-zero voxels reach into, with `margin`
 * millimetres more along each axis. The mask may be on any grid. */
bool vx_box_around(const vx_job *job, voxcl_image *mask, const double margin[3], voxcl_box *box,
                   voxcl_error *err);

#endif
