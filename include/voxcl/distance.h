/* Exact Euclidean distances between voxel centres, in mm. Thread-safe; arguments are borrowed, and
 * each result is a new image that the caller owns. The grid must not be sheared. */
#ifndef VOXCL_DISTANCE_H
#define VOXCL_DISTANCE_H

#include "voxcl/operation.h"

VOXCL_BEGIN

typedef struct voxcl_distance_params {
    size_t struct_size;
    bool is_signed;      /* the flag `signed`: inside, minus the distance to the nearest 0 */
    uint8_t reserved[7]; /* 0 */
} voxcl_distance_params;

VOXCL_DEFINE_DEFAULTS(voxcl_distance_params, voxcl_distance_defaults, "distance")

/* To the nearest voxel that is not 0, as float32; infinite where there is none. */
VOXCL_API voxcl_image *voxcl_distance(voxcl_context *ctx, voxcl_image *input,
                                      const voxcl_distance_params *params, voxcl_error *err);

typedef struct voxcl_margin_params {
    size_t struct_size;
    double by; /* mm; it has no default */
} voxcl_margin_params;

VOXCL_DEFINE_DEFAULTS(voxcl_margin_params, voxcl_margin_defaults, "margin")

/* Grows each label into the background, or with a negative `by` shrinks it from all others. */
VOXCL_API voxcl_image *voxcl_margin(voxcl_context *ctx, voxcl_image *input,
                                    const voxcl_margin_params *params, voxcl_error *err);

VOXCL_END
#endif
