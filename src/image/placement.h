#ifndef VX_PLACEMENT_H
#define VX_PLACEMENT_H

#include "model/transform/transform.h"

/* A NIfTI file's three voxel sizes, where they are not the spacing of its grid. The code, qfac,
 * quaternion and offset of its qform follow, if they are all to be written back. */
#define VX_META_PIXDIM "grid.nifti.pixdim"

/* `image` may be NULL. The result lives as long as the image. */
vx_placement vx_placement_of(const voxcl_image *image);

#endif
