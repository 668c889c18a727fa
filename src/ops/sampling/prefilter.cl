/* The prefilter's passes along x, and along y or z, with the convolution of poles.cl. */

#if VX_CPU

/* A work item does one row, ROW_RUN values at a time. Output rows are whole vectors long. */
kernel void prefilter_rows(global const in_t *restrict source, global real *restrict output,
                           const vx_prefilter_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    source += args.source_offset + y * args.source_stride[1] + z * args.source_stride[2];
    output += y * args.output_stride[1] + z * args.output_stride[2];
    real line[ROW_RUN + 2 * RADIUS];
    for (int x = 0; x < args.size[0]; x += ROW_RUN) {
        const int count = min(ROW_RUN, args.size[0] - x), first = args.first + x - RADIUS;
        const int plain_end = min(count + 2 * RADIUS, args.held_last + 1 - first);
        int i = 0;
        for (; i < count + 2 * RADIUS && first + i < args.held_first; i++)
            line[i] = to_real(source[(long)MIRROR(args, first + i) * COMPONENTS]);
        global const in_t *plain = source + (long)(first - args.held_first) * COMPONENTS;
        for (; i < plain_end; i++)
            line[i] = to_real(plain[(long)i * COMPONENTS]);
        for (; i < count + 2 * RADIUS; i++)
            line[i] = to_real(source[(long)MIRROR(args, first + i) * COMPONENTS]);
        for (i = 0; i < count; i += 16) {
            real16 sums;
            CONVOLVE(real16, sums, k, VX_LOAD(private, REAL_T, 16, line + i + RADIUS + k));
            *(global real16 *)(output + x + i) = sums;
            if (!IN_FLOAT || !any_not_finite(sums))
                continue;
            for (int lane = i; lane < i + 16; lane++)
                CONVOLVE_NEAR_NAN(output[x + lane], k, line[lane + RADIUS + k]);
        }
    }
}

/* A work item does COLUMN_RUN rows, a cache line of each at a time. */
kernel void prefilter_columns(global const real *restrict source, global real *restrict output,
                              const vx_prefilter_args args) {
    const int start = get_global_id(1) * COLUMN_RUN, across = get_global_id(2);
    if (start >= args.size[0] || across >= args.size[2])
        return;
    const int count = min(COLUMN_RUN, args.size[0] - start);
    source += across * args.source_stride[2];
    output += across * args.output_stride[2] + start * args.output_stride[0];
    long rows[COLUMN_RUN + 2 * RADIUS];
    for (int i = 0; i < count + 2 * RADIUS; i++)
        rows[i] = MIRROR(args, args.first + start + i - RADIUS) * args.source_stride[0];
    for (int x = 0; x < args.size[1]; x += 16) {
        real16 window[COLUMN_RUN + 2 * RADIUS];
        for (int i = 0; i < count + 2 * RADIUS; i++)
            window[i] = *(global const real16 *)(source + rows[i] + x);
        for (int i = 0; i < count; i++) {
            global real *out = output + i * args.output_stride[0] + x;
            real16 sums;
            CONVOLVE(real16, sums, k, window[i + RADIUS + k]);
            *(global real16 *)out = sums;
            if (!IN_FLOAT || !any_not_finite(sums))
                continue;
            for (int lane = 0; lane < 16; lane++)
                CONVOLVE_NEAR_NAN(out[lane], k, source[rows[i + RADIUS + k] + x + lane]);
        }
    }
}

#else

/* Filters COLUMN_RUN values of a column from index `first` on, from a window held in registers.
 * The statement `store` takes result `n` from `sum`. */
#define FILTER_COLUMN(column, stride, CONVERSION, args, first, n, sum, store)                \
    do {                                                                                     \
        const int low = first - RADIUS;                                                      \
        real window[COLUMN_RUN + 2 * RADIUS], total = 0, sum;                                \
        if (low >= args.held_first && low + COLUMN_RUN + 2 * RADIUS <= args.held_last + 1) { \
            VX_EACH(n, COLUMN_RUN + 2 * RADIUS)                                              \
            window[n] = CONVERSION(column[(low - args.held_first + n) * stride]);            \
        } else {                                                                             \
            VX_EACH(n, COLUMN_RUN + 2 * RADIUS)                                              \
            window[n] = CONVERSION(column[MIRROR(args, low + n) * stride]);                  \
        }                                                                                    \
        VX_EACH(n, COLUMN_RUN) {                                                             \
            CONVOLVE(real, sum, k, window[n + RADIUS + k]);                                  \
            total += sum;                                                                    \
            store;                                                                           \
        }                                                                                    \
        if (IN_FLOAT && NOT_FINITE(total))                                                   \
            _Pragma("unroll 1") for (int n = 0; n < COLUMN_RUN; n++) {                       \
                CONVOLVE_NEAR_NAN(sum, k,                                                    \
                                  CONVERSION(column[MIRROR(args, first + n + k) * stride])); \
                store;                                                                       \
            }                                                                                \
    } while (0)

/* `line` begins RADIUS values before the first of the four. */
VX_INLINE void filter_four(local const real4 *line, global real *output) {
    real window[4 + 2 * RADIUS], sums[4];
    VX_EACH(n, 1 + RADIUS / 2) {
        const real4 quad = line[n];
        window[4 * n] = quad.x, window[4 * n + 1] = quad.y;
        window[4 * n + 2] = quad.z, window[4 * n + 3] = quad.w;
    }
    VX_EACH(n, 4) {
        CONVOLVE(real, sums[n], k, window[n + RADIUS + k]);
    }
    *(global real4 *)output = (real4)(sums[0], sums[1], sums[2], sums[3]);
    if (!IN_FLOAT || !NOT_FINITE(sums[0] + sums[1] + sums[2] + sums[3]))
        return;
#pragma unroll 1
    for (int n = 0; n < 4; n++)
        CONVOLVE_NEAR_NAN(output[n], k, ((local const real *)line)[n + RADIUS + k]);
}

/* Fuses two axes into one pass: a group filters GROUP_COLUMNS columns along y into local
 * memory, and then its rows along x. `rows` describes x and the buffers, and `args` y. */
kernel __attribute__((reqd_work_group_size(GROUP_COLUMNS, 1, 1))) void
prefilter_slices(global const in_t *restrict source, global real *restrict output,
                 const vx_prefilter_args rows, const vx_prefilter_args args) {
    local real4 lines[COLUMN_RUN][GROUP_COLUMNS / 4];
    const int width = GROUP_COLUMNS - 2 * RADIUS, lane = get_local_id(0);
    const int x = get_group_id(0) * width, y = get_group_id(1) * COLUMN_RUN, z = get_group_id(2);
    const int first = args.first + y, count = min(COLUMN_RUN, rows.size[1] - y);
    const offset_t stride = rows.source_stride[1],
                   column = mirrored_index(rows.first + x + lane - RADIUS, rows.length,
                                           rows.held_first, rows.held_last);
    source += rows.source_offset + column * COMPONENTS + z * rows.source_stride[2];
    output += x + y * rows.output_stride[1] + z * rows.output_stride[2];
    if (args.length > 1)
        FILTER_COLUMN(source, stride, to_real, args, first, n, sum,
                      ((local real *)lines[n])[lane] = sum);
    else
        ((local real *)lines[0])[lane] = to_real(source[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint task = lane; task < count * (width / 4); task += GROUP_COLUMNS) {
        const int row = task / (width / 4), quad = task % (width / 4);
        if (x + 4 * quad < rows.size[0])
            filter_four(lines[row] + quad,
                        output + row * (offset_t)rows.output_stride[1] + 4 * quad);
    }
}

/* A work item does COLUMN_RUN values of one column. */
kernel void prefilter_columns(global const real *restrict source, global real *restrict output,
                              const vx_prefilter_args args) {
    const int x = get_global_id(0), start = get_global_id(1) * COLUMN_RUN,
              across = get_global_id(2);
    if (x >= args.size[1] || start >= args.size[0])
        return;
    const int count = args.size[0] - start, first = args.first + start;
    const offset_t stride = args.source_stride[0], output_stride = args.output_stride[0];
    source += x + across * args.source_stride[2];
    output += x + across * args.output_stride[2] + start * args.output_stride[0];
    FILTER_COLUMN(source, stride, (real), args, first, n, sum,
                  if (n < count) output[n * output_stride] = sum);
}

#endif
