/* The medians of 3 x 3 and 3 x 3 x 3, by sorting networks. */

/* A CPU reads vectors from a padded source, and a GPU the pixels themselves. */
#if VX_CPU
typedef lanes keys;
#define KEY_AT(plane, at) LOAD_LANES(global, (global const work *)source + (plane) + (at))
#define WRITE_MEDIAN WRITE_LANES
#else
typedef work keys;
#define KEY_AT(plane, at) key_of(((global const in_t *)source)[(plane) + (at)], true)
#define WRITE_MEDIAN(x, y, z, key) \
    (((global out_t *)output)[OUTPUT_AT(x, y, z)] = value_of(key, true))
#endif

#define ORDER(a, b)                           \
    do {                                      \
        const keys lower = LOWER(v[a], v[b]); \
        v[b] = HIGHER(v[a], v[b]);            \
        v[a] = lower;                         \
    } while (0)

#define ORDER_THREE(a, b, c) \
    ORDER(a, b);             \
    ORDER(b, c);             \
    ORDER(a, b)

/* Rows, columns, and then what those leave open. */
VX_INLINE void sort_nine(keys *v) {
    UNROLLED for (int n = 0; n < 9; n += 3) {
        ORDER_THREE(n, n + 1, n + 2);
    }
    UNROLLED for (int n = 0; n < 3; n++) {
        ORDER_THREE(n, n + 3, n + 6);
    }
    ORDER(1, 3);
    ORDER(5, 7);
    ORDER(2, 6);
    ORDER(4, 6);
    ORDER(2, 4);
    ORDER(2, 3);
    ORDER(5, 6);
}

/* Batcher's merge of two sorted nines, as far as ranks 4 to 13 need it. Only those can be the
 * median once a third nine joins. */
VX_INLINE void merge_middle(const keys *a, const keys *b, keys *middle) {
    keys v[18];
    UNROLLED for (int n = 0; n < 9; n++) {
        v[n] = a[n];
        v[9 + n] = b[n];
        ORDER(n, 9 + n);
    }
    ORDER(8, 9);
    ORDER(4, 8);
    UNROLLED for (int n = 5; n < 8; n++) ORDER(n, n + 5);
    ORDER(13, 9);
    ORDER(2, 4);
    ORDER(6, 8);
    ORDER(11, 13);
    ORDER(15, 9);
    ORDER(3, 5);
    ORDER(7, 10);
    ORDER(12, 14);
    UNROLLED for (int n = 3; n < 8; n += 2) {
        ORDER(n, n + 1);
        ORDER(n + 7, n + 8);
    }
    UNROLLED for (int n = 0; n < 10; n++) middle[n] = v[n + 4 + (n > 4)];
}

VX_INLINE keys median_with(const keys *middle, const keys *third) {
    keys median = middle[9];
    UNROLLED for (int n = 0; n < 9; n++) {
        const keys candidate = HIGHER(third[n], middle[8 - n]);
        median = LOWER(median, candidate);
    }
    return median;
}

#define SORT_PLANE(sorted, z)                                                      \
    do {                                                                           \
        const offset_t plane = HELD(args.first[2] + (z), 2) * SOURCE_STRIDE(2);    \
        UNROLLED for (int n = 0; n < 9; n++) sorted[n] = KEY_AT(plane, places[n]); \
        sort_nine(sorted);                                                         \
    } while (0)

/* Going along z, a sorted plane serves three medians, and a merge two. */
kernel void filter_small_median(PASS_PARAMETERS) {
    const int y = get_global_id(1), start = get_global_id(2) * VX_MEDIAN_RUN;
    const int end = LOWER(start + VX_MEDIAN_RUN, args.size[2]);
    if (y >= args.size[1])
        return;
    EACH_X(LANES) {
        offset_t places[9];
        UNROLLED for (int n = 0; n < 9; n++) places[n] = SOURCE_AT(
            HELD(args.first[0] + x + n % 3 - 1, 0), HELD(args.first[1] + y + n / 3 - 1, 1), 0);
        keys before[9], own[9], after[9], middle[10];
        if (!args.radius[2]) {
            for (int z = start; z < end; z++) {
                SORT_PLANE(own, z);
                WRITE_MEDIAN(x, y, z, own[4]);
            }
            continue;
        }
        SORT_PLANE(before, start - 1);
        SORT_PLANE(own, start);
        for (int z = start; z < end; z += 2) {
            SORT_PLANE(after, z + 1);
            merge_middle(own, after, middle);
            WRITE_MEDIAN(x, y, z, median_with(middle, before));
            UNROLLED for (int n = 0; n < 9; n++) before[n] = after[n];
            SORT_PLANE(own, z + 2);
            if (z + 1 < end)
                WRITE_MEDIAN(x, y, z + 1, median_with(middle, own));
        }
    }
}
