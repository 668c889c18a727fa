/* A GPU's Gaussian of up to REACH taps to each side, over one, two or three AXES. A work item
 * marches along one axis with the unfinished sums in registers (a FIR filter in transposed form),
 * so a value is loaded once and a tap is one fma. Each step prefetches the next one's values into
 * registers.
 *
 * Taps beyond the radius are 0. They would turn an infinity or a NaN outside the support into NaN,
 * so values that are not finite take a slow path, which gives the same bits. */

#define SPAN (2 * REACH)
#define DISTANCE(k) ((k) < REACH ? REACH - (k) : (k)-REACH)
#define TAP(taps, k) taps[DISTANCE(k)]

#if FROM_PIXELS
typedef in_t source_t;
#define VALUE_OF to_real
#else
typedef float source_t;
#define VALUE_OF
#endif

#if TO_PIXELS
typedef out_t output_t;
#define RESULT_OF from_real
#else
typedef float output_t;
#define RESULT_OF
#endif

/* Unsigned, or the compiler splits sums of offsets into many pointers, each in two registers. */
typedef VX_JOIN(u, OFFSET_T) place_t;

#define CLAMPED_OFFSET(args, index, axis)                                \
    ((place_t)min(max(args.first[axis] + (index), 0), args.last[axis]) * \
     (place_t)args.source_stride[axis])
#define OUTPUT_OFFSET(args, index, axis) ((place_t)(index) * (place_t)args.output_stride[axis])

/* One step of the march: adds `value` to the sums within `radius` of it, shifts them by one, and
 * replaces `value` by the sum that it completes. */
#define TERM(term, k, radius) (DISTANCE(k) <= radius ? term : 0)
#define PUSH(taps, radius, sums, value)                                          \
    do {                                                                         \
        const float term = value;                                                \
        const int within = radius;                                               \
        value = fma(TERM(term, 0, within), TAP(taps, 0), sums[0]);               \
        VX_EACH(k, SPAN - 1)                                                     \
        sums[k] = fma(TERM(term, k + 1, within), TAP(taps, k + 1), sums[k + 1]); \
        sums[SPAN - 1] = TERM(term, SPAN, within) * TAP(taps, SPAN);             \
    } while (0)

/* Pushes each values[n] into `sums`, which may depend on `n`. On the slow path, only a value that
 * is not finite gets the true radius: were it loop-invariant, the compiler would hoist its
 * comparisons and keep them in registers. */
#define PUSH_ALL(taps, radius, values, count, n, sums)                                             \
    do {                                                                                           \
        float total = 0;                                                                           \
        VX_EACH(n, count) total += values[n];                                                      \
        if (IN_FLOAT && NOT_FINITE(total)) {                                                       \
            VX_EACH(n, count) PUSH(taps, NOT_FINITE(values[n]) ? radius : REACH, sums, values[n]); \
        } else {                                                                                   \
            VX_EACH(n, count) PUSH(taps, REACH, sums, values[n]);                                  \
        }                                                                                          \
    } while (0)

/* Convolution across the march: adds value `at` of a line to each of `count` neighbouring sums
 * whose window holds it. All of the tests are constants after unrolling. */
#define ACCUMULATE(taps, sums, count, at, value)              \
    VX_EACH(s, count) {                                       \
        if ((at) == s)                                        \
            sums[s] = (value)*TAP(taps, 0);                   \
        else if ((at) > s && (at) <= s + SPAN)                \
            sums[s] = fma(value, TAP(taps, (at)-s), sums[s]); \
    }

/* The slow path after ACCUMULATE: convolves the line again, with only the taps within the radius.
 * The windows of the first sum and the last cover the line, so those two reveal any NaN or
 * infinity. */
#define REDO_NEAR_NAN(taps, radius, sums, count, line, stride)                                    \
    if (IN_FLOAT && NOT_FINITE(sums[0] + sums[count - 1])) {                                      \
        VX_EACH(s, count) sums[s] = 0;                                                            \
        ROLLED for (int k = REACH - radius; k <= REACH + radius; k++) VX_EACH(s, count) sums[s] = \
            fma((line)[(s + k) * (stride)], TAP(taps, k), sums[s]);                               \
    }

#define ROW_RUN 8

/* Rows in local memory are an odd number of float4 long, which avoids bank conflicts. */
#define QUADS(values) ((values) / 4 | 1)
#define FLOATS(quads) ((local float *)(quads))

/* Convolves so many `rows` along x, in local memory. Each work item does ROW_RUN values of one. */
#define FILTER_ROWS(taps, radius, loaded, filtered, rows, item)                   \
    do {                                                                          \
        const int row = item % (rows), first = item / (rows) * (ROW_RUN / 4);     \
        float run[ROW_RUN];                                                       \
        VX_EACH(q, (ROW_RUN + SPAN) / 4) {                                        \
            const float4 quad = loaded[row][first + q];                           \
            const float each[4] = {quad.x, quad.y, quad.z, quad.w};               \
            VX_EACH(n, 4) ACCUMULATE(taps, run, ROW_RUN, 4 * q + n, each[n])      \
        }                                                                         \
        REDO_NEAR_NAN(taps, radius, run, ROW_RUN, FLOATS(loaded[row] + first), 1) \
        filtered[row][first] = (float4)(run[0], run[1], run[2], run[3]);          \
        filtered[row][first + 1] = (float4)(run[4], run[5], run[6], run[7]);      \
    } while (0)

/* Stores the first `wanted` of `count` values down a column. */
#define WRITE_COLUMN(output, args, at, values, count, wanted)                                \
    do {                                                                                     \
        const place_t to = at;                                                               \
        if ((wanted) >= (count)) {                                                           \
            VX_EACH(n, count) output[to + OUTPUT_OFFSET(args, n, 1)] = RESULT_OF(values[n]); \
        } else {                                                                             \
            VX_EACH(n, count) {                                                              \
                if (n < (wanted))                                                            \
                    output[to + OUTPUT_OFFSET(args, n, 1)] = RESULT_OF(values[n]);           \
            }                                                                                \
        }                                                                                    \
    } while (0)

#if AXES < 3

#define ITEMS VX_MARCH_WIDTH
#define BATCH ROW_RUN
#define PREFETCH_COLUMN(next, source, args, column, y) \
    VX_EACH(n, BATCH) next[n] = source[column + CLAMPED_OFFSET(args, (y) + n, 1)]

#endif

#if AXES == 1

kernel VX_GROUP_OF(ITEMS) void filter_march(global const source_t *restrict source,
                                            global output_t *restrict output,
                                            const vx_filter_args args, const vx_march_args march) {
    const int x = get_global_id(0), top = get_group_id(1) * march.run, z = get_group_id(2);
    const int height = min(march.run, args.size[1] - top);
    const place_t column =
        (place_t)args.source_offset + CLAMPED_OFFSET(args, x, 0) + CLAMPED_OFFSET(args, z, 2);
    float sums[SPAN] = {0}, values[BATCH];
    source_t next[BATCH];
    PREFETCH_COLUMN(next, source, args, column, top - REACH);
    ROLLED for (int y = -SPAN; y < height; y += BATCH) {
        VX_EACH(n, BATCH) values[n] = VALUE_OF(next[n]);
        PREFETCH_COLUMN(next, source, args, column, top + y + REACH + BATCH);
        PUSH_ALL(march.taps[1], args.radius[1], values, BATCH, n, sums);
        if (y >= 0 && x < args.size[0])
            WRITE_COLUMN(output, args, OUTPUT_AT(args, x, top + y, z), values, BATCH, height - y);
    }
}

#elif AXES == 2

/* The halo of a batch's rows is SPAN x BATCH values, which the work items share out. */
#define HALO_STEP (ITEMS / BATCH)
#define HALO_LOADS (SPAN / HALO_STEP)
#define HALO_X(item, n) (ITEMS + (n)*HALO_STEP + item % HALO_STEP)
#define PREFETCH_HALO(halo, source, args, slice, left, item, y)                             \
    VX_EACH(n, HALO_LOADS)                                                                  \
    halo[n] = source[slice + CLAMPED_OFFSET(args, left - REACH + (int)HALO_X(item, n), 0) + \
                     CLAMPED_OFFSET(args, y, 1)]

/* Filters a batch of rows in local memory, and marches down their columns. */
kernel VX_GROUP_OF(ITEMS) void filter_march(global const source_t *restrict source,
                                            global output_t *restrict output,
                                            const vx_filter_args args, const vx_march_args march) {
    local float4 loaded[BATCH][QUADS(ITEMS + SPAN)], filtered[BATCH][QUADS(ITEMS)];
    const uint item = get_local_id(0);
    const int left = get_group_id(0) * ITEMS, x = left + item, halo_row = item / HALO_STEP;
    const int top = get_group_id(1) * march.run, z = get_group_id(2);
    const int height = min(march.run, args.size[1] - top);
    const place_t slice = (place_t)args.source_offset + CLAMPED_OFFSET(args, z, 2);
    const place_t column = slice + CLAMPED_OFFSET(args, x - REACH, 0);
    float sums[SPAN] = {0}, values[BATCH];
    source_t next[BATCH], halo[HALO_LOADS];
    PREFETCH_COLUMN(next, source, args, column, top - REACH);
    PREFETCH_HALO(halo, source, args, slice, left, item, top - REACH + halo_row);
    ROLLED for (int y = -SPAN; y < height; y += BATCH) {
        VX_EACH(n, BATCH) FLOATS(loaded[n])[item] = VALUE_OF(next[n]);
        VX_EACH(n, HALO_LOADS) FLOATS(loaded[halo_row])[HALO_X(item, n)] = VALUE_OF(halo[n]);
        barrier(CLK_LOCAL_MEM_FENCE);
        PREFETCH_COLUMN(next, source, args, column, top + y + REACH + BATCH);
        PREFETCH_HALO(halo, source, args, slice, left, item, top + y + REACH + BATCH + halo_row);
        FILTER_ROWS(march.taps[0], args.radius[0], loaded, filtered, BATCH, item);
        barrier(CLK_LOCAL_MEM_FENCE);
        VX_EACH(n, BATCH) values[n] = FLOATS(filtered[n])[item];
        PUSH_ALL(march.taps[1], args.radius[1], values, BATCH, n, sums);
        if (y >= 0 && x < args.size[0])
            WRITE_COLUMN(output, args, OUTPUT_AT(args, x, top + y, z), values, BATCH, height - y);
    }
}

#else

#define WIDTH VX_BLOCK_WIDTH
#define HEIGHT VX_BLOCK_HEIGHT
#define ITEMS VX_BLOCK_ITEMS
#define COLUMNS (WIDTH * HEIGHT / ITEMS)

/* The group loads a tile and its halo in squares of this side. */
#define SQUARE 16
#define EACH_SQUARE(i, j) VX_EACH(j, (HEIGHT + SPAN) / SQUARE) VX_EACH(i, (WIDTH + SPAN) / SQUARE)
#define PREFETCH_TILE(next, source, args, x, y, z)                        \
    EACH_SQUARE(i, j)                                                     \
    next[j][i] =                                                          \
        source[(place_t)args.source_offset + CLAMPED_OFFSET(args, z, 2) + \
               CLAMPED_OFFSET(args, y + j * SQUARE, 1) + CLAMPED_OFFSET(args, x + i * SQUARE, 0)]

/* 2.5D blocking, in one pass: filters a tile of each slice in local memory, and marches along z. */
kernel VX_GROUP_OF(ITEMS) void filter_march(global const source_t *restrict source,
                                            global output_t *restrict output,
                                            const vx_filter_args args, const vx_march_args march) {
    local float4 loaded[HEIGHT + SPAN][QUADS(WIDTH + SPAN)], filtered[HEIGHT + SPAN][QUADS(WIDTH)];
    const uint item = get_local_id(0);
    const int left = get_group_id(0) * WIDTH, top = get_group_id(1) * HEIGHT;
    const int front = get_group_id(2) * march.run, depth = min(march.run, args.size[2] - front);
    const int x = item % WIDTH, y = item / WIDTH * COLUMNS;
    const int columns = left + x < args.size[0] ? args.size[1] - top - y : 0;
    const place_t corner = OUTPUT_AT(args, left + x, top + y, front);
    /* The two rows that a warp stores lie four apart, which avoids bank conflicts. */
    const int load_x = item % SQUARE,
              load_y = item / SQUARE % 2 * 4 + item / 32 % 4 + item / 128 * 8;
    float sums[COLUMNS][SPAN] = {{0}}, values[COLUMNS];
    source_t next[(HEIGHT + SPAN) / SQUARE][(WIDTH + SPAN) / SQUARE];
    PREFETCH_TILE(next, source, args, left - REACH + load_x, top - REACH + load_y, front - REACH);
    ROLLED for (int z = -SPAN; z < depth; z++) {
        EACH_SQUARE(i, j)
        FLOATS(loaded[load_y + j * SQUARE])[load_x + i * SQUARE] = VALUE_OF(next[j][i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        PREFETCH_TILE(next, source, args, left - REACH + load_x, top - REACH + load_y,
                      front + z + REACH + 1);
        FILTER_ROWS(march.taps[0], args.radius[0], loaded, filtered, HEIGHT + SPAN, item);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float *column = FLOATS(filtered[y]) + x;
        VX_EACH(k, COLUMNS + SPAN)
        ACCUMULATE(march.taps[1], values, COLUMNS, k, column[k * 4 * QUADS(WIDTH)])
        REDO_NEAR_NAN(march.taps[1], args.radius[1], values, COLUMNS, column, 4 * QUADS(WIDTH))
        PUSH_ALL(march.taps[2], args.radius[2], values, COLUMNS, n, sums[n]);
        if (z >= 0)
            WRITE_COLUMN(output, args, corner + OUTPUT_OFFSET(args, z, 2), values, COLUMNS,
                         columns);
    }
}

#endif
