/* Lists of numbers, in binary or in text. */
#ifndef VX_NUMBERS_H
#define VX_NUMBERS_H

#include "base/error.h"
#include "voxcl/pixel.h"

typedef struct vx_numbers {
    void *data; /* need not be aligned */
    voxcl_type type;
    size_t count;
} vx_numbers;

void vx_numbers_get(const vx_numbers *numbers, size_t first, size_t count, double *values);

/* Copies `count` numbers, `step` apart, to every third float. What no float holds, NaN included,
 * becomes FLT_MAX, and makes the result false. */
bool vx_numbers_spread(const vx_numbers *numbers, size_t first, size_t step, size_t count,
                       float *vectors);

/* Doubles, from words between blanks. free() their `data`, after a failure too. */
bool vx_numbers_parse(const char *text, vx_numbers *numbers, voxcl_error *err);

#endif
