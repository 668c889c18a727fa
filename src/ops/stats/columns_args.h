/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_COLUMNS_ARGS_H
#define VX_COLUMNS_ARGS_H

/* The most values in a column: few enough for sums in float. */
#define VX_COLUMN_LENGTH 512

/* Kinds of summary. An empty column's first two numbers are infinity and minus infinity, or for
 * moments its count is 0. */
#define VX_COLUMN_RANGE 0  /* the lowest and highest finite value */
#define VX_COLUMN_EXTENT 1 /* how far along it the first and the last value lie that are not 0 */
#define VX_COLUMN_MOMENTS                                                                          \
    2 /* of finite values: the count; a pivot; the sum of deviations from it, and of their squares \
       */

#define VX_COLUMN_NUMBERS(kind) ((kind) == VX_COLUMN_MOMENTS ? 4 : 2)

/* Strides are along the columns, then across them. */
typedef struct vx_columns_args {
    int64_t offset, stride[2];
    int64_t mask_offset, mask_stride[2];
    int64_t width; /* of a row, in values */
    int32_t length, depth;
} vx_columns_args;

#endif
