/* The prefilter with taps for each axis, as antialiasing and mixed methods need, so its radius is
 * not known until it runs. A CPU's work item does a row, 16 values at a time, and a GPU's a few
 * values. */

#if VX_CPU
#define LANES 16
typedef real16 lanes;
#define LOAD_LANES(at) VX_LOAD(global, REAL_T, 16, at)
#define ANY_NOT_FINITE any_not_finite
#define FIRST_X 0
#define X_STEP 1
#else
#define LANES 1
typedef real lanes;
#define LOAD_LANES(at) (*(at))
#define ANY_NOT_FINITE NOT_FINITE
#define FIRST_X get_global_id(0)
#define X_STEP get_global_size(0)
#endif

VX_INLINE real gaussian(int distance, float sigma, int reach) {
    const real scaled = distance ? distance / (real)sigma : 0;
    return distance < -reach || distance > reach ? 0 : exp(-scaled * scaled / 2);
}

/* The taps from the centre outwards. The Gaussian ends at `reach`, and is alone unless `is_spline`.
 */
kernel void smooth_taps(global real *scratch, long offset, float sigma, int reach, int is_spline) {
    const int tap = get_global_id(0);
    if (tap > reach + RADIUS)
        return;
    real total = 0, sum = 0;
    for (int k = reach; k > 0; k--)
        total += 2 * gaussian(k, sigma, reach);
    if (!is_spline)
        sum = gaussian(tap, sigma, reach);
#if ORDER > 1
    real first = GAIN, second = SECOND_GAIN;
    for (int k = 0; is_spline && k <= RADIUS; k++, first *= POLE, second *= SECOND_POLE)
        sum += (first + second) *
               (gaussian(tap - k, sigma, reach) + (k ? gaussian(tap + k, sigma, reach) : 0));
#endif
    scratch[offset + tap] = sum / (total + 1);
}

/* Copies rows with a mirrored halo, so that smooth_rows needs no bounds checks. */
kernel void widen_rows(global const in_t *restrict source, global real *restrict output,
                       const vx_prefilter_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    source += args.source_offset + y * args.source_stride[1] + z * args.source_stride[2];
    output += y * args.output_stride[1] + z * args.output_stride[2];
    for (int x = FIRST_X; x < args.size[0]; x += X_STEP)
        output[x] = to_real(source[(offset_t)MIRROR(args, args.first + x) * COMPONENTS]);
}

/* `at` is an expression in `k`: where the samples k steps from the centre lie. The slow path for a
 * NaN or an infinity is that of CONVOLVE_NEAR_NAN. */
#define SMOOTH(out, taps, radius, k, at)                                               \
    do {                                                                               \
        lanes before, after, sums = 0;                                                 \
        for (int apart = radius; apart > 0; apart--) {                                 \
            VX_EVALUATE(before, LOAD_LANES(at), k, -apart);                            \
            VX_EVALUATE(after, LOAD_LANES(at), k, apart);                              \
            sums = VX_MADD(before + after, (lanes)taps[apart], sums);                  \
        }                                                                              \
        VX_EVALUATE(before, LOAD_LANES(at), k, 0);                                     \
        sums = VX_MADD(before, (lanes)taps[0], sums);                                  \
        *(global lanes *)(out) = sums;                                                 \
        for (int lane = 0; IN_FLOAT && lane < LANES && ANY_NOT_FINITE(sums); lane++) { \
            real centre, low, high, sum = 0;                                           \
            VX_EVALUATE(centre, (at)[lane], k, 0);                                     \
            for (int apart = radius; apart > 0; apart--) {                             \
                VX_EVALUATE(low, finite_or((at)[lane], centre), k, -apart);            \
                VX_EVALUATE(high, finite_or((at)[lane], centre), k, apart);            \
                sum = VX_MADD(low + high, taps[apart], sum);                           \
            }                                                                          \
            (out)[lane] = NOT_FINITE(centre) ? centre : VX_MADD(centre, taps[0], sum); \
        }                                                                              \
    } while (0)

/* The taps lie at the end of `scratch`, which is also the source or the output. */
kernel void smooth_rows(global const real *source, global real *output,
                        const vx_prefilter_args args, global const real *scratch) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    global const real *taps = scratch + args.taps_offset;
    source += args.radius + y * args.source_stride[1] + z * args.source_stride[2];
    output += y * args.output_stride[1] + z * args.output_stride[2];
    for (int x = FIRST_X; x < args.size[0]; x += LANES * X_STEP)
        SMOOTH(output + x, taps, args.radius, k, source + x + k);
}

kernel void smooth_columns(global const real *source, global real *output,
                           const vx_prefilter_args args, global const real *scratch) {
    const int along = get_global_id(1), across = get_global_id(2);
    if (along >= args.size[0] || across >= args.size[2])
        return;
    global const real *taps = scratch + args.taps_offset;
    const offset_t stride = args.source_stride[0];
    source += across * args.source_stride[2];
    output += across * args.output_stride[2] + along * args.output_stride[0];
    const int middle = args.first + along;
    if (middle - args.radius >= args.held_first && middle + args.radius <= args.held_last) {
        source += (middle - args.held_first) * stride;
        for (int x = FIRST_X; x < args.size[1]; x += LANES * X_STEP)
            SMOOTH(output + x, taps, args.radius, k, source + (x + k * stride));
    } else {
        for (int x = FIRST_X; x < args.size[1]; x += LANES * X_STEP)
            SMOOTH(output + x, taps, args.radius, k,
                   source + (x + MIRROR(args, middle + k) * stride));
    }
}
