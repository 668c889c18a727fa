/* A chain as the kernels see it. The host and the kernels both compile this header.
 *
 * Each step yields a vector in millimetres. Each row gives a position: a matrix of the output's
 * index, exact in 32.32 fixed point, plus a float mix of the earlier steps' vectors. Row s is where
 * step s looks into its lattice, and the last row is the result. So only displacements are ever
 * rounded to float, never coordinates. */
#ifndef VX_CHAIN_ARGS_H
#define VX_CHAIN_ARGS_H

#define VX_MOST_STEPS 16

/* Kinds of step. 1 to 3 are B-splines of that order. */
#define VX_STEP_FIELD 4
#define VX_STEP_VOXEL 5   /* a field that is only ever read at its voxels' centres */
#define VX_STEP_INVERSE 6 /* the vector that equals its row's mix of the inner steps after it */
#define VX_STEP_NEAREST 7 /* a field that is not interpolated */
#define VX_STEP_INNER 8   /* added to the kind */

/* Kernels get rows that end after the mixes of the steps that exist. */
#ifdef __OPENCL_VERSION__
#define VX_MIXES (STEPS ? STEPS : 1)
#else
#define VX_MIXES VX_MOST_STEPS
#endif

/* Matrices are three columns of four floats. */
typedef struct vx_chain_row {
    float slope[3][4]; /* of the position, by the output point in world space. An inverse has its
                          first guess here */
    float least[4], most[4]; /* of an inverse's vector */
    int64_t position[3];     /* of the launch's first voxel */
    int64_t step[3][3];      /* [output axis][axis of the position] */
    int64_t low[3], high[3]; /* beyond these positions, the step's vector is 0 */
    int64_t offset;          /* of the lattice in its buffer, in floats */
    int64_t stride[3];
    int32_t size[4];
    /* An inverse's own entry turns its error into millimetres. An inner step's is its trend. */
    float mix[VX_MIXES][3][4];
} vx_chain_row;

typedef struct vx_warp_args {
    int64_t output_offset;
    int64_t output_stride[3];
    int64_t source_offset;
    int64_t source_stride[3];
    uint64_t fill; /* the bits of an output value */
    int32_t source_size[3];
    int32_t size[3];
    int32_t run;      /* voxels for each work item */
    int32_t watch;    /* whether to report a hit */
    int32_t tally;    /* whether to report the voxels at which an inverse fails */
    float negligible; /* an inverse's residual that is no failure, squared */
} vx_warp_args;

/* Floats after a field's last vector that a kernel may load, and does not use. */
#define VX_FIELD_SPARE 8

/* Floats for each cell in a table of a B-spline's polynomials. */
#define VX_TABLE_ENTRY 48

typedef struct vx_table_args {
    int64_t offset;    /* of the first cell's first control point */
    int64_t stride[2]; /* of the points, along y and z */
    int32_t size[2];   /* of the table, along x and y */
} vx_table_args;

/* The report's entries. */
#define VX_REPORT_RESIDUAL 0 /* the largest at a failure, as the bits of a float */
#define VX_REPORT_HIT 1      /* whether any point fell inside the input */
#define VX_REPORT_FAILURES 2
#define VX_REPORT_ENTRIES 3

#endif
