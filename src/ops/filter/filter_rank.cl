/* The median of any window, and the highest key in a ball. */

/* Runs a statement for each `key` about `centre` in a padded source. A ball's `table` holds half
 * the width of each row in one quadrant, or -1. */
#define EACH_KEY(statement)                                                                  \
    for (int k = -args.radius[2]; k <= args.radius[2]; k++) {                                \
        for (int j = -args.radius[1]; j <= args.radius[1]; j++) {                            \
            const int side =                                                                 \
                args.ball ? table[abs(k) * (args.radius[1] + 1) + abs(j)] : args.radius[0];  \
            global const work *row = centre + (j * SOURCE_STRIDE(1) + k * SOURCE_STRIDE(2)); \
            for (int i = -side; i <= side; i++) {                                            \
                const lanes key = LOAD_LANES(global, row + i);                               \
                statement;                                                                   \
            }                                                                                \
        }                                                                                    \
    }

#define CENTRE                     \
    ((global const work *)source + \
     SOURCE_AT(args.first[0] + x, args.first[1] + y, args.first[2] + z))

kernel void filter_ball(PASS_PARAMETERS) {
    FIND_ROW;
    EACH_LANES {
        global const work *centre = CENTRE;
        lanes highest = LOWEST_KEY;
        EACH_KEY(highest = HIGHER(highest, key))
        WRITE_LANES(x, y, z, highest);
    }
}

VX_INLINE bool any_differ(lanes a, lanes b) {
    work each[LANES], differences = 0;
    STORE_LANES(private, each, a ^ b);
    UNROLLED for (int lane = 0; lane < LANES; lane++) differences |= each[lane];
    return differences != 0;
}

/* Halves the range that holds the median, and shrinks it to keys that occur. It needs no memory,
 * and a flat region ends at once. */
kernel void filter_median(PASS_PARAMETERS) {
    FIND_ROW;
    EACH_LANES {
        global const work *centre = CENTRE;
        lanes low = HIGHEST_KEY, high = LOWEST_KEY;
        EACH_KEY(low = LOWER(low, key); high = HIGHER(high, key))
        while (any_differ(low, high)) {
            const lanes pivot = (low & high) + ((low ^ high) >> 1);
            lanes below = low, above = high, balance = 0;
            EACH_KEY(balance += key > pivot ? (lanes)1 : (lanes)-1;
                     above = key > pivot ? LOWER(above, key) : above;
                     below = key > pivot ? below : HIGHER(below, key))
            /* With one key more on one side than on the other, the nearest there is the median. */
            low = balance > 0 ? above : balance == -1 ? below : low;
            high = balance < 0 ? below : balance == 1 ? above : high;
        }
        WRITE_LANES(x, y, z, low);
    }
}
