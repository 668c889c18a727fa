/* Kernel arguments. The host and the kernels both compile this header. */
#ifndef VX_RESAMPLE_ARGS_H
#define VX_RESAMPLE_ARGS_H

/* Positions are indices into the source box, in 32.32 fixed point: sums are exact, so a voxel gets
 * the same position whichever piece or work item computes it. */
#define VX_ONE_VOXEL 4294967296L

/* Half a voxel, and a little more: a tie or a point on the border must not fall either way with
 * the rounding of a spacing. */
#define VX_HALF_VOXEL (VX_ONE_VOXEL / 2 + VX_ONE_VOXEL / 65536)

/* Coefficients that a sample can read beyond the box, on each side. */
#define VX_SPLINE_MARGIN(order) ((order) < 4 ? 2 : 3)

/* Values in a row of the coefficients that a work group stages in local memory. */
#define VX_STAGED_ROW 32

/* Work items that share a skew. Fewer would store parts of a memory sector, which is slow. */
#define VX_SKEW_ITEMS 8

typedef struct vx_sample_args {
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
} vx_sample_args;

/* One pass of the prefilter along an axis. Indices on that axis are the image's. */
typedef struct vx_prefilter_args {
    int64_t source_offset;
    int64_t source_stride[3]; /* along the axis, then the two others in order */
    int64_t output_stride[3];
    int32_t size[3];    /* of the output, in the same order */
    int32_t first;      /* the index of the output's first value; may lie outside the image */
    int32_t held_first; /* what the source holds */
    int32_t held_last;
    int32_t length; /* of the image */
    int32_t radius; /* these two are for antialiasing */
    int64_t taps_offset;
} vx_prefilter_args;

#endif
