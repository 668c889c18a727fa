/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_POINTWISE_ARGS_H
#define VX_POINTWISE_ARGS_H

/* Formulas of one image. */
#define VX_THRESHOLD 0 /* to[1] within `from`, else to[0] */
#define VX_CLAMP 1     /* converted, then held within `to` */
#define VX_LINEAR 2    /* times `gain`, plus to[0] */
#define VX_QUOTIENT 3  /* over `divisor` */
#define VX_RANGE 4     /* `from` becomes `to`, with a slope of `gain` over `divisor` */
#define VX_WINDOW 5    /* the same, held within `from` first */

/* Formulas of two. */
#define VX_ADD 6
#define VX_SUBTRACT 7
#define VX_MULTIPLY 8
#define VX_DIVIDE 9
#define VX_MINIMUM 10
#define VX_MAXIMUM 11
#define VX_MASK 12 /* to[0] where the other is 0 */

/* Numbers are bits: of pixel types where values are compared or copied, else of `real`. */
typedef struct vx_formula {
    uint64_t from[2], to[2];
    uint64_t gain, divisor;
    int64_t kind;
} vx_formula;

/* Where a launch's rows lie in a buffer, in values. */
typedef struct vx_rows {
    int64_t offset;
    int64_t stride[2];
} vx_rows;

/* So many that work groups seldom wait for each other to raise one. */
#define VX_FLAGS 256

#define VX_MOST_STAGES_FUSED 8
#define VX_MOST_OTHERS 3

typedef struct vx_pointwise_args {
    vx_rows input, output, others[VX_MOST_OTHERS];
    int64_t length;  /* of a row, in values */
    int64_t watched; /* whether a value outside a formula's `from` raises a flag */
    vx_formula formulas[VX_MOST_STAGES_FUSED];
} vx_pointwise_args;

#endif
