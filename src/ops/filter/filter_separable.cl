/* A weighted sum, or the highest key, along lines. The radius is an argument, and no value outside
 * it is touched, so a NaN stays within its support. */

#if RANK
#define TAP(table, args, axis, k) 0
#define BEGIN(value, tap) (value)
#define COMBINE(sum, value, tap) HIGHER(sum, value)
#else
#define TAP(table, args, axis, k) table[args.table[axis] + (k)]
#define BEGIN(value, tap) ((value) * (tap))
#define COMBINE(sum, value, tap) VX_MADD(value, tap, sum)
#endif

#if VX_CPU

#define VECTORS 8
#define RING_PITCH (VX_CPU_TILE + 16)

/* Writes VECTORS vectors to `to`. `at` points to the values for tap `k`, and the statement
 * `advance` runs between taps. */
#define COMBINE_LINES(to, table, args, axis, k, at, advance)                             \
    do {                                                                                 \
        lanes sums[VECTORS];                                                             \
        int k = 0;                                                                       \
        VX_EACH(v, VECTORS)                                                              \
        sums[v] = BEGIN(LOAD_LANES(private, at + v * LANES), TAP(table, args, axis, 0)); \
        for (k = 1; k <= 2 * args.radius[axis]; k++) {                                   \
            advance;                                                                     \
            const work tap = TAP(table, args, axis, k);                                  \
            VX_EACH(v, VECTORS) {                                                        \
                const lanes value = LOAD_LANES(private, at + v * LANES);                 \
                sums[v] = COMBINE(sums[v], value, tap);                                  \
            }                                                                            \
        }                                                                                \
        VX_EACH(v, VECTORS) STORE_LANES(private, to + v * LANES, sums[v]);               \
    } while (0)

/* A work item does a square tile. Rows are filtered along the first axis into a ring buffer, whose
 * rows are then combined. */
kernel void filter_planes(global const void *restrict source, global void *restrict output,
                          const vx_filter_args args, constant TABLE_T *table) {
    const int left = get_global_id(0) * VX_CPU_TILE, top = get_global_id(1) * VX_CPU_TILE;
    const int width = LOWER(VX_CPU_TILE, args.size[0] - left), z = get_global_id(2);
    const int height = LOWER(VX_CPU_TILE, args.size[1] - top), slots = 2 * args.radius[1] + 1;
    const int padded = (width + VECTORS * LANES - 1) / (VECTORS * LANES) * (VECTORS * LANES);
    const int from = args.first[0] + left - args.radius[0], count = padded + 2 * args.radius[0];
    const int begin = HIGHER(-from, 0), end = LOWER(count, args.last[0] + 1 - from);
    work ring[2 * VX_WIDEST_TAPS + 1][RING_PITCH] __attribute__((aligned(64)));
    work line[VX_CPU_TILE + 2 * VX_WIDEST_TAPS] __attribute__((aligned(64)));
    for (int y = 1 - slots, oldest = 0; y < height; y++) {
        work *newest = ring[oldest], *loaded = args.radius[0] ? line : newest;
        oldest = oldest + 1 < slots ? oldest + 1 : 0;
        const long row =
            SOURCE_AT(args, from + begin, CLAMP(args, args.first[1] + top + y + args.radius[1], 1),
                      args.first[2] + z);
        BY_SOURCE_TYPE(
            args, pixels,
            for (long i = 0; i < end - begin; i++) loaded[begin + i] =
                READ(source, args, pixels, row, COMPONENTS == 1 ? i : i * args.source_stride[0]))
        /* Clamps to the edge. */
        for (int i = 0; i < begin; i++)
            loaded[i] = loaded[begin];
        const work edge = loaded[end - 1];
        for (int i = end; i < count; i++)
            loaded[i] = edge;
        if (args.radius[0])
            for (int x = 0; x < padded; x += VECTORS * LANES)
                COMBINE_LINES(newest + x, table, args, 0, k, line + k + x, );
        if (y < 0)
            continue;
        for (int x = 0; x < padded; x += VECTORS * LANES) {
            int slot = oldest;
            COMBINE_LINES(line + x, table, args, 1, k, ring[slot] + x,
                          slot = slot + 1 < slots ? slot + 1 : 0);
        }
        const long to = OUTPUT_AT(args, left, top + y, z);
        BY_OUTPUT_TYPE(args, pixels,
                       for (long i = 0; i < width; i++)
                           WRITE(output, args, pixels, to,
                                 COMPONENTS == 1 ? i : i * args.output_stride[0], line[i]))
    }
}

#else

/* `run` neighbouring results from a sliding window in registers, so that a value is loaded once
 * for all of them. `value` is an expression in `i`, counted from the first result's first tap. */
#define SLIDE(sums, run, table, args, axis, i, value)                            \
    do {                                                                         \
        work window[run + VX_TAP_CHUNK];                                         \
        const int span = 2 * args.radius[axis];                                  \
        VX_EACH(n, run + VX_TAP_CHUNK) VX_EVALUATE(window[n], value, i, n);      \
        VX_EACH(n, run) sums[n] = BEGIN(window[n], TAP(table, args, axis, 0));   \
        for (int k = 0;;) {                                                      \
            UNROLL for (int t = 1; t < VX_TAP_CHUNK; t += 2) if (k + t < span) { \
                const work tap = TAP(table, args, axis, k + t),                  \
                           next = TAP(table, args, axis, k + t + 1);             \
                VX_EACH(n, run) {                                                \
                    sums[n] = COMBINE(sums[n], window[n + t], tap);              \
                    sums[n] = COMBINE(sums[n], window[n + t + 1], next);         \
                }                                                                \
            }                                                                    \
            k += VX_TAP_CHUNK;                                                   \
            if (k >= span)                                                       \
                break;                                                           \
            VX_EACH(n, run) window[n] = window[n + VX_TAP_CHUNK];                \
            UNROLL for (int n = run; n < run + VX_TAP_CHUNK; n++)                \
                VX_EVALUATE(window[n], value, i, k + n);                         \
        }                                                                        \
    } while (0)

#define IN_COLUMN(source, args, pixels, column, y) \
    READ(source, args, pixels, column, CLAMP(args, y, 1) * SOURCE_STRIDE(args, 1))

/* Along the second axis alone. */
kernel void filter_columns(global const void *restrict source, global void *restrict output,
                           const vx_filter_args args, constant TABLE_T *table) {
    const int x = get_global_id(0), top = get_global_id(1) * VX_COLUMN_RUN, z = get_global_id(2);
    if (x >= args.size[0] || top >= args.size[1])
        return;
    const offset_t column = SOURCE_AT(args, args.first[0] + x, 0, args.first[2] + z);
    const int highest = args.first[1] + top - args.radius[1], height = args.size[1] - top;
    work sums[VX_COLUMN_RUN];
    BY_SOURCE_TYPE(args, pixels,
                   SLIDE(sums, VX_COLUMN_RUN, table, args, 1, i,
                         IN_COLUMN(source, args, pixels, column, highest + i)))
    const offset_t to = OUTPUT_AT(args, x, top, z);
    BY_OUTPUT_TYPE(args, pixels,
                   VX_EACH(n, VX_COLUMN_RUN) if (n < height)
                       WRITE(output, args, pixels, to, n * OUTPUT_STRIDE(args, 1), sums[n]))
}

#define RUN VX_PLANE_RUN

/* A work group filters RUN rows down their columns into local memory, and there along the rows. */
kernel void filter_planes(global const void *restrict source, global void *restrict output,
                          const vx_filter_args args, constant TABLE_T *table, local work *rows) {
    const int item = get_local_id(0), items = get_local_size(0), z = get_global_id(2);
    const int left = get_group_id(0) * args.tile, top = get_group_id(1) * RUN;
    const int width = LOWER(args.tile, args.size[0] - left), height = args.size[1] - top;
    const int from = args.first[0] + left - args.radius[0], count = width + 2 * args.radius[0];
    const int begin = HIGHER(-from, 0), end = LOWER(count, args.last[0] + 1 - from);
    const int highest = args.first[1] + top - args.radius[1];
    work sums[RUN];
    for (int x = begin + item; x < end; x += items) {
        const offset_t column = SOURCE_AT(args, from + x, 0, args.first[2] + z);
        BY_SOURCE_TYPE(args, pixels,
                       SLIDE(sums, RUN, table, args, 1, i,
                             IN_COLUMN(source, args, pixels, column, highest + i)))
        VX_EACH(n, RUN) rows[n * args.pitch + x] = sums[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    /* Clamps to the edge: fills the halo that lies outside the image. */
    for (int task = item; task < (begin + count - end) * RUN; task += items) {
        local work *row = rows + task % RUN * args.pitch;
        const int x = task / RUN;
        row[x < begin ? x : x - begin + end] = row[x < begin ? begin : end - 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    /* In place: a result replaces its first tap, which no later round reads. */
    const int tasks = (width + RUN - 1) / RUN * RUN;
    for (int round = 0; round < tasks; round += items) {
        const int task = round + item;
        local work *segment = rows + task % RUN * args.pitch + task / RUN * RUN;
        if (task < tasks)
            SLIDE(sums, RUN, table, args, 0, i, segment[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (task < tasks) {
            VX_EACH(n, RUN) segment[n] = sums[n];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = item; x < width; x += items) {
        const offset_t to = OUTPUT_AT(args, left + x, top, z);
        BY_OUTPUT_TYPE(args, pixels,
                       VX_EACH(n, RUN) if (n < height)
                           WRITE(output, args, pixels, to, n * OUTPUT_STRIDE(args, 1),
                                 rows[n * args.pitch + x]))
    }
}

#endif
