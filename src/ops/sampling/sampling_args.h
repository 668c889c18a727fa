/* Kernel arguments. The host and the kernels both compile this header. */
#ifndef VX_SAMPLING_ARGS_H
#define VX_SAMPLING_ARGS_H

/* Positions are indices into the source box, in 32.32 fixed point: sums are exact, so a voxel gets
 * the same position whichever piece or work item computes it. */
#define VX_ONE_VOXEL 4294967296L

/* Half a voxel, and a little more: a tie or a point on the border must not fall either way with
 * the rounding of a spacing. */
#define VX_HALF_VOXEL (VX_ONE_VOXEL / 2 + VX_ONE_VOXEL / 65536)

/* Coefficients that a sample can read beyond the box, on each side. */
#define VX_SPLINE_MARGIN(order) ((order) < 4 ? 2 : 3)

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
