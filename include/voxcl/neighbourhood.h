/* Filters that are not linear. Thread-safe; arguments are borrowed, and each result is a new image
 * that the caller owns. Borders hold the edge value. */
#ifndef VOXCL_NEIGHBOURHOOD_H
#define VOXCL_NEIGHBOURHOOD_H

#include "voxcl/operation.h"

VOXCL_BEGIN

typedef enum voxcl_rank_shape {
    VOXCL_RANK_BOX = 0,
    VOXCL_RANK_BALL, /* ITK's: an ellipsoid that reaches half a voxel past the radius */
} voxcl_rank_shape;

/* These copy values exactly. The median counts NaN as the highest value, and the others skip it. */
typedef struct voxcl_rank_params {
    size_t struct_size;
    int64_t radius[3]; /* voxels */
    voxcl_rank_shape shape;
    int32_t reserved; /* 0 */
} voxcl_rank_params;

VOXCL_DEFINE_DEFAULTS(voxcl_rank_params, voxcl_rank_defaults, "median")

VOXCL_API voxcl_image *voxcl_median(voxcl_context *ctx, voxcl_image *input,
                                    const voxcl_rank_params *params, voxcl_error *err);
VOXCL_API voxcl_image *voxcl_erode(voxcl_context *ctx, voxcl_image *input,
                                   const voxcl_rank_params *params, voxcl_error *err);
VOXCL_API voxcl_image *voxcl_dilate(voxcl_context *ctx, voxcl_image *input,
                                    const voxcl_rank_params *params, voxcl_error *err);
VOXCL_API voxcl_image *voxcl_open(voxcl_context *ctx, voxcl_image *input,
                                  const voxcl_rank_params *params, voxcl_error *err);
VOXCL_API voxcl_image *voxcl_close(voxcl_context *ctx, voxcl_image *input,
                                   const voxcl_rank_params *params, voxcl_error *err);

/* Samples that are not finite are skipped. */
typedef struct voxcl_bilateral_params {
    size_t struct_size;
    double sigma[3];    /* mm; 0 leaves an axis alone */
    double range;       /* the sigma of differences in value; it has no default */
    voxcl_image *guide; /* NULL, or the image whose differences count */
    int64_t radius[3];  /* voxels; 0: 2.5 sigmas, rounded up */
    voxcl_type type;
    int32_t reserved; /* 0 */
} voxcl_bilateral_params;

VOXCL_DEFINE_DEFAULTS(voxcl_bilateral_params, voxcl_bilateral_defaults, "bilateral")

VOXCL_API voxcl_image *voxcl_bilateral(voxcl_context *ctx, voxcl_image *input,
                                       const voxcl_bilateral_params *params, voxcl_error *err);

VOXCL_END
#endif
