/* A chain's rows in the kernels' form, for the launch that covers `box` of the output. */
#ifndef VX_CHAIN_TABLE_H
#define VX_CHAIN_TABLE_H

#include "ops/warp/chain.h"

/* Positions count from `origin`. */
void vx_fill_row(vx_chain_row *row, const vx_form *form, const voxcl_grid *output,
                 const voxcl_box *box, const int64_t origin[3]);

/* `held` is the box of a field that the device has, or NULL for the whole lattice. */
void vx_fill_step_row(vx_chain_row *row, const vx_chain *chain, int s, const voxcl_grid *output,
                      const voxcl_box *box, const voxcl_box *held);

#endif
