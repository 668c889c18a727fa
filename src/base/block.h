/* Strided blocks of bytes: rows in slices in frames. */
#ifndef VX_BLOCK_H
#define VX_BLOCK_H

#include "voxcl/base.h"

typedef struct vx_extent {
    size_t row_bytes;
    size_t count[3]; /* rows, slices, frames */
} vx_extent;

/* Where a block lies in some memory. */
typedef struct vx_layout {
    size_t offset;
    size_t stride[3]; /* bytes between rows, slices, frames */
} vx_layout;

size_t vx_extent_bytes(const vx_extent *extent);
vx_layout vx_layout_dense(const vx_extent *extent);
bool vx_layout_is_dense(const vx_layout *layout, const vx_extent *extent);

/* Rows are numbered through all slices and frames. */
size_t vx_layout_row(const vx_layout *layout, const vx_extent *extent, size_t row);

/* Copy bytes [first, first + bytes) of the block, counted as if it were dense, to or from
 * `packed`. Large copies use several threads. */
void vx_block_pack(void *packed, const void *memory, const vx_layout *layout,
                   const vx_extent *extent, size_t first, size_t bytes);
void vx_block_unpack(const void *packed, void *memory, const vx_layout *layout,
                     const vx_extent *extent, size_t first, size_t bytes);

/* Has all threads take the page faults of a dense block that is about to be filled chunk by chunk.
 * One chunk holds too few huge pages to keep them busy. No byte changes. */
void vx_block_touch(void *memory, const vx_layout *layout, const vx_extent *extent);

/* The two blocks must not overlap. */
void vx_block_copy(void *to, const vx_layout *to_layout, const void *from,
                   const vx_layout *from_layout, const vx_extent *extent);

#endif
