/* Warnings about projections that can be reconstructed, but are likely not what was meant. */
#ifndef VX_DOUBTS_H
#define VX_DOUBTS_H

#include "model/scan.h"
#include "voxcl/reconstruct.h"

void vx_warn_if_pixels_differ(const voxcl_context *ctx, const voxcl_grid *projections,
                              const voxcl_scan *scan);

/* It reads one row, and only if the host has it. */
void vx_warn_if_no_integrals(const voxcl_context *ctx, voxcl_image *projections,
                             const voxcl_fdk_params *params);

#endif
