/* Colour conversion on the device. Thread-safe; the result is a new image that the caller owns. */
#ifndef VOXCL_COLOUR_H
#define VOXCL_COLOUR_H

#include "voxcl/operation.h"

VOXCL_BEGIN

/* The levels of YUYV and UYVY pixels, given here for 8 bits. */
typedef enum voxcl_yuv {
    VOXCL_YUV_BT601 = 0, /* Y from 16 to 235 */
    VOXCL_YUV_BT709,     /* Y from 16 to 235 */
    VOXCL_YUV_JPEG,      /* BT.601 with Y from 0 to 255 */
} voxcl_yuv;

/* `to` is grey, grey-alpha, RGB, BGR, RGBA or BGRA. The input may also be Bayer, YUYV or UYVY. */
typedef struct voxcl_colour_params {
    size_t struct_size;
    voxcl_colour_model to;
    voxcl_colour_model source; /* the input's model; NONE: the one that it carries */
    voxcl_yuv yuv;
    int32_t reserved; /* 0 */
} voxcl_colour_params;

VOXCL_DEFINE_DEFAULTS(voxcl_colour_params, voxcl_colour_defaults, "colour")

VOXCL_API voxcl_image *voxcl_colour(voxcl_context *ctx, voxcl_image *input,
                                    const voxcl_colour_params *params, voxcl_error *err);

VOXCL_END
#endif
