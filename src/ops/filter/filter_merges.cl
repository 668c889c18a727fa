/* The medians of 5 x 5 in one, three or five planes, by Batcher's odd-even merge networks. Those
 * are written for powers of two. The compiler unrolls them, and drops each comparison with the
 * padding and each whose result is not used. */
#define SIDE 5
#define PLANE (SIDE * SIDE)
#define PADDED 32

/* Merges each two sorted runs of 2^level among `count` keys. */
#define MERGE_RUNS(v, count, level)                                               \
    UNROLL for (int stage = level; stage >= 0; stage--) VX_EACH(n, (count) / 2) { \
        const int apart = 1 << stage, place = n + (n & -apart);                   \
        const int a = stage == level ? place : place + apart, b = a + apart;      \
        if (a >> (level + 1) == b >> (level + 1)) {                               \
            const simd lower = LOWER(v[a], v[b]);                                 \
            v[b] = HIGHER(v[a], v[b]);                                            \
            v[a] = lower;                                                         \
        }                                                                         \
    }

VX_INLINE void sort_plane(global const work *corner, offset_t down, simd v[PADDED]) {
    VX_EACH(n, PADDED)
    v[n] = n < PLANE ? LOAD_SIMD(corner + n / SIDE * down + n % SIDE) : HIGHEST_KEY;
    MERGE_RUNS(v, PADDED, 0)
    MERGE_RUNS(v, PADDED, 1)
    MERGE_RUNS(v, PADDED, 2)
    MERGE_RUNS(v, PADDED, 3)
    MERGE_RUNS(v, PADDED, 4)
}

/* Of two sorted lists of so many planes, into `v`. */
#define MERGE(v, first, second, planes)                                        \
    VX_EACH(n, planes *PADDED) {                                               \
        v[n] = n < planes * PLANE ? first[n] : HIGHEST_KEY;                    \
        v[planes * PADDED + n] = n < planes * PLANE ? second[n] : HIGHEST_KEY; \
    }                                                                          \
    MERGE_RUNS(v, 2 * planes * PADDED, (4 + planes))

/* `middle` has the PLANE + 1 keys of the other planes that can still be the median. */
VX_INLINE simd median_with(const simd *middle, const simd *plane) {
    simd median = middle[PLANE];
    VX_EACH(n, PLANE) {
        const simd candidate = HIGHER(plane[n], middle[PLANE - 1 - n]);
        median = LOWER(median, candidate);
    }
    return median;
}

/* Going along z, each plane is sorted once, and each second one is merged with the one before. Two
 * medians share all their planes but one, and so the middle of those. */
kernel void filter_wide_median(global const void *restrict source, global void *restrict output,
                               const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), start = get_global_id(2) * RUN;
    const int end = LOWER(start + RUN, args.size[2]), reach = args.radius[2];
    if (y >= args.size[1])
        return;
    EACH_X(x, args, LANES) {
        /* `held` is in turn an odd plane, and the `middle` of median_with(). The last two even
         * planes are kept. */
        simd held[PLANE + 1], older[PLANE], newer[PLANE], last_pair[2 * PLANE];
        VX_EACH(n, PLANE) held[n] = older[n] = newer[n] = last_pair[n] = last_pair[PLANE + n] = 0;
        held[PLANE] = 0;
        /* The newest plane completes the window of `z`. */
        ROLLED for (int z = start - 2 * reach; z < end; z++) {
            simd plane[PADDED], median;
            sort_plane((global const work *)source + SOURCE_AT(args, args.first[0] + x - SIDE / 2,
                                                               args.first[1] + y - SIDE / 2,
                                                               args.first[2] + z + reach),
                       SOURCE_STRIDE(args, 1), plane);
            if (reach == 0) {
                median = plane[PLANE / 2];
            } else if (z & 1) {
                median = median_with(held, plane);
                VX_EACH(n, PLANE) held[n] = plane[n];
            } else {
                simd pair[2 * PADDED], four[4 * PADDED];
                MERGE(pair, held, plane, 1)
                if (reach == 1 || z < start) {
                    VX_EACH(n, PLANE + 1) held[n] = pair[PLANE / 2 + n];
                    median = median_with(held, newer);
                } else {
                    MERGE(four, last_pair, pair, 2)
                    VX_EACH(n, PLANE + 1) held[n] = four[3 * PLANE / 2 + n];
                    median = median_with(held, older);
                }
                VX_EACH(n, 2 * PLANE) last_pair[n] = pair[n];
                VX_EACH(n, PLANE) {
                    older[n] = newer[n];
                    newer[n] = plane[n];
                }
            }
            if (z >= start)
                WRITE_SIMD(output, args, x, y, z, median);
        }
    }
}
