/* A GPU's Gaussian of up to REACH taps to each side. A work item marches along one axis with the
 * unfinished sums in registers, so a value is loaded once and a tap is one instruction.
 *
 * Taps beyond the radius are 0. They would turn an infinity or a NaN outside the support into NaN,
 * so values that are not finite take a careful path, which gives the same bits. */

#define SPAN (2 * REACH)
#define EACH(n, count) UNROLLED for (int n = 0; n < (count); n++)
#define DISTANCE(k) ((k) < REACH ? REACH - (k) : (k)-REACH)
#define TAP(axis, k) march.taps[axis][DISTANCE(k)]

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

#define MARCH_KERNEL(name)                                                      \
    kernel VX_GROUP_OF(ITEMS) void name(global const source_t *restrict source, \
                                        global output_t *restrict output,       \
                                        const vx_filter_args args, const vx_march_args march)

/* Unsigned, or the compiler splits sums of offsets into many pointers, each in two registers. */
typedef VX_JOIN(u, OFFSET_T) place_t;

#define HELD_OFFSET(index, axis)                                         \
    ((place_t)min(max(args.first[axis] + (index), 0), args.last[axis]) * \
     (place_t)args.source_stride[axis])
#define OUTPUT_OFFSET(index, axis) ((place_t)(index) * (place_t)args.output_stride[axis])

/* Adds `value` to the sums that it belongs to, and replaces it by the one that it completes. */
#define TERM(k) (DISTANCE(k) <= radius ? term : 0)
#define PUSH(axis, reach, sums, value)                                               \
    do {                                                                             \
        const float term = value;                                                    \
        const int radius = reach;                                                    \
        value = fma(TERM(0), TAP(axis, 0), sums[0]);                                 \
        EACH(k, SPAN - 1) sums[k] = fma(TERM(k + 1), TAP(axis, k + 1), sums[k + 1]); \
        sums[SPAN - 1] = TERM(SPAN) * TAP(axis, SPAN);                               \
    } while (0)

/* The careful path's radius depends on the value, or its comparisons would be kept in registers. */
#define PUSH_ALL(axis, values, count, SUMS)                                                \
    do {                                                                                   \
        float total = 0;                                                                   \
        EACH(n, count) total += values[n];                                                 \
        if (IN_FLOAT && NOT_FINITE(total))                                                 \
            EACH(n, count)                                                                 \
        PUSH(axis, NOT_FINITE(values[n]) ? args.radius[axis] : REACH, SUMS(n), values[n]); \
        else EACH(n, count) PUSH(axis, REACH, SUMS(n), values[n]);                         \
    } while (0)

/* Adds value `at` of a line to those of `count` neighbouring sums that it belongs to. */
#define GATHER(axis, sums, count, at, value)                  \
    EACH(s, count) {                                          \
        if ((at) == s)                                        \
            sums[s] = (value)*TAP(axis, 0);                   \
        else if ((at) > s && (at) <= s + SPAN)                \
            sums[s] = fma(value, TAP(axis, (at)-s), sums[s]); \
    }

/* Between them, the first sum and the last hold all of the line's values. */
#define MEND(axis, sums, count, line, stride)                                                \
    if (IN_FLOAT && NOT_FINITE(sums[0] + sums[count - 1])) {                                 \
        EACH(s, count) sums[s] = 0;                                                          \
        ROLLED for (int k = REACH - args.radius[axis]; k <= REACH + args.radius[axis]; k++)  \
            EACH(s, count) sums[s] = fma((line)[(s + k) * (stride)], TAP(axis, k), sums[s]); \
    }

#define ROW_RUN 8

/* Rows in local memory are an odd number of quads long, so that neighbours use other banks. */
#define QUADS(values) ((values) / 4 | 1)
#define FLOATS(quads) ((local float *)(quads))

/* ROW_RUN values of a row, from `loaded` to `filtered`. Each work item takes one such task. */
#define FILTER_ROWS(rows)                                                     \
    do {                                                                      \
        const int row = item % (rows), first = item / (rows) * (ROW_RUN / 4); \
        float run[ROW_RUN];                                                   \
        EACH(q, (ROW_RUN + SPAN) / 4) {                                       \
            const float4 quad = loaded[row][first + q];                       \
            const float each[4] = {quad.x, quad.y, quad.z, quad.w};           \
            EACH(n, 4) GATHER(0, run, ROW_RUN, 4 * q + n, each[n])            \
        }                                                                     \
        MEND(0, run, ROW_RUN, FLOATS(loaded[row] + first), 1)                 \
        filtered[row][first] = (float4)(run[0], run[1], run[2], run[3]);      \
        filtered[row][first + 1] = (float4)(run[4], run[5], run[6], run[7]);  \
    } while (0)

/* Stores the first `wanted` of `count` values down a column. */
#define WRITE_COLUMN(at, count, wanted)                                             \
    do {                                                                            \
        const place_t to = at;                                                      \
        if ((wanted) >= (count))                                                    \
            EACH(n, count) output[to + OUTPUT_OFFSET(n, 1)] = RESULT_OF(values[n]); \
        else                                                                        \
            EACH(n, count)                                                          \
        if (n < (wanted))                                                           \
            output[to + OUTPUT_OFFSET(n, 1)] = RESULT_OF(values[n]);                \
    } while (0)

#if AXES < 3

#define ITEMS VX_MARCH_WIDTH
#define BATCH ROW_RUN
#define OWN_SUMS(n) sums

#endif

#if AXES == 1

MARCH_KERNEL(filter_march) {
    const int x = get_global_id(0), top = get_group_id(1) * march.run, z = get_group_id(2);
    const int height = min(march.run, args.size[1] - top);
    const place_t column = (place_t)args.source_offset + HELD_OFFSET(x, 0) + HELD_OFFSET(z, 2);
    float sums[SPAN] = {0}, values[BATCH];
    source_t next[BATCH];
#define FETCH(y) EACH(n, BATCH) next[n] = source[column + HELD_OFFSET((y) + n, 1)]
    FETCH(top - REACH);
    ROLLED for (int y = -SPAN; y < height; y += BATCH) {
        EACH(n, BATCH) values[n] = VALUE_OF(next[n]);
        FETCH(top + y + REACH + BATCH);
        PUSH_ALL(1, values, BATCH, OWN_SUMS);
        if (y >= 0 && x < args.size[0])
            WRITE_COLUMN(OUTPUT_AT(x, top + y, z), BATCH, height - y);
    }
}

#elif AXES == 2

/* The margins of a batch's rows are SPAN x BATCH values, which the work items share out. */
#define MARGIN_STEP (ITEMS / BATCH)
#define MARGIN_LOADS (SPAN / MARGIN_STEP)
#define MARGIN_X(n) (ITEMS + (n)*MARGIN_STEP + item % MARGIN_STEP)

/* Filters a batch of rows in local memory, and marches down their columns. */
MARCH_KERNEL(filter_march) {
    local float4 loaded[BATCH][QUADS(ITEMS + SPAN)], filtered[BATCH][QUADS(ITEMS)];
    const uint item = get_local_id(0);
    const int left = get_group_id(0) * ITEMS, x = left + item, margin_row = item / MARGIN_STEP;
    const int top = get_group_id(1) * march.run, z = get_group_id(2);
    const int height = min(march.run, args.size[1] - top);
    const place_t slice = (place_t)args.source_offset + HELD_OFFSET(z, 2);
    const place_t column = slice + HELD_OFFSET(x - REACH, 0);
    float sums[SPAN] = {0}, values[BATCH];
    source_t next[BATCH], margin[MARGIN_LOADS];
#define FETCH(y)                                                                 \
    EACH(n, BATCH) next[n] = source[column + HELD_OFFSET((y) + n, 1)];           \
    EACH(n, MARGIN_LOADS)                                                        \
    margin[n] = source[slice + HELD_OFFSET(left - REACH + (int)MARGIN_X(n), 0) + \
                       HELD_OFFSET((y) + margin_row, 1)]
    FETCH(top - REACH);
    ROLLED for (int y = -SPAN; y < height; y += BATCH) {
        EACH(n, BATCH) FLOATS(loaded[n])[item] = VALUE_OF(next[n]);
        EACH(n, MARGIN_LOADS) FLOATS(loaded[margin_row])[MARGIN_X(n)] = VALUE_OF(margin[n]);
        barrier(CLK_LOCAL_MEM_FENCE);
        FETCH(top + y + REACH + BATCH);
        FILTER_ROWS(BATCH);
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH(n, BATCH) values[n] = FLOATS(filtered[n])[item];
        PUSH_ALL(1, values, BATCH, OWN_SUMS);
        if (y >= 0 && x < args.size[0])
            WRITE_COLUMN(OUTPUT_AT(x, top + y, z), BATCH, height - y);
    }
}

#else

#define WIDTH VX_BLOCK_WIDTH
#define HEIGHT VX_BLOCK_HEIGHT
#define ITEMS VX_BLOCK_ITEMS
#define COLUMNS (WIDTH * HEIGHT / ITEMS)
#define COLUMN_SUMS(n) sums[n]

/* The group loads a tile and its margins in squares of this side. */
#define SQUARE 16
#define EACH_SQUARE(i, j) EACH(j, (HEIGHT + SPAN) / SQUARE) EACH(i, (WIDTH + SPAN) / SQUARE)

/* One trip through memory: filters a tile of each slice in local memory, and marches along z. */
MARCH_KERNEL(filter_march) {
    local float4 loaded[HEIGHT + SPAN][QUADS(WIDTH + SPAN)], filtered[HEIGHT + SPAN][QUADS(WIDTH)];
    const uint item = get_local_id(0);
    const int left = get_group_id(0) * WIDTH, top = get_group_id(1) * HEIGHT;
    const int front = get_group_id(2) * march.run, depth = min(march.run, args.size[2] - front);
    const int x = item % WIDTH, y = item / WIDTH * COLUMNS;
    const int columns = left + x < args.size[0] ? args.size[1] - top - y : 0;
    const place_t corner = OUTPUT_AT(left + x, top + y, front);
    /* Two rows that are stored together lie four apart, and so in different banks. */
    const int load_x = item % SQUARE,
              load_y = item / SQUARE % 2 * 4 + item / 32 % 4 + item / 128 * 8;
    float sums[COLUMNS][SPAN] = {{0}}, values[COLUMNS];
    source_t next[(HEIGHT + SPAN) / SQUARE][(WIDTH + SPAN) / SQUARE];
#define FETCH(z)                                                            \
    EACH_SQUARE(i, j)                                                       \
    next[j][i] = source[(place_t)args.source_offset + HELD_OFFSET(z, 2) +   \
                        HELD_OFFSET(top - REACH + load_y + j * SQUARE, 1) + \
                        HELD_OFFSET(left - REACH + load_x + i * SQUARE, 0)]
    FETCH(front - REACH);
    ROLLED for (int z = -SPAN; z < depth; z++) {
        EACH_SQUARE(i, j)
        FLOATS(loaded[load_y + j * SQUARE])[load_x + i * SQUARE] = VALUE_OF(next[j][i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        FETCH(front + z + REACH + 1);
        FILTER_ROWS(HEIGHT + SPAN);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float *column = FLOATS(filtered[y]) + x;
        EACH(k, COLUMNS + SPAN)
        GATHER(1, values, COLUMNS, k, column[k * 4 * QUADS(WIDTH)])
        MEND(1, values, COLUMNS, column, 4 * QUADS(WIDTH))
        PUSH_ALL(2, values, COLUMNS, COLUMN_SUMS);
        if (z >= 0)
            WRITE_COLUMN(corner + OUTPUT_OFFSET(z, 2), COLUMNS, columns);
    }
}

#endif
