/* Fills rows of statistics. */
#ifndef VX_MEASURE_H
#define VX_MEASURE_H

#include "ops/stats/passes.h"
#include "voxcl/stats.h"

/* Rows that are measured together: the one of a whole image, or those of its labels. */
typedef struct vx_rows_in_work {
    const voxcl_stats_params *params;
    vx_voxel_set set;
    void **rows; /* voxcl_stats_rows with their voxels, and room for percentiles and bins */
    const vx_label *labels; /* NULL for the whole image */
    size_t count;
} vx_rows_in_work;

/* `summary` is that of the whole image. */
bool vx_measure(const vx_rows_in_work *work, const vx_summary *summary, voxcl_error *err);

#endif
