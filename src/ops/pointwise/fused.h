/* Neighbouring pointwise steps as one operation, which owns their jobs. */
#ifndef VX_FUSED_H
#define VX_FUSED_H

#include "engine/operation.h"

typedef struct vx_fused_params {
    size_t struct_size;
    const vx_call *steps;
    size_t count;
    size_t others, flagged; /* of the steps: those with a second image, and those with flags */
} vx_fused_params;

extern const vx_operation vx_fused_operation;

/* Takes in the next step, if one kernel can. `planned` is a job of that step. */
bool vx_fused_add(vx_fused_params *fused, const vx_job *planned);

#endif
