/* Transforms map points of the output to points of the input, in world space.
 * They never change, so threads may share them. */
#ifndef VOXCL_TRANSFORM_H
#define VOXCL_TRANSFORM_H

#include "voxcl/base.h"

VOXCL_BEGIN

typedef struct voxcl_transform voxcl_transform;

/* input = M * (output, 1), with M's three rows of four one after the other. */
VOXCL_API voxcl_transform *voxcl_transform_affine(const double matrix[12], voxcl_error *err);

/* Reads an ITK text transform (.tfm, .txt) of a matrix kind, or a composite of such. */
VOXCL_API voxcl_transform *voxcl_transform_read(const char *path, voxcl_error *err);

/* `first` acts first on the output point. */
VOXCL_API voxcl_transform *voxcl_transform_chain(const voxcl_transform *first,
                                                 const voxcl_transform *second, voxcl_error *err);

VOXCL_API voxcl_transform *voxcl_transform_invert(const voxcl_transform *transform,
                                                  voxcl_error *err);

/* The matrix, laid out as for voxcl_transform_affine. False if the transform is not one matrix. */
VOXCL_API bool voxcl_transform_matrix(const voxcl_transform *transform, double matrix[12]);

VOXCL_API void voxcl_transform_release(voxcl_transform *transform);

VOXCL_END
#endif
