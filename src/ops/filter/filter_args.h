/* Kernel arguments. The host and the kernels both compile this header. */
#ifndef VX_FILTER_ARGS_H
#define VX_FILTER_ARGS_H

/* The most taps to each side in one separable pass. */
#define VX_WIDEST_TAPS 64

/* Damped waves whose sum is the recursive Gaussian. */
#define VX_WAVES 3

/* The shapes of a CPU's work items. */
#define VX_CPU_LANES 8
#define VX_CPU_TILE 256
#define VX_CPU_LINES 16

/* And of a GPU's. */
#define VX_GPU_LANES 4
#define VX_GPU_LANE_STEP 32
#define VX_COLUMN_RUN 32
#define VX_PLANE_RUN 16
#define VX_TAP_CHUNK 8

/* A GPU's marching Gaussian: the most taps to each side, and a work group's tile. A block is all
 * three axes at once, and its rows with their halo make one task for each work item. */
#define VX_MARCH_REACH 32
#define VX_MARCH_WIDTH 128
#define VX_BLOCK_REACH 8
#define VX_BLOCK_WIDTH 64
#define VX_BLOCK_HEIGHT 16
#define VX_BLOCK_ITEMS 256

typedef struct vx_march_args {
    float taps[3][VX_MARCH_REACH + 1]; /* from the centre outwards */
    int32_t run;                       /* results along the march, for each work group */
} vx_march_args;

/* One launch of a pass, for one component. A pass along one axis has that axis second. */
typedef struct vx_filter_args {
    int64_t source_offset; /* of the box that the source holds */
    int64_t source_stride[3];
    int64_t output_offset; /* of the launch's first voxel */
    int64_t output_stride[3];
    int32_t first[3]; /* where that voxel is in the source's box */
    int32_t last[3];  /* the last index of the source's box; reads beyond it are clamped */
    int32_t size[3];
    int32_t radius[3];
    int32_t step[3];     /* source voxels for each of the output */
    int32_t table[3];    /* where each axis's numbers begin */
    int32_t from_pixels; /* the source has the input's type, not the working one */
    int32_t to_pixels;
    int32_t inverted; /* the lowest value wins, not the highest */
    int32_t ball;
    int32_t between;      /* the centre lies half a voxel further on, which takes one more tap */
    int32_t block, phase; /* a recursion's blocks, and the first voxel's place in its own */
    int32_t tile, pitch;  /* of a work group's rows in local memory */
    int32_t guided;
} vx_filter_args;

#endif
