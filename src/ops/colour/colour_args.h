/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_COLOUR_ARGS_H
#define VX_COLOUR_ARGS_H

#define VX_FROM_CHANNELS 0
#define VX_FROM_BAYER 1
#define VX_FROM_YUV 2

/* Where red, green, blue and alpha lie in a pixel; -1 for no alpha. In grey the three are one. For
 * Bayer, the first two are the x and y of red; for YUV, the first is the place of Y. */
typedef struct vx_channels {
    int32_t at[4];
    int32_t count;
} vx_channels;

typedef struct vx_colour_args {
    int64_t input_offset; /* these two are of the launch's first voxel */
    int64_t output_offset;
    int64_t input_stride[3];
    int64_t output_stride[3];
    uint64_t opaque;  /* the bits of an alpha value */
    int32_t start[3]; /* of the launch in the image */
    int32_t size[3];
    int32_t image_size[2];
    vx_channels input, output;
    float black, neutral; /* the levels of Y, and of U and V */
    float luma_gain, red_v, green_u, green_v, blue_u;
    int32_t method;
} vx_colour_args;

#endif
