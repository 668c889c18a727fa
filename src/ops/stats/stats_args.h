/* Kernel arguments. The host and the kernels both compile this header.
 *
 * The kernels work on keys: unsigned integers that are ordered as the values are. Everything but
 * the first pass's sum of float32 values is then exact, and nothing needs float64. */
#ifndef VX_STATS_ARGS_H
#define VX_STATS_ARGS_H

/* An integer's key is its bits with the sign flipped. A float's is the sign bit, plus or minus the
 * other bits. */
typedef struct vx_key_coding {
    uint64_t sign; /* the top bit, or 0 for an unsigned type */
    int32_t bytes;
    int32_t mantissa_bits; /* 0 for an integer type */
} vx_key_coding;

/* The values of one launch. Offsets and the stride count values. */
typedef struct vx_span {
    vx_key_coding coding;
    vx_key_coding label_coding; /* 0 bytes: every voxel has label 0 */
    int64_t offset, label_offset;
    int32_t count, stride;
} vx_span;

/* Of finite values. */
typedef struct vx_partial {
    uint64_t lowest, highest;
    uint64_t count;
    uint64_t sum; /* of integers' keys; for float32, the bits of a sum and of its error */
} vx_partial;

/* The keys from `first` to `last` in the voxels of one label. */
typedef struct vx_interval {
    uint64_t label, first, last;
    uint64_t origin;  /* for sums: the fixed-point number of `first` */
    int64_t exponent; /* for sums: the largest */
} vx_interval;

/* A float's fixed-point number has this many bits below the largest exponent's leading one. */
#define VX_FRACTION_BITS 61

/* An interval's sums are two numbers in words of 32 bits, the lowest first: of the distances from
 * its origin, and then of their squares. */
#define VX_SUM_WORDS 3
#define VX_MOMENT_WORDS 8

/* What a tally finds for each interval. Sums and extremes have one interval for each label, and it
 * holds all of the label's finite values if it is for sums. */
#define VX_TALLY_COUNTS 0 /* in each of `width` bins */
#define VX_TALLY_SUMS 1
#define VX_TALLY_EXTREMES 2 /* the count, the lowest bin's complement, and the highest bin */

/* Where intervals are evenly spaced, a value is likely to lie in number (value - low) * slope of
 * its label's. A slope of 0 gives no guess. */
typedef struct vx_guess {
    float low, slope;
} vx_guess;

typedef struct vx_tally_args {
    vx_span span;
    vx_guess guess;
    int32_t kind;
    int32_t intervals;
    int32_t width;  /* the words of each */
    int32_t shift;  /* log2 of the keys in a bin */
    int32_t copies; /* of the table, so that work items stay out of each other's way */
    int32_t run;    /* the values that a work item takes */
    int32_t pitch;  /* from one of them to the next on a GPU; from copy to copy on a CPU */
} vx_tally_args;

#endif
