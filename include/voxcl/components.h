/* Connected components of label maps. Thread-safe; arguments are borrowed, and each result is a new
 * image that the caller owns. Labels are whole numbers below 2^31 in size, and 0 is the background.
 */
#ifndef VOXCL_COMPONENTS_H
#define VOXCL_COMPONENTS_H

#include "voxcl/operation.h"

VOXCL_BEGIN

typedef struct voxcl_components_params {
    size_t struct_size;
    int32_t connectivity; /* 6, 18 or 26 */
    int32_t reserved;     /* 0 */
    size_t largest;       /* how many components of each label stay; 0: all */
    double min_volume;    /* ml, of those that stay; VOXCL_AUTO: not given */
} voxcl_components_params;

VOXCL_DEFINE_DEFAULTS(voxcl_components_params, voxcl_components_defaults, "components")

/* Numbers the components from 1 as uint32: by falling size, and then by their first voxels. With
 * `largest` or `min_volume` it gives the input without its other components. */
VOXCL_API voxcl_image *voxcl_components(voxcl_context *ctx, voxcl_image *input,
                                        const voxcl_components_params *params, voxcl_error *err);

typedef struct voxcl_fill_holes_params {
    size_t struct_size;
} voxcl_fill_holes_params;

VOXCL_DEFINE_DEFAULTS(voxcl_fill_holes_params, voxcl_fill_holes_defaults, "fill-holes")

/* Gives background voxels the innermost label that cuts them off from the image's edge. */
VOXCL_API voxcl_image *voxcl_fill_holes(voxcl_context *ctx, voxcl_image *input,
                                        const voxcl_fill_holes_params *params, voxcl_error *err);

VOXCL_END
#endif
