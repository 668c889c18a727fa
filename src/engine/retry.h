/* Work that is begun again with half the memory when the device runs out. */
#ifndef VX_RETRY_H
#define VX_RETRY_H

#include "engine/operation.h"

typedef struct vx_trial {
    voxcl_context *ctx;
    uint64_t ceiling; /* on the budget */
    uint64_t tried;   /* what the work set out to use; it leaves 0 if less cannot help */
    voxcl_image *visitors[VX_MOST_INPUTS + 1];
} vx_trial;

/* Call it for each input before the work can upload it, so that a retry frees that copy. */
void vx_trial_watch(vx_trial *trial, voxcl_image *input);

typedef void *vx_attempt(vx_trial *trial, const void *task, voxcl_error *err);

/* Gives the result of the first attempt that has one. */
void *vx_retry(voxcl_context *ctx, vx_attempt *attempt, const void *task, voxcl_error *err);

#endif
