#include "model/transform.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

voxcl_transform *vx_transform_create(const vx_affine *affine, bool planar, voxcl_error *err) {
    vx_affine inverse;
    if (!vx_affine_invert(affine, &inverse)) {
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "the transform's matrix is singular or not finite");
        return NULL;
    }
    voxcl_transform *transform = vx_allocate(sizeof *transform, err);
    if (transform)
        *transform = (voxcl_transform){*affine, planar};
    return transform;
}

voxcl_transform *voxcl_transform_affine(const double matrix[12], voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(matrix, err))
        return NULL;
    vx_affine affine;
    memcpy(affine.m, matrix, sizeof affine.m);
    return vx_transform_create(&affine, false, err);
}

voxcl_transform *voxcl_transform_chain(const voxcl_transform *first, const voxcl_transform *second,
                                       voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(first, err) || !vx_given(second, err))
        return NULL;
    const vx_affine folded = vx_affine_compose(&second->affine, &first->affine);
    return vx_transform_create(&folded, first->planar || second->planar, err);
}

voxcl_transform *voxcl_transform_invert(const voxcl_transform *transform, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(transform, err))
        return NULL;
    vx_affine inverse = {0};
    vx_affine_invert(&transform->affine, &inverse);
    return vx_transform_create(&inverse, transform->planar, err);
}

bool voxcl_transform_matrix(const voxcl_transform *transform, double matrix[12]) {
    if (transform)
        memcpy(matrix, transform->affine.m, sizeof transform->affine.m);
    return transform != NULL;
}

void voxcl_transform_release(voxcl_transform *transform) {
    free(transform);
}
