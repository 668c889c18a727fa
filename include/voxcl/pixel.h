/* What a pixel holds. These functions are thread-safe, and their strings are static. */
#ifndef VOXCL_PIXEL_H
#define VOXCL_PIXEL_H

#include "voxcl/base.h"

VOXCL_BEGIN

typedef enum voxcl_type {
    VOXCL_TYPE_SAME = 0, /* as a parameter: keep the input's type */
    VOXCL_UINT8,
    VOXCL_INT8,
    VOXCL_UINT16,
    VOXCL_INT16,
    VOXCL_UINT32,
    VOXCL_INT32,
    VOXCL_UINT64,
    VOXCL_INT64,
    VOXCL_FLOAT32,
    VOXCL_FLOAT64,
    VOXCL_TYPE_AUTO, /* as a parameter that has it as its default: one that holds the true values */
} voxcl_type;

/* How a real value becomes an integer. Both rules clamp, and turn NaN into 0. */
typedef enum voxcl_rounding {
    VOXCL_ROUND_NEAREST = 0, /* halves go to the even neighbour */
    VOXCL_ROUND_TRUNCATE,    /* towards zero, as ITK does */
} voxcl_rounding;

/* What the components mean. */
typedef enum voxcl_colour_model {
    VOXCL_COLOUR_NONE = 0, /* measurements or vectors, with any number of components */
    VOXCL_COLOUR_GREY,
    VOXCL_COLOUR_GREY_ALPHA,
    VOXCL_COLOUR_RGB,
    VOXCL_COLOUR_BGR,
    VOXCL_COLOUR_RGBA,
    VOXCL_COLOUR_BGRA,
    VOXCL_COLOUR_RGBE,
    VOXCL_COLOUR_BAYER_RGGB, /* named by pixels (0,0), (1,0), (0,1), (1,1) */
    VOXCL_COLOUR_BAYER_BGGR,
    VOXCL_COLOUR_BAYER_GRBG,
    VOXCL_COLOUR_BAYER_GBRG,
    VOXCL_COLOUR_YUYV, /* two components: Y, then U at even x and V at odd x */
    VOXCL_COLOUR_UYVY, /* two components: U or V, then Y */
    VOXCL_COLOUR_HSV,
    VOXCL_COLOUR_HSL,
    VOXCL_COLOUR_LUV,
    VOXCL_COLOUR_XYZ,
    VOXCL_COLOUR_LAB,
    VOXCL_COLOUR_DEPTH,
    VOXCL_COLOUR_DISPARITY,
    VOXCL_COLOUR_DEPTH_VARIANCE,
} voxcl_colour_model;

/* Bytes of one component; 0 for what is no pixel type. */
VOXCL_API size_t voxcl_type_size(voxcl_type type);

/* "uint8", "float32" and so on; NULL past the last. */
VOXCL_API const char *voxcl_type_name(voxcl_type type);

/* "nearest" or "truncate"; NULL past the last. */
VOXCL_API const char *voxcl_rounding_name(voxcl_rounding rounding);

/* "rgb", "bayer_rggb" and so on; NULL past the last. */
VOXCL_API const char *voxcl_colour_name(voxcl_colour_model colour);

VOXCL_END
#endif
