/* One pass that summarises an image's columns: short runs of one component's values along y or z.
 * The host combines them. They, and their order, are the same whatever the memory budget. */
#ifndef VX_COLUMNS_H
#define VX_COLUMNS_H

#include "engine/operation.h"
#include "ops/stats/columns_args.h"

/* Columns side by side along x, with each voxel's components in turn. */
typedef struct vx_column_row {
    int64_t start[3], frame; /* of the first */
    int64_t voxels;
    const double *numbers[4]; /* an array for each of the kind's numbers */
} vx_column_row;

typedef struct vx_column_task {
    int kind;
    voxcl_image *image;
    int axis;
    voxcl_image *mask;    /* NULL, or one component of the image's size: only its voxels count */
    const double *clips;  /* NULL, or for moments the limits of each component of each frame */
    uint64_t spare_bytes; /* the images stay on the device if that leaves so much */
    void (*visit)(void *user, const vx_column_row *row);
    void *user;
} vx_column_task;

bool vx_summarise_columns(const vx_job *job, const vx_column_task *task, voxcl_error *err);

#endif
