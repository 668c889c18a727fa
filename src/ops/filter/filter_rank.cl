/* The median of any window, and the highest key in a ball. */

/* Runs a statement for each `key` about `centre` in a padded source. A ball's `table` holds half
 * the width of each row in one quadrant, or -1. */
#define EACH_KEY(key, centre, args, table, statement)                                       \
    for (int k = -args.radius[2]; k <= args.radius[2]; k++) {                               \
        for (int j = -args.radius[1]; j <= args.radius[1]; j++) {                           \
            const int side =                                                                \
                args.ball ? table[abs(k) * (args.radius[1] + 1) + abs(j)] : args.radius[0]; \
            global const work *row =                                                        \
                centre + (j * SOURCE_STRIDE(args, 1) + k * SOURCE_STRIDE(args, 2));         \
            for (int i = -side; i <= side; i++) {                                           \
                const lanes key = LOAD_LANES(global, row + i);                              \
                statement;                                                                  \
            }                                                                               \
        }                                                                                   \
    }

/* Runs the block that follows for the first `x` of each of the work item's `lanes`. */
#if VX_CPU
#define EACH_LANES(x, args) EACH_X(x, args, LANES)
#else
#define EACH_LANES(x, args)                                                                \
    const int x =                                                                          \
        get_global_id(0) / LANE_STEP * (LANES * LANE_STEP) + get_global_id(0) % LANE_STEP; \
    if (x < args.size[0])
#endif

kernel void filter_ball(global const void *restrict source, global void *restrict output,
                        const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    EACH_LANES(x, args) {
        global const work *centre = (global const work *)source + CENTRE_AT(args, x, y, z);
        lanes highest = LOWEST_KEY;
        EACH_KEY(key, centre, args, table, highest = HIGHER(highest, key))
        WRITE_LANES(output, args, x, y, z, highest);
    }
}

VX_INLINE bool any_differ(lanes a, lanes b) {
    work each[LANES], differences = 0;
    STORE_LANES(private, each, a ^ b);
    VX_EACH(lane, LANES) differences |= each[lane];
    return differences != 0;
}

/* Bisection on the value: halves the range that holds the median, and shrinks it to keys that
 * occur. It needs no memory,
 * and a flat region ends at once. */
kernel void filter_median(global const void *restrict source, global void *restrict output,
                          const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    EACH_LANES(x, args) {
        global const work *centre = (global const work *)source + CENTRE_AT(args, x, y, z);
        lanes low = HIGHEST_KEY, high = LOWEST_KEY;
        EACH_KEY(key, centre, args, table, low = LOWER(low, key); high = HIGHER(high, key))
        while (any_differ(low, high)) {
            const lanes pivot = (low & high) + ((low ^ high) >> 1);
            lanes below = low, above = high, balance = 0;
            EACH_KEY(key, centre, args, table, balance += key > pivot ? (lanes)1 : (lanes)-1;
                     above = key > pivot ? LOWER(above, key) : above;
                     below = key > pivot ? below : HIGHER(below, key))
            /* With one key more on one side than on the other, the nearest there is the median. */
            low = balance > 0 ? above : balance == -1 ? below : low;
            high = balance < 0 ? below : balance == 1 ? above : high;
        }
        WRITE_LANES(output, args, x, y, z, low);
    }
}
