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
            line[i] = to_real(source[(long)HELD(first + i) * COMPONENTS]);
        global const in_t *plain = source + (long)(first - args.held_first) * COMPONENTS;
        for (; i < plain_end; i++)
            line[i] = to_real(plain[(long)i * COMPONENTS]);
        for (; i < count + 2 * RADIUS; i++)
            line[i] = to_real(source[(long)HELD(first + i) * COMPONENTS]);
        for (i = 0; i < count; i += 16) {
            real16 sums;
#define VECTOR_TAP(k) VX_LOAD(private, REAL_T, 16, line + i + RADIUS + (k))
            CONVOLVE(real16, sums, VECTOR_TAP);
            *(global real16 *)(output + x + i) = sums;
            if (!IN_FLOAT || !any_not_finite(sums))
                continue;
#define LINE_TAP(k) line[lane + RADIUS + (k)]
            for (int lane = i; lane < i + 16; lane++)
                CONVOLVE_AROUND_GAPS(output[x + lane], LINE_TAP);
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
        rows[i] = HELD(args.first + start + i - RADIUS) * args.source_stride[0];
    for (int x = 0; x < args.size[1]; x += 16) {
        real16 window[COLUMN_RUN + 2 * RADIUS];
        for (int i = 0; i < count + 2 * RADIUS; i++)
            window[i] = *(global const real16 *)(source + rows[i] + x);
        for (int i = 0; i < count; i++) {
            global real *out = output + i * args.output_stride[0] + x;
            real16 sums;
#define WINDOW_TAP(k) window[i + RADIUS + (k)]
            CONVOLVE(real16, sums, WINDOW_TAP);
            *(global real16 *)out = sums;
            if (!IN_FLOAT || !any_not_finite(sums))
                continue;
#define SOURCE_TAP(k) source[rows[i + RADIUS + (k)] + x + lane]
            for (int lane = 0; lane < 16; lane++)
                CONVOLVE_AROUND_GAPS(out[lane], SOURCE_TAP);
        }
    }
}

#else

/* A group stages ROW_RUN values of each of its rows; a work item then does four at a time. */
kernel void prefilter_rows(global const in_t *restrict source, global real *restrict output,
                           const vx_prefilter_args args) {
    local real4 lines[GROUP_ROWS][(ROW_RUN + 2 * RADIUS) / 4];
    const int x = get_group_id(0) * ROW_RUN, y = get_global_id(1), z = get_global_id(2);
    const int count = y < args.size[1] ? min(ROW_RUN, args.size[0] - x) : -2 * RADIUS;
    const int lane = get_local_id(0), lanes = get_local_size(0);
    local real4 *quads = lines[get_local_id(1)];
    local real *line = (local real *)quads;
    source += args.source_offset + y * args.source_stride[1] + z * args.source_stride[2];
    output += y * args.output_stride[1] + z * args.output_stride[2] + x;
    /* Several loads are in flight before the first is stored. */
    for (int i = lane; i < count + 2 * RADIUS; i += ROW_LOADS * lanes) {
        in_t loaded[ROW_LOADS];
#pragma unroll
        for (int n = 0; n < ROW_LOADS; n++)
            loaded[n] =
                source[(offset_t)HELD(args.first + x + i + n * lanes - RADIUS) * COMPONENTS];
#pragma unroll
        for (int n = 0; n < ROW_LOADS; n++)
            if (i + n * lanes < count + 2 * RADIUS)
                line[i + n * lanes] = to_real(loaded[n]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 4 * lane; i < count; i += 4 * lanes) {
        real window[4 + 2 * RADIUS], sums[4];
#pragma unroll
        for (int q = 0; q < 1 + RADIUS / 2; q++) {
            const real4 quad = quads[i / 4 + q];
            window[4 * q] = quad.x, window[4 * q + 1] = quad.y;
            window[4 * q + 2] = quad.z, window[4 * q + 3] = quad.w;
        }
#define WINDOW_TAP(k) window[n + RADIUS + (k)]
#pragma unroll
        for (int n = 0; n < 4; n++)
            CONVOLVE(real, sums[n], WINDOW_TAP);
        *(global real4 *)(output + i) = (real4)(sums[0], sums[1], sums[2], sums[3]);
        if (!IN_FLOAT || !NOT_FINITE(sums[0] + sums[1] + sums[2] + sums[3]))
            continue;
#define LINE_TAP(k) line[n + RADIUS + (k)]
        for (int n = i; n < i + 4; n++) {
            real sum;
            CONVOLVE_AROUND_GAPS(sum, LINE_TAP);
            output[n] = sum;
        }
    }
}

/* A work item does COLUMN_RUN values of one column, from a window held in registers. */
kernel void prefilter_columns(global const real *restrict source, global real *restrict output,
                              const vx_prefilter_args args) {
    const int x = get_global_id(0), start = get_global_id(1) * COLUMN_RUN,
              across = get_global_id(2);
    if (x >= args.size[1] || start >= args.size[0])
        return;
    const int count = args.size[0] - start, first = args.first + start - RADIUS;
    const offset_t stride = args.source_stride[0], output_stride = args.output_stride[0];
    source += x + across * args.source_stride[2];
    output += x + across * args.output_stride[2] + start * args.output_stride[0];
    real window[COLUMN_RUN + 2 * RADIUS], total = 0;
    if (first >= args.held_first && first + COLUMN_RUN + 2 * RADIUS <= args.held_last + 1) {
#pragma unroll
        for (int i = 0; i < COLUMN_RUN + 2 * RADIUS; i++)
            window[i] = source[(first - args.held_first + i) * stride];
    } else {
#pragma unroll
        for (int i = 0; i < COLUMN_RUN + 2 * RADIUS; i++)
            window[i] = source[HELD(first + i) * stride];
    }
#pragma unroll
    for (int n = 0; n < COLUMN_RUN; n++) {
        real sum;
        CONVOLVE(real, sum, WINDOW_TAP);
        total += sum;
        if (n < count)
            output[n * output_stride] = sum;
    }
    if (!IN_FLOAT || !NOT_FINITE(total))
        return;
#define SOURCE_TAP(k) source[HELD(first + n + RADIUS + (k)) * stride]
    for (int n = 0; n < min(count, COLUMN_RUN); n++) {
        real sum;
        CONVOLVE_AROUND_GAPS(sum, SOURCE_TAP);
        output[n * output_stride] = sum;
    }
}

#endif
