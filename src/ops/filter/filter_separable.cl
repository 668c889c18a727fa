/* A weighted sum, or the highest key, along lines. The radius is an argument, and no value outside
 * it is touched, so a NaN stays within its support. */

#if RANK
#define TAP(axis, k) 0
#define BEGIN(value, tap) (value)
#define COMBINE(sum, value, tap) HIGHER(sum, value)
#else
#define TAP(axis, k) table[args.table[axis] + (k)]
#define BEGIN(value, tap) ((value) * (tap))
#define COMBINE(sum, value, tap) VX_MADD(value, tap, sum)
#endif

#if VX_CPU

#define VECTORS 8
#define RING_PITCH (VX_CPU_TILE + 16)

/* Fills `to` up to a whole number of vectors. AT(k) points to the values for tap k, in order. */
#define COMBINE_LINES(to, axis, RESTART, AT, ADVANCE)                           \
    for (int x = 0; x < padded; x += VECTORS * LANES) {                         \
        lanes sums[VECTORS];                                                    \
        RESTART;                                                                \
        UNROLLED for (int v = 0; v < VECTORS; v++) sums[v] =                    \
            BEGIN(LOAD_LANES(private, AT(0) + x + v * LANES), TAP(axis, 0));    \
        for (int k = 1; k <= 2 * args.radius[axis]; k++) {                      \
            ADVANCE;                                                            \
            const work tap = TAP(axis, k);                                      \
            UNROLLED for (int v = 0; v < VECTORS; v++) {                        \
                const lanes value = LOAD_LANES(private, AT(k) + x + v * LANES); \
                sums[v] = COMBINE(sums[v], value, tap);                         \
            }                                                                   \
        }                                                                       \
        UNROLLED for (int v = 0; v < VECTORS; v++)                              \
            STORE_LANES(private, (to) + x + v * LANES, sums[v]);                \
    }

/* A work item does a square tile. Rows are filtered along the first axis into a ring, whose rows
 * are then combined. */
kernel void filter_planes(PASS_PARAMETERS) {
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
        const long row = SOURCE_AT(from + begin, HELD(args.first[1] + top + y + args.radius[1], 1),
                                   args.first[2] + z);
        WITH_SOURCE(for (long i = 0; i < end - begin; i++) loaded[begin + i] =
                        READ(row, COMPONENTS == 1 ? i : i * args.source_stride[0]))
        for (int i = 0; i < begin; i++)
            loaded[i] = loaded[begin];
        const work edge = loaded[end - 1];
        for (int i = end; i < count; i++)
            loaded[i] = edge;
#define IN_LINE(k) (line + (k))
        if (args.radius[0])
            COMBINE_LINES(newest, 0, , IN_LINE, )
        if (y < 0)
            continue;
#define IN_RING(k) ring[slot]
        COMBINE_LINES(line, 1, int slot = oldest, IN_RING, slot = slot + 1 < slots ? slot + 1 : 0)
        const long to = OUTPUT_AT(left, top + y, z);
        WITH_OUTPUT(for (long i = 0; i < width; i++)
                        WRITE(to, COMPONENTS == 1 ? i : i * args.output_stride[0], line[i]))
    }
}

#else

/* `run` neighbouring results from a window that slides through registers, so that a value is
 * loaded once for all of them. VALUE(i) counts from the first result's first tap. */
#define SLIDE(sums, run, axis, VALUE)                                                         \
    do {                                                                                      \
        work window[run + VX_TAP_CHUNK];                                                      \
        const int span = 2 * args.radius[axis];                                               \
        UNROLLED for (int n = 0; n < run + VX_TAP_CHUNK; n++) window[n] = VALUE(n);           \
        UNROLLED for (int n = 0; n < run; n++) sums[n] = BEGIN(window[n], TAP(axis, 0));      \
        for (int k = 0;;) {                                                                   \
            UNROLLED for (int t = 1; t < VX_TAP_CHUNK; t += 2) if (k + t < span) {            \
                const work tap = TAP(axis, k + t), next = TAP(axis, k + t + 1);               \
                UNROLLED for (int n = 0; n < run; n++) {                                      \
                    sums[n] = COMBINE(sums[n], window[n + t], tap);                           \
                    sums[n] = COMBINE(sums[n], window[n + t + 1], next);                      \
                }                                                                             \
            }                                                                                 \
            k += VX_TAP_CHUNK;                                                                \
            if (k >= span)                                                                    \
                break;                                                                        \
            UNROLLED for (int n = 0; n < run; n++) window[n] = window[n + VX_TAP_CHUNK];      \
            UNROLLED for (int n = run; n < run + VX_TAP_CHUNK; n++) window[n] = VALUE(k + n); \
        }                                                                                     \
    } while (0)

#define IN_COLUMN(i) READ(column, HELD(highest + (i), 1) * SOURCE_STRIDE(1))

/* Along the second axis alone. */
kernel void filter_columns(PASS_PARAMETERS) {
    const int x = get_global_id(0), top = get_global_id(1) * VX_COLUMN_RUN, z = get_global_id(2);
    if (x >= args.size[0] || top >= args.size[1])
        return;
    const offset_t column = SOURCE_AT(args.first[0] + x, 0, args.first[2] + z);
    const int highest = args.first[1] + top - args.radius[1], height = args.size[1] - top;
    work sums[VX_COLUMN_RUN];
    WITH_SOURCE(SLIDE(sums, VX_COLUMN_RUN, 1, IN_COLUMN))
    const offset_t to = OUTPUT_AT(x, top, z);
    WITH_OUTPUT(UNROLLED for (int n = 0; n < VX_COLUMN_RUN; n++) if (n < height)
                    WRITE(to, n * OUTPUT_STRIDE(1), sums[n]))
}

#define RUN VX_PLANE_RUN

/* A work group filters RUN rows down their columns into local memory, and there along the rows. */
kernel void filter_planes(PASS_PARAMETERS, local work *rows) {
    const int item = get_local_id(0), items = get_local_size(0), z = get_global_id(2);
    const int left = get_group_id(0) * args.tile, top = get_group_id(1) * RUN;
    const int width = LOWER(args.tile, args.size[0] - left), height = args.size[1] - top;
    const int from = args.first[0] + left - args.radius[0], count = width + 2 * args.radius[0];
    const int begin = HIGHER(-from, 0), end = LOWER(count, args.last[0] + 1 - from);
    const int highest = args.first[1] + top - args.radius[1];
    work sums[RUN];
    for (int x = begin + item; x < end; x += items) {
        const offset_t column = SOURCE_AT(from + x, 0, args.first[2] + z);
        WITH_SOURCE(SLIDE(sums, RUN, 1, IN_COLUMN))
        UNROLLED for (int n = 0; n < RUN; n++) rows[n * args.pitch + x] = sums[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int task = item; task < (begin + count - end) * RUN; task += items) {
        local work *row = rows + task % RUN * args.pitch;
        const int x = task / RUN;
        row[x < begin ? x : x - begin + end] = row[x < begin ? begin : end - 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    /* A result replaces its first tap, which no later round reads. */
    const int tasks = (width + RUN - 1) / RUN * RUN;
    for (int round = 0; round < tasks; round += items) {
        const int task = round + item;
        local work *part = rows + task % RUN * args.pitch + task / RUN * RUN;
#define IN_PART(i) part[i]
        if (task < tasks)
            SLIDE(sums, RUN, 0, IN_PART);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (task < tasks) {
            UNROLLED for (int n = 0; n < RUN; n++) part[n] = sums[n];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = item; x < width; x += items) {
        const offset_t to = OUTPUT_AT(left + x, top, z);
        WITH_OUTPUT(UNROLLED for (int n = 0; n < RUN; n++) if (n < height)
                        WRITE(to, n * OUTPUT_STRIDE(1), rows[n * args.pitch + x]))
    }
}

#endif
