#include <string.h>

#include "base/error.h"
#include "model/transform.h"

voxcl_transform *voxcl_transform_affine(const double matrix[12], voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(matrix, err))
        return NULL;
    vx_affine affine;
    memcpy(affine.m, matrix, sizeof affine.m);
    return vx_transform_create(&affine, false, err);
}
