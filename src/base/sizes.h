#ifndef VX_SIZES_H
#define VX_SIZES_H

#include "voxcl/base.h"

#define VX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VX_MAX(a, b) ((a) > (b) ? (a) : (b))

/* For qsort. */
static inline int vx_compare_doubles(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Saturates, so that one comparison with a limit also catches overflow. */
static inline uint64_t vx_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline int64_t vx_volume(const int64_t size[3]) {
    return size[0] * size[1] * size[2];
}

static inline int64_t vx_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t vx_round_up(int64_t value, int64_t multiple) {
    return vx_divide_up(value, multiple) * multiple;
}

#endif
