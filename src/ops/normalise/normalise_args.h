/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_NORMALISE_ARGS_H
#define VX_NORMALISE_ARGS_H

/* The numbers that the kernel's table has for each component. */
#define VX_Z_LOW 0
#define VX_Z_HIGH 1
#define VX_Z_MEAN 2
#define VX_Z_MEAN_REST 3 /* what a float cannot hold of it */
#define VX_Z_SCALE 4
#define VX_Z_NUMBERS 5

/* A launch's values, which follow each other in both buffers from a voxel's first on. */
typedef struct vx_normalise_args {
    int64_t input_offset, output_offset, count;
} vx_normalise_args;

#endif
