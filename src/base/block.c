#include "base/block.h"

#include <string.h>

#include "base/process.h"
#include "base/sizes.h"

/* A smaller share does not repay waking a thread. */
enum {
    SHARE_BYTES = 512 << 10
};

size_t vx_extent_bytes(const vx_extent *extent) {
    return extent->row_bytes * extent->count[0] * extent->count[1] * extent->count[2];
}

vx_layout vx_layout_dense(const vx_extent *extent) {
    const size_t slice = extent->row_bytes * extent->count[0];
    return (vx_layout){0, {extent->row_bytes, slice, slice * extent->count[1]}};
}

bool vx_layout_is_dense(const vx_layout *layout, const vx_extent *extent) {
    const vx_layout dense = vx_layout_dense(extent);
    for (int level = 0; level < 3; level++)
        if (extent->count[level] > 1 && layout->stride[level] != dense.stride[level])
            return false;
    return true;
}

size_t vx_layout_row(const vx_layout *layout, const vx_extent *extent, size_t row) {
    size_t offset = layout->offset;
    for (int level = 0; level < 3; level++) {
        offset += row % extent->count[level] * layout->stride[level];
        row /= extent->count[level];
    }
    return offset;
}

static void exchange(char *packed, char *memory, const vx_layout *layout, const vx_extent *extent,
                     size_t first, size_t bytes, bool packing) {
    const size_t row_bytes =
        vx_layout_is_dense(layout, extent) ? vx_extent_bytes(extent) : extent->row_bytes;
    const int64_t shares = vx_divide_up((int64_t)bytes, SHARE_BYTES);
#pragma omp parallel for num_threads(vx_threads(shares)) schedule(static)
    for (int64_t share = 0; share < shares; share++) {
        const size_t end = VX_MIN(bytes, (size_t)(share + 1) * SHARE_BYTES);
        for (size_t at = (size_t)share * SHARE_BYTES; at < end;) {
            const size_t column = (first + at) % row_bytes;
            const size_t run = VX_MIN(row_bytes - column, end - at);
            char *strided =
                memory + vx_layout_row(layout, extent, (first + at) / row_bytes) + column;
            memcpy(packing ? packed + at : strided, packing ? strided : packed + at, run);
            at += run;
        }
    }
}

void vx_block_pack(void *packed, const void *memory, const vx_layout *layout,
                   const vx_extent *extent, size_t first, size_t bytes) {
    exchange(packed, (char *)memory, layout, extent, first, bytes, true);
}

void vx_block_unpack(const void *packed, void *memory, const vx_layout *layout,
                     const vx_extent *extent, size_t first, size_t bytes) {
    exchange((char *)packed, memory, layout, extent, first, bytes, false);
}

void vx_block_copy(void *to, const vx_layout *to_layout, const void *from,
                   const vx_layout *from_layout, const vx_extent *extent) {
    const size_t bytes = vx_extent_bytes(extent);
    if (vx_layout_is_dense(to_layout, extent)) {
        vx_block_pack((char *)to + to_layout->offset, from, from_layout, extent, 0, bytes);
        return;
    }
    for (size_t row = 0; row < bytes / extent->row_bytes; row++)
        memcpy((char *)to + vx_layout_row(to_layout, extent, row),
               (const char *)from + vx_layout_row(from_layout, extent, row), extent->row_bytes);
}

void vx_block_touch(void *memory, const vx_layout *layout, const vx_extent *extent) {
    enum {
        PAGE_BYTES = 4096
    };
    const size_t bytes = vx_extent_bytes(extent);
    if (!vx_layout_is_dense(layout, extent))
        return;
#pragma omp parallel for num_threads(vx_threads((int64_t)(bytes / SHARE_BYTES / 4))) \
    schedule(static)
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        __atomic_fetch_or((volatile char *)memory + layout->offset + at, 0, __ATOMIC_RELAXED);
}
