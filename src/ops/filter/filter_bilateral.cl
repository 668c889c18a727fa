/* The bilateral filter. */

/* Register blocking: a GPU's work item does ROWS voxels down a column, and a STRIP of their
 * windows' rows at a time, so that a load serves several of them. */
#define ROWS (VX_CPU ? 1 : GPU_ROWS)
#define STRIP 5

#define REAL_IS_FLOAT (!VX_FLOAT64 || IN_BYTES <= 2 || (IN_FLOAT && IN_BYTES == 4))

/* A fast exp2, for exponents up to 0. PoCL's exp2 is a call, which would take most of a CPU's time,
 * and NVIDIA's spends three instructions in four on subnormal results. */
VX_INLINE simd power_of_two(simd exponent) {
#if REAL_IS_FLOAT && VX_CPU
    exponent = exponent < -100 ? (lanes)-127 : exponent;
    const lanes biased = exponent + (0x1.8p23f + 127);
    const lanes rest = (exponent - (biased - (0x1.8p23f + 127))) * M_LN2_F;
    const float terms[] = {1, 1, 1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120};
    lanes series = 1.0f / 720;
    UNROLL for (int n = 5; n >= 0; n--) series = VX_MADD(series, rest, terms[n]);
    return series * VX_JOIN(as_float, LANES)(VX_JOIN(as_uint, LANES)(biased) << 23);
#elif REAL_IS_FLOAT && defined(__NV_CL_C_VERSION)
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
    return power;
#else
    return exp2(exponent);
#endif
}

/* A voxel's value, and the level that its weights follow: not finite if either is. */
typedef struct {
    simd value, level;
} sample;

VX_INLINE sample sample_at(global const real *values, global const real *guide, offset_t at,
                           bool guided) {
    const simd value = LOAD_SIMD(values + at);
    const sample found = {value, guided ? LOAD_SIMD(guide + at) + (value - value) : value};
    return found;
}

/* Adds up differences from the voxel's own value, so that a flat region keeps its very value. */
typedef struct {
    sample own;
    simd sum, total;
} mean;

VX_INLINE void weigh(mean *to, sample other, real of_place, real scale, bool skips_nan) {
    const simd apart = (other.level - to->own.level) * scale;
    const simd exponent = VX_MADD(-apart, apart, (simd)of_place);
    const simd weight = power_of_two(exponent);
    const simd sum = VX_MADD(weight, other.value - to->own.value, to->sum);
    to->sum = !skips_nan ? sum : exponent > -INFINITY ? sum : to->sum;
    to->total += !skips_nan ? weight : exponent > -INFINITY ? weight : (simd)0;
}

/* What a work item reads. Its first row's voxel is at `centre`, and its last is `spare` rows on. */
typedef struct {
    global const real *values, *guide;
    offset_t centre;
    int spare;
    real scales[4];
} column;

/* The bound is a constant even before inlining, or the compiler may not unroll the loop. */
#define EACH_OF(n, count) VX_EACH(n, ROWS + STRIP - 1) if (n < (count))

/* Weighs so many `rows` of the window, from row `j` on. */
VX_INLINE void weigh_rows(mean means[ROWS], const column *own, int j, int rows,
                          const vx_filter_args args, bool guided) {
    offset_t starts[ROWS + STRIP - 1];
    real of_row[STRIP];
    EACH_OF(n, ROWS + rows - 1)
    starts[n] = (j + LOWER(n, own->spare + rows - 1)) * SOURCE_STRIDE(args, 1);
    EACH_OF(n, rows) of_row[n] = own->scales[1] * ((j + n) * (j + n));
    ROLLED for (int k = -args.radius[2]; k <= args.radius[2]; k++) {
        const real of_plane = own->scales[2] * (k * k);
        ROLLED for (int i = -args.radius[0]; i <= args.radius[0]; i++) {
            const real of_column = VX_MADD(own->scales[0], (real)(i * i), of_plane);
            const offset_t at = own->centre + k * SOURCE_STRIDE(args, 2) + i;
            sample strip[ROWS + STRIP - 1];
            EACH_OF(n, ROWS + rows - 1)
            strip[n] = sample_at(own->values + at, own->guide + at, starts[n], guided);
            VX_EACH(r, ROWS) {
                EACH_OF(n, rows)
                weigh(&means[r], strip[r + n], of_column + of_row[n], own->scales[3],
                      VX_CPU || guided);
            }
        }
    }
}

/* A GPU's fast path, without a guide, does not skip NaNs and infinities. It returns false if it met
 * one, and the caller repeats it with the source as its own guide. */
VX_INLINE bool smooth(const column *own, const vx_filter_args args, bool guided,
                      simd results[ROWS]) {
    mean means[ROWS];
    VX_EACH(r, ROWS) {
        const offset_t at = own->centre + LOWER(r, own->spare) * SOURCE_STRIDE(args, 1);
        const simd value = results[r] = LOAD_SIMD(own->values + at);
        means[r].own.value = guided ? (value - value == 0 ? value : (simd)0) : value;
        means[r].own.level = guided ? LOAD_SIMD(own->guide + at) : value;
        means[r].sum = means[r].total = 0;
    }
    int j = -args.radius[1];
    ROLLED for (; j + STRIP - 1 <= args.radius[1]; j += STRIP)
        weigh_rows(means, own, j, STRIP, args, guided);
    /* Windows of 3 are common too. */
    if (j + 2 <= args.radius[1]) {
        weigh_rows(means, own, j, 3, args, guided);
        j += 3;
    }
    ROLLED for (; j <= args.radius[1]; j++) weigh_rows(means, own, j, 1, args, guided);
    bool sound = true;
    VX_EACH(r, ROWS) {
        const simd base = means[r].own.value, sum = means[r].sum, total = means[r].total;
        results[r] = total > 0 ? base + sum / total : results[r];
#if !VX_CPU
        sound &= sum == sum || NOT_FINITE(base);
#endif
    }
    return sound;
}

/* The source and the guide are padded alike. `table` scales each axis's squared distance, and a
 * difference of values, to an exponent of 2. */
kernel void filter_bilateral(global const void *restrict source, global void *restrict output,
                             const vx_filter_args args, constant TABLE_T *table,
                             global const real *restrict guide) {
    const int y = get_global_id(1) * ROWS, z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    column own = {source, args.guided ? guide : (global const real *)source,
                  .spare = LOWER(ROWS, args.size[1] - y) - 1,
                  .scales = {table[0], table[1], table[2], table[3]}};
    EACH_X(x, args, LANES) {
        own.centre = CENTRE_AT(args, x, y, z);
        simd results[ROWS];
        if (args.guided || !smooth(&own, args, false, results))
            smooth(&own, args, true, results);
        VX_EACH(r, ROWS) if (r <= own.spare) WRITE_SIMD(output, args, x, y + r, z, results[r]);
    }
}
