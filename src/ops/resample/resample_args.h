/* Kernel arguments. The host and the kernels both compile this header. */
#ifndef VX_RESAMPLE_ARGS_H
#define VX_RESAMPLE_ARGS_H

/* Values in a row of the coefficients that a work group stages in local memory. */
#define VX_STAGED_ROW 32

/* Work items that share a skew. With fewer, their stores would not fill a 32-byte sector. */
#define VX_SKEW_ITEMS 8

typedef struct vx_resample_args {
    int64_t position[3];  /* of the launch's first voxel */
    int64_t step[3][3];   /* [output axis][source axis] */
    uint64_t interior[3]; /* from 0 to here, a sample needs no check against the border */
    int64_t source_offset;
    int64_t source_stride[3]; /* values; 0 along an axis of size 1 */
    int64_t output_offset;
    int64_t output_stride[3];
    int64_t group_low[3]; /* from a work group's first position to its lowest, and its highest */
    int64_t group_high[3];
    uint64_t fill;          /* the bits of an output value */
    float step_error[4][3]; /* what fixed point drops of `step`, then of `position` at the tile */
    int32_t in_tile[3];     /* the launch's first voxel, counted from the tile's */
    int32_t source_size[3];
    int32_t size[3];
    int32_t staged_size[3];
    int32_t staged_stride; /* along y; rows follow each other along z */
    int32_t skew[2]; /* along y and z: a byte for each eight work items, which go back so far */
    int32_t unused;
} vx_resample_args;

#endif
