/* The inside of a pipeline. */
#ifndef VX_PIPELINE_H
#define VX_PIPELINE_H

#include "engine/operation.h"
#include "voxcl/pipeline.h"

struct voxcl_pipeline {
    size_t count;
    vx_call *steps;
    voxcl_step **owners; /* of what each step points to */
};

/* Also true for NULL. */
bool vx_pipeline_gives_image(const voxcl_pipeline *pipeline, voxcl_error *err);

#endif
