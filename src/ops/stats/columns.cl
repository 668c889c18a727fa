/* Summarises columns. A work item walks down RUN neighbouring ones, which a CPU does in vectors. */

typedef struct summaries {
    real numbers[VX_COLUMN_NUMBERS(KIND)][RUN];
} summaries;

/* Neither 0 nor NaN. */
VX_INLINE bool is_set(MASK_T value) {
#if MASK_FLOAT && MASK_BYTES == 8 && !VX_FLOAT64
    return ((ulong)value << 1) - 1 < 0xffe0000000000000UL;
#else
    return (value < 0) | (value > 0);
#endif
}

VX_INLINE void add_value(summaries *s, int lane, real value, int step, bool counts, real low,
                         real high) {
    real(*n)[RUN] = s->numbers;
    counts &=
        KIND == VX_COLUMN_EXTENT ? (value < 0) | (value > 0) : !IN_FLOAT || !NOT_FINITE(value);
#if KIND == VX_COLUMN_MOMENTS
    value = value < low ? low : value > high ? high : value;
    const real pivot = n[0][lane] == 0 && counts ? value : n[1][lane];
    const real deviation = counts ? value - pivot : 0;
    n[0][lane] += counts ? 1 : 0;
    n[1][lane] = pivot;
    n[2][lane] += deviation;
    n[3][lane] = VX_MADD(deviation, deviation, n[3][lane]);
#else
    value = KIND == VX_COLUMN_EXTENT ? step : value;
    n[0][lane] = (counts & (value < n[0][lane])) ? value : n[0][lane];
    n[1][lane] = (counts & (value > n[1][lane])) ? value : n[1][lane];
#endif
}

/* `clips` holds the lowest and highest value for each component. */
kernel void summarise_columns(global const in_t *restrict values,
                              global const MASK_T *restrict mask, global const real *restrict clips,
                              global real *restrict output, const vx_columns_args args) {
    const long x = get_global_id(0) * RUN, z = get_global_id(2);
    const long first = get_global_id(1) * VX_COLUMN_LENGTH;
    if (x >= args.width || first >= args.length || z >= args.depth)
        return;
    const int lanes = VX_CPU ? min((long)RUN, args.width - x) : RUN;
    const int length = min((long)VX_COLUMN_LENGTH, args.length - first);
    summaries s = {0};
    real low[RUN], high[RUN];
    for (int lane = 0; lane < lanes; lane++) {
        low[lane] = CLIPPED ? clips[(x + lane) % COMPONENTS * 2] : -INFINITY;
        high[lane] = CLIPPED ? clips[(x + lane) % COMPONENTS * 2 + 1] : INFINITY;
        if (KIND != VX_COLUMN_MOMENTS) {
            s.numbers[0][lane] = INFINITY;
            s.numbers[1][lane] = -INFINITY;
        }
    }
    long at = args.offset + x + first * args.stride[0] + z * args.stride[1];
    long mask_at = args.mask_offset + first * args.mask_stride[0] + z * args.mask_stride[1];
#if !VX_CPU
#pragma unroll 8
#endif
    for (int step = 0; step < length; step++, at += args.stride[0], mask_at += args.mask_stride[0])
        for (int lane = 0; lane < lanes; lane++)
            add_value(&s, lane, to_real(values[at + lane]), step,
                      !MASKED || is_set(mask[mask_at + (x + lane) / COMPONENTS]), low[lane],
                      high[lane]);
    const long row = z * ((args.length - 1) / VX_COLUMN_LENGTH + 1) + get_global_id(1);
    VX_EACH(n, VX_COLUMN_NUMBERS(KIND)) {
        for (int lane = 0; lane < lanes; lane++)
            output[(row * VX_COLUMN_NUMBERS(KIND) + n) * args.width + x + lane] =
                s.numbers[n][lane];
    }
}
