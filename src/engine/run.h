/* Runs an operation on a whole image, again in smaller pieces if the device runs out of memory. */
#ifndef VX_RUN_H
#define VX_RUN_H

#include "engine/job.h"

typedef struct vx_request {
    const vx_operation *op;
    const void *params;
    voxcl_image *input;
    voxcl_image *output;   /* to write to, if it is not NULL */
    bool content_unwanted; /* as in vx_job */
    vx_job *kept; /* if not NULL, it gets the job of a run that succeeds, to finish and to end */
} vx_request;

/* Inside the operation's family. Gives a reference to the result. */
voxcl_image *vx_run(voxcl_context *ctx, const vx_request *request, voxcl_error *err);

/* Whether a caller's `output` can take a result of that description. */
bool vx_check_output(voxcl_image *output, const voxcl_image_desc *result, voxcl_error *err);

#endif
