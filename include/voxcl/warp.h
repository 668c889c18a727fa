/* Images that describe a transform. Thread-safe; each result is a new float32 image that the caller
 * owns, on the grid of `like`, whose pixels are not read. A 2D grid gives 2D vectors and matrices.
 * A transform with a matrix for each frame of `like` gives as many frames; any other gives one. */
#ifndef VOXCL_WARP_H
#define VOXCL_WARP_H

#include "voxcl/operation.h"
#include "voxcl/transform.h"

VOXCL_BEGIN

typedef struct voxcl_displacement_params {
    size_t struct_size;
    const voxcl_transform *transform; /* NULL for the identity */
} voxcl_displacement_params;

VOXCL_DEFINE_DEFAULTS(voxcl_displacement_params, voxcl_displacement_defaults, "displacement")

/* transform(x) - x at each voxel's centre x, in LPS millimetres. */
VOXCL_API voxcl_image *voxcl_displacement(voxcl_context *ctx, voxcl_image *like,
                                          const voxcl_displacement_params *params,
                                          voxcl_error *err);

typedef struct voxcl_jacobian_params {
    size_t struct_size;
    const voxcl_transform *transform; /* NULL for the identity */
    bool matrix;                      /* 9 or 4 components, row by row, not the determinant */
    uint8_t reserved[7];              /* 0 */
} voxcl_jacobian_params;

VOXCL_DEFINE_DEFAULTS(voxcl_jacobian_params, voxcl_jacobian_defaults, "jacobian")

/* The derivative of transform(x) by x, in world space: analytic for matrices and B-splines, and
 * by central differences for a displacement field. */
VOXCL_API voxcl_image *voxcl_jacobian(voxcl_context *ctx, voxcl_image *like,
                                      const voxcl_jacobian_params *params, voxcl_error *err);

VOXCL_END
#endif
