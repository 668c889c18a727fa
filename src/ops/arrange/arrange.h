/* What crop, pad and reorient share. Each plans a map of whole indices, and one kernel copies. */
#ifndef VX_ARRANGE_H
#define VX_ARRANGE_H

#include "engine/operation.h"

/* Index i along the output's axis a is index origin[a] + step[a] * i along the input's axis[a]. */
typedef struct vx_arrangement {
    int axis[3];
    int step[3]; /* 1 or -1 */
    int64_t origin[3];
    uint64_t fill; /* the bits of the value beyond the input */
    bool holds_edge;
} vx_arrangement;

/* Places the output, whose size is set, so that each voxel keeps its world position. */
bool vx_arrange_plan(vx_job *job, voxcl_error *err);

void vx_arrange_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs);
bool vx_arrange_run(vx_job *job, const vx_piece *piece, voxcl_error *err);

#endif
