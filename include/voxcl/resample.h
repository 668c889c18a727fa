/* Resampling. Thread-safe; the result is a new image that the caller owns. */
#ifndef VOXCL_RESAMPLE_H
#define VOXCL_RESAMPLE_H

#include "voxcl/operation.h"
#include "voxcl/transform.h"

VOXCL_BEGIN

typedef enum voxcl_interp {
    VOXCL_INTERP_AUTO = 0, /* `order` if given; label for a label map; else linear */
    VOXCL_INTERP_NEAREST,
    VOXCL_INTERP_LINEAR,
    VOXCL_INTERP_CUBIC, /* B-spline */
    VOXCL_INTERP_LABEL, /* the label with the largest linear weight */
} voxcl_interp;

/* A voxcl_interp with a method for each axis of the input. Label goes only with nearest. For a 2D
 * image, `z` may be 0. */
#define VOXCL_INTERP_AXES(x, y, z) ((voxcl_interp)((x) | (y) << 8 | (z) << 16))

/* "auto", "nearest" and so on; NULL past the last. */
VOXCL_API const char *voxcl_interp_name(voxcl_interp interp);

/* What lies outside the input. */
typedef enum voxcl_border {
    VOXCL_BORDER_FILL = 0,
    VOXCL_BORDER_EDGE, /* the nearest voxel's value; splines then do not mirror */
} voxcl_border;

/* Which of the labels with the largest weight wins. */
typedef enum voxcl_ties {
    VOXCL_TIES_NEAREST = 0, /* the nearest voxel's */
    VOXCL_TIES_LOWEST,      /* as in ITK */
} voxcl_ties;

/* Which vectors, tensors and diffusion gradients turn with the anatomy. */
typedef enum voxcl_directions {
    VOXCL_DIRECTIONS_AUTO = 0, /* those that the metadata marks */
    VOXCL_DIRECTIONS_KEEP,     /* none, as in ITK */
    VOXCL_DIRECTIONS_VECTORS,  /* the components, marked or not */
    VOXCL_DIRECTIONS_TENSORS,
} voxcl_directions;

/* The output grid starts as `like`, else the one that the transform names, else the input's.
 * `spacing` and `size` then change it about its centre; with only one of them, the other follows so
 * that the grid covers as much. A sheared grid then becomes orthogonal. */
typedef struct voxcl_resample_params {
    size_t struct_size;
    const voxcl_grid *like;
    double spacing[3]; /* mm */
    int64_t size[3];
    const voxcl_transform *transform;
    voxcl_interp interp;
    voxcl_type type;
    double fill; /* for points outside the input; VOXCL_AUTO: air for a CT, else 0 */
    voxcl_rounding rounding;
    int32_t order;   /* of the B-spline, 0 to 5; -1 leaves it to `interp` */
    bool antialias;  /* smooth where the output is coarser; not with nearest or label */
    bool round_size; /* for a new spacing, to the nearest and not up */
    bool keep_shear;
    bool straighten; /* turn the grid to the nearest of the world's axes */
    voxcl_ties ties;
    voxcl_directions directions;
    voxcl_border border;
    bool no_overshoot;   /* clamp a spline to the range of the values that it goes through */
    uint8_t reserved[7]; /* 0 */
} voxcl_resample_params;

VOXCL_DEFINE_DEFAULTS(voxcl_resample_params, voxcl_resample_defaults, "resample")

VOXCL_API voxcl_image *voxcl_resample(voxcl_context *ctx, voxcl_image *input,
                                      const voxcl_resample_params *params, voxcl_error *err);

VOXCL_END
#endif
