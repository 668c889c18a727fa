/* Warnings about projections that can be reconstructed, but are likely not what was meant. */
#ifndef VX_DOUBTS_H
#define VX_DOUBTS_H

#include "engine/operation.h"
#include "model/scan.h"
#include "voxcl/reconstruct.h"

void vx_warn_if_pixels_differ(const voxcl_context *ctx, const voxcl_grid *projections,
                              const voxcl_scan *scan);

/* For fdk's plan. It reads one row at most. */
bool vx_warn_if_no_integrals(const vx_job *job, voxcl_image *projections, voxcl_error *err);

#endif
