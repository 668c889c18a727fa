/* The medians of 3 x 3 and 3 x 3 x 3, by sorting networks. */

/* A CPU reads vectors from a padded source, and a GPU the pixels themselves. */
#if VX_CPU
#define KEY_AT(source, plane, at) LOAD_LANES(global, (global const work *)source + (plane) + (at))
#define WRITE_MEDIAN WRITE_LANES
#else
#define KEY_AT(source, plane, at) key_of(((global const in_t *)source)[(plane) + (at)], true)
#define WRITE_MEDIAN(output, args, x, y, z, key) \
    (((global out_t *)output)[OUTPUT_AT(args, x, y, z)] = value_of(key, true))
#endif

/* Compare and swap. */
#define ORDER(v, a, b)                        \
    do {                                      \
        const simd lower = LOWER(v[a], v[b]); \
        v[b] = HIGHER(v[a], v[b]);            \
        v[a] = lower;                         \
    } while (0)

#define ORDER_THREE(v, a, b, c) \
    ORDER(v, a, b);             \
    ORDER(v, b, c);             \
    ORDER(v, a, b)

/* A sorting network: the rows of a 3 x 3 matrix, its columns, and seven more swaps. */
VX_INLINE void sort_nine(simd *v) {
    UNROLL for (int n = 0; n < 9; n += 3) {
        ORDER_THREE(v, n, n + 1, n + 2);
    }
    VX_EACH(n, 3) {
        ORDER_THREE(v, n, n + 3, n + 6);
    }
    ORDER(v, 1, 3);
    ORDER(v, 5, 7);
    ORDER(v, 2, 6);
    ORDER(v, 4, 6);
    ORDER(v, 2, 4);
    ORDER(v, 2, 3);
    ORDER(v, 5, 6);
}

/* Batcher's merge of two sorted nines, as far as ranks 4 to 13 need it. Only those can be the
 * median once a third nine joins. */
VX_INLINE void merge_middle(const simd *a, const simd *b, simd *middle) {
    simd v[18];
    VX_EACH(n, 9) {
        v[n] = a[n];
        v[9 + n] = b[n];
        ORDER(v, n, 9 + n);
    }
    ORDER(v, 8, 9);
    ORDER(v, 4, 8);
    UNROLL for (int n = 5; n < 8; n++) ORDER(v, n, n + 5);
    ORDER(v, 13, 9);
    ORDER(v, 2, 4);
    ORDER(v, 6, 8);
    ORDER(v, 11, 13);
    ORDER(v, 15, 9);
    ORDER(v, 3, 5);
    ORDER(v, 7, 10);
    ORDER(v, 12, 14);
    UNROLL for (int n = 3; n < 8; n += 2) {
        ORDER(v, n, n + 1);
        ORDER(v, n + 7, n + 8);
    }
    VX_EACH(n, 10) middle[n] = v[n + 4 + (n > 4)];
}

VX_INLINE simd median_with(const simd *middle, const simd *third) {
    simd median = middle[9];
    VX_EACH(n, 9) {
        const simd candidate = HIGHER(third[n], middle[8 - n]);
        median = LOWER(median, candidate);
    }
    return median;
}

#define SORT_PLANE(sorted, source, args, places, z)                                          \
    do {                                                                                     \
        const offset_t plane = CLAMP(args, args.first[2] + (z), 2) * SOURCE_STRIDE(args, 2); \
        VX_EACH(n, 9) sorted[n] = KEY_AT(source, plane, places[n]);                          \
        sort_nine(sorted);                                                                   \
    } while (0)

/* Going along z, a sorted plane serves three medians, and a merge two. */
kernel void filter_small_median(global const void *restrict source, global void *restrict output,
                                const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), start = get_global_id(2) * RUN;
    const int end = LOWER(start + RUN, args.size[2]);
    if (y >= args.size[1])
        return;
    EACH_X(x, args, LANES) {
        offset_t places[9];
        VX_EACH(n, 9)
        places[n] = SOURCE_AT(args, CLAMP(args, args.first[0] + x + n % 3 - 1, 0),
                              CLAMP(args, args.first[1] + y + n / 3 - 1, 1), 0);
        simd before[9], own[9], after[9], middle[10];
        if (!args.radius[2]) {
            for (int z = start; z < end; z++) {
                SORT_PLANE(own, source, args, places, z);
                WRITE_MEDIAN(output, args, x, y, z, own[4]);
            }
            continue;
        }
        SORT_PLANE(before, source, args, places, start - 1);
        SORT_PLANE(own, source, args, places, start);
        for (int z = start; z < end; z += 2) {
            SORT_PLANE(after, source, args, places, z + 1);
            merge_middle(own, after, middle);
            WRITE_MEDIAN(output, args, x, y, z, median_with(middle, before));
            VX_EACH(n, 9) before[n] = after[n];
            SORT_PLANE(own, source, args, places, z + 2);
            if (z + 1 < end)
                WRITE_MEDIAN(output, args, x, y, z + 1, median_with(middle, own));
        }
    }
}
