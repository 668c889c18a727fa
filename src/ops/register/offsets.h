/* Finds a coarse field by trying every offset of each node. Unlike small steps, that sees past a
 * rib to the right one, and lets an organ slide along its wall. */
#ifndef VX_OFFSETS_H
#define VX_OFFSETS_H

#include "ops/register/matcher.h"

/* Whether the matcher's scratch memory holds the costs of that level. */
bool vx_offsets_fit(const vx_matcher *matcher, int level);

/* Fills `field` on the nodes of the level, which the matcher must enter again afterwards. */
void vx_search_offsets(vx_matcher *matcher, int level, const vx_affine *pose, vx_buffer *field,
                       voxcl_error *err);

#endif
