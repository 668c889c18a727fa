#ifndef VX_LAYERS_H
#define VX_LAYERS_H

#include "engine/operation.h"
#include "model/table.h"

/* The rows for `labels` with several components. */
bool vx_stats_add_layers(const vx_job *job, voxcl_table *all, voxcl_error *err);

#endif
