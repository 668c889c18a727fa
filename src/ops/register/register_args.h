/* Kernel arguments. The host and the kernels both compile this header.
 *
 * A volume is dense pairs of a value from 0 to 1 and its weight. Planes are scalar images whose
 * rows are padded for a CPU's vectors. A cell is 2 x 2 x 2 voxels of a level, and a displacement
 * field has a node at the centre of each, in millimetres along the level's axes. */
#ifndef VX_REGISTER_ARGS_H
#define VX_REGISTER_ARGS_H

#define VX_APRON 16 /* floats before a CPU's first row */

typedef struct vx_planes_layout {
    int32_t size[3];
    int32_t pitch;
    int64_t plane; /* floats from one plane to the next */
} vx_planes_layout;

/* Blurred, this also takes the weight from the voxels around one that has no value. */
#define VX_MISSING_WEIGHT (-3.0f)

typedef struct vx_ingest_args {
    int64_t offset;    /* of the first source voxel, in values */
    int64_t stride[3]; /* of the source */
    int64_t first;     /* voxel of the volume that the launch begins with */
    int32_t source_size[3];
    int32_t factor[3]; /* source voxels that are averaged */
    int32_t size[3];
    int32_t components;
    int32_t is_mask;
    float lowest; /* anything below is padding */
} vx_ingest_args;

#define VX_LEVEL_TAPS 12

typedef struct vx_level_taps {
    int32_t first, count;
    float weights[VX_LEVEL_TAPS];
} vx_level_taps;

#define VX_KNOTS 256 /* of the map from an image's values to 0..1 */

typedef struct vx_level_warp {
    vx_planes_layout voxels, nodes;
    float map[3][4]; /* from a level's index to the volume's */
    float per_mm[3];
    float border_slopes[3]; /* of the weight, by the voxel */
    int32_t volume_size[3];
} vx_level_warp;

#define VX_FEATURE_ROWS 8 /* of one work item */
#define VX_MIND_CHANNELS 6
#define VX_MI_BINS 48
#define VX_SEARCH_BINS 16

/* The planes of a cell's sums. A Hessian is xx, yy, zz, xy, xz, yz. */
#define VX_CELL_GRADIENT 0
#define VX_CELL_HESSIAN 3
#define VX_CELL_WEIGHT 9
#define VX_CELL_AGREEMENT 10
#define VX_CELL_ENERGY 11 /* the agreement of a perfect match */
#define VX_CELL_PLANES 12

typedef struct vx_cell_args {
    vx_planes_layout voxels, nodes;
    float per_mm[3];
    int32_t channels;  /* of the features; may be 0 */
    float structure;   /* their weight */
    float information; /* that of mutual information; may be 0 */
    float outlier;     /* one over the squared difference of features at which its weight drops */
} vx_cell_args;

typedef struct vx_field_args {
    vx_planes_layout nodes;
    float per_mm[3]; /* of the nodes; 0 along a flat axis */
    float stiffness;
    float longest; /* step, in mm */
} vx_field_args;

#define VX_OFFSET_ROW 16
#define VX_OFFSET_REACH 6 /* voxels */
#define VX_MOST_OFFSETS (VX_OFFSET_ROW * (2 * VX_OFFSET_REACH + 1) * (2 * VX_OFFSET_REACH + 1))
#define VX_COST_UNIT 64 /* of a cell that does not match at all */

typedef struct vx_offset_args {
    vx_planes_layout voxels, nodes;
    int32_t reach[3];  /* in voxels */
    int32_t framed[3]; /* the level's size with a margin for that */
    int32_t step[3];   /* the cost of neighbours whose offsets differ by a voxel */
    int32_t jump;      /* and by more */
    float spacing[3];
} vx_offset_args;

#endif
