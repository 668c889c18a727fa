/* Seeded transforms about a grid, and checks against their evaluation in double on the host. */
#ifndef TEST_SUPPORT_WARPS_H
#define TEST_SUPPORT_WARPS_H

#include "support.h"

/* One letter for each stage: `m` a matrix; `1` to `3` a B-spline along the grid's axes; `f` a
 * field on a grid of its own; `v` a field on this grid; `t` a matrix for each of two frames.
 * Before a letter, `-` inverts the stage and `+` adds it to all that came before. */
voxcl_transform *random_chain(uint64_t *seed, const char *shape, const voxcl_grid *grid);

/* The same place and axes, with other sizes: `reach` times as wide. */
voxcl_grid grid_about(const voxcl_grid *grid, int64_t nx, int64_t ny, int64_t nz, double reach);

/* Each of these runs the operation and checks every voxel. */
voxcl_image *checked_warp(voxcl_context *ctx, voxcl_image *input, const voxcl_grid *like,
                          const voxcl_transform *transform);
void check_displacement(voxcl_context *ctx, voxcl_image *like, const voxcl_transform *transform);
void check_jacobian(voxcl_context *ctx, voxcl_image *like, const voxcl_transform *transform,
                    bool matrix);

#endif
