#ifndef VX_TRANSFORM_H
#define VX_TRANSFORM_H

#include "base/affine.h"
#include "voxcl/transform.h"

struct voxcl_transform {
    vx_affine affine; /* a chain of matrices is folded into one */
    bool planar;      /* some stage was made for 2D images */
};

voxcl_transform *vx_transform_create(const vx_affine *affine, bool planar, voxcl_error *err);

#endif
