/* The filters that look at differences between neighbours. */

/* `table` is a lower triangle that turns central differences into orthogonal slopes. An axis with
 * a radius of 0 is left out. */
kernel void filter_gradient(PASS_PARAMETERS) {
    FIND_ROW;
    const int j = args.first[1] + y, k = args.first[2] + z;
    constant real *m = table + args.table[0];
    const offset_t row = SOURCE_AT(0, j, k), to = OUTPUT_AT(0, y, z);
    const offset_t up = SOURCE_AT(0, HELD(j - 1, 1), k), down = SOURCE_AT(0, HELD(j + 1, 1), k);
    const offset_t front = SOURCE_AT(0, j, HELD(k - 1, 2)), back = SOURCE_AT(0, j, HELD(k + 1, 2));
    WITH_SOURCE(EACH_X(1) {
        const int i = args.first[0] + x;
        const offset_t at = i * SOURCE_STRIDE(0);
        const real dx = READ(row, HELD(i + 1, 0) * SOURCE_STRIDE(0)) -
                        READ(row, HELD(i - 1, 0) * SOURCE_STRIDE(0));
        const real dy = READ(down, at) - READ(up, at);
        const real dz = READ(back, at) - READ(front, at);
        const real a = args.radius[0] ? m[0] * dx : 0;
        const real b = args.radius[1] ? VX_MADD(m[1], a, m[2] * dy) : 0;
        const real c = args.radius[2] ? VX_MADD(m[3], a, VX_MADD(m[4], b, m[5] * dz)) : 0;
        ((global out_t *)output)[to + x * OUTPUT_STRIDE(0)] =
            from_real(sqrt(VX_MADD(a, a, VX_MADD(b, b, c * c))));
    })
}

/* For exponents up to 0. PoCL's exp2 is a call, which would take most of a CPU's time. */
VX_INLINE lanes power_of_two(lanes exponent) {
#if VX_CPU && (IN_BYTES <= 2 || (IN_FLOAT && IN_BYTES == 4))
    exponent = exponent < -100 ? (lanes)-127 : exponent;
    const lanes biased = exponent + (0x1.8p23f + 127);
    const lanes rest = (exponent - (biased - (0x1.8p23f + 127))) * M_LN2_F;
    const float terms[] = {1, 1, 1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120};
    lanes series = 1.0f / 720;
    UNROLLED for (int n = 5; n >= 0; n--) series = VX_MADD(series, rest, terms[n]);
    return series * VX_JOIN(as_float, LANES)(VX_JOIN(as_uint, LANES)(biased) << 23);
#else
    return exp2(exponent);
#endif
}

/* Adds up differences from `base`, so that a flat region keeps its very value. */
#define WEIGH_WINDOW(guided)                                                                     \
    for (int k = -args.radius[2]; k <= args.radius[2]; k++) {                                    \
        for (int j = -args.radius[1]; j <= args.radius[1]; j++) {                                \
            const real of_row = VX_MADD(scales[1], (real)(j * j), scales[2] * (k * k));          \
            offset_t at = centre + j * SOURCE_STRIDE(1) + k * SOURCE_STRIDE(2) - args.radius[0]; \
            for (int i = -args.radius[0]; i <= args.radius[0]; i++, at++) {                      \
                const lanes change = LOAD_LANES(global, values + at) - base;                     \
                const lanes apart =                                                              \
                    ((guided) ? LOAD_LANES(global, guide + at) - level : change) * scales[3];    \
                const real of_place = VX_MADD(scales[0], (real)(i * i), of_row);                 \
                const lanes weight = power_of_two(VX_MADD(-apart, apart, (lanes)of_place));      \
                const lanes term = weight * change, zero_if_finite = term - term;                \
                total += zero_if_finite == 0 ? weight : (lanes)0;                                \
                sum += zero_if_finite == 0 ? term : (lanes)0;                                    \
            }                                                                                    \
        }                                                                                        \
    }

/* The source and the guide are padded alike. `table` scales each axis's squared distance, and a
 * difference of values, to an exponent of 2. */
kernel void filter_bilateral(PASS_PARAMETERS, global const real *restrict guide) {
    FIND_ROW;
    global const real *values = source;
    const real scales[4] = {table[0], table[1], table[2], table[3]};
    EACH_LANES {
        const offset_t centre = SOURCE_AT(args.first[0] + x, args.first[1] + y, args.first[2] + z);
        const lanes own = LOAD_LANES(global, values + centre);
        const lanes level = args.guided ? LOAD_LANES(global, guide + centre) : own;
        const lanes base = args.guided ? (own - own == 0 ? own : (lanes)0) : own;
        lanes sum = 0, total = 0;
        if (args.guided)
            WEIGH_WINDOW(true)
        else
            WEIGH_WINDOW(false)
        const lanes result = total > 0 ? base + sum / total : own;
        WRITE_LANES(x, y, z, result);
    }
}
