/* B-spline coefficients.
 *
 * The usual recursion is a convolution with GAIN * POLE^|k|, plus a second such term for orders 4
 * and 5, which dies out within RADIUS taps. Convolving costs the same one read and one write, works
 * at any line length, gives the same bits in any piece, and lets a NaN stay where it is. */

/* So that no literal needs float64. */
#define TWO_PARTS(high, low) ((real)(high) + (real)(low))

/* The poles are the roots, inside the unit circle, of the spline's values at whole numbers. */
#if ORDER == 2
#define POLE TWO_PARTS(-0x1.5f619ap-3f, 0x1.fcef32p-29f) /* -0.1716 */
#elif ORDER == 3
#define POLE TWO_PARTS(-0x1.126146p-2f, 0x1.6132aap-30f) /* -0.2679 */
#elif ORDER == 4
#define POLE TWO_PARTS(-0x1.72037p-2f, 0x1.a07efcp-27f)          /* -0.3613 */
#define GAIN TWO_PARTS(0x1.24e78ep+1f, -0x1.4b0e4ep-24f)         /* 2.2883 */
#define SECOND_POLE TWO_PARTS(-0x1.c1c13ep-7f, -0x1.f4a448p-32f) /* -0.0137 */
#define SECOND_GAIN TWO_PARTS(-0x1.3599d2p-4f, 0x1.d072f6p-30f)  /* -0.0756 */
#elif ORDER == 5
#define POLE TWO_PARTS(-0x1.b8e8bep-2f, -0x1.a421bcp-28f)        /* -0.4306 */
#define GAIN TWO_PARTS(0x1.8c2884p+1f, 0x1.016bb4p-24f)          /* 3.0950 */
#define SECOND_POLE TWO_PARTS(-0x1.610b78p-5f, 0x1.cb432ep-31f)  /* -0.0431 */
#define SECOND_GAIN TWO_PARTS(-0x1.02e216p-2f, -0x1.364316p-29f) /* -0.2528 */
#endif

#if ORDER < 4
#define GAIN ((1 - POLE) / (1 + POLE))
#define SECOND_POLE ((real)0)
#define SECOND_GAIN ((real)0)
#endif

/* Horner's rule over pairs of taps. `tap` is an expression in `k`: the sample k steps from the
 * centre. */
#define HORNER(type, sum, k, tap, pole, radius)                              \
    do {                                                                     \
        type before, after;                                                  \
        VX_EVALUATE(before, tap, k, -(radius));                              \
        VX_EVALUATE(after, tap, k, radius);                                  \
        sum = before + after;                                                \
        _Pragma("unroll") for (int apart = (radius)-1; apart > 0; apart--) { \
            VX_EVALUATE(before, tap, k, -apart);                             \
            VX_EVALUATE(after, tap, k, apart);                               \
            sum = VX_MADD(sum, pole, before + after);                        \
        }                                                                    \
        VX_EVALUATE(before, tap, k, 0);                                      \
        sum = VX_MADD(sum, pole, before);                                    \
    } while (0)

/* The second term dies out much sooner. */
#define SECOND_RADIUS (RADIUS / 3)

#define CONVOLVE(type, sum, k, tap)                                   \
    do {                                                              \
        HORNER(type, sum, k, tap, POLE, RADIUS);                      \
        sum *= GAIN;                                                  \
        if (ORDER > 3) {                                              \
            type second;                                              \
            HORNER(type, second, k, tap, SECOND_POLE, SECOND_RADIUS); \
            sum = VX_MADD(second, SECOND_GAIN, sum);                  \
        }                                                             \
    } while (0)

/* Where the source holds the sample at an index, mirrored about the image's end samples, or with
 * EDGE clamped to them. */
VX_INLINE int mirrored_index(int index, int length, int held_first, int held_last) {
    if (!EDGE && (uint)index >= (uint)length) {
        const uint period = length > 1 ? 2 * (uint)(length - 1) : 1;
        uint folded = abs(index);
        if (folded >= period)
            folded %= period;
        index = folded < (uint)length ? folded : period - folded;
    }
    return (index < held_first ? held_first : index > held_last ? held_last : index) - held_first;
}

#define MIRROR(args, index) mirrored_index(index, args.length, args.held_first, args.held_last)

VX_INLINE real finite_or(real value, real otherwise) {
    return NOT_FINITE(value) ? otherwise : value;
}

/* The slow path: the centre stands in for a NaN or an infinity, which so propagates to no other
 * coefficient. Where all are finite, this gives the bits that CONVOLVE does. */
#define CONVOLVE_NEAR_NAN(result, k, tap)                                                      \
    do {                                                                                       \
        real centre, before, after, first_term = 0, second_term = 0;                           \
        VX_EVALUATE(centre, tap, k, 0);                                                        \
        _Pragma("unroll 1") for (int apart = RADIUS; apart > 0; apart--) {                     \
            VX_EVALUATE(before, finite_or(tap, centre), k, -apart);                            \
            VX_EVALUATE(after, finite_or(tap, centre), k, apart);                              \
            const real both = before + after;                                                  \
            first_term = VX_MADD(first_term, POLE, both);                                      \
            second_term = apart > SECOND_RADIUS ? 0 : VX_MADD(second_term, SECOND_POLE, both); \
        }                                                                                      \
        first_term = VX_MADD(first_term, POLE, centre);                                        \
        first_term *= GAIN;                                                                    \
        if (ORDER > 3) {                                                                       \
            second_term = VX_MADD(second_term, SECOND_POLE, centre);                           \
            first_term = VX_MADD(second_term, SECOND_GAIN, first_term);                        \
        }                                                                                      \
        result = NOT_FINITE(centre) ? centre : first_term;                                     \
    } while (0)

#if VX_CPU

typedef VX_JOIN(REAL_T, 16) real16;

VX_INLINE bool any_not_finite(real16 values) {
    const real16 zeros = values - values;
    const real8 eight = zeros.lo + zeros.hi;
    const real4 four = eight.lo + eight.hi;
    return four.x + four.y + four.z + four.w != 0;
}

#endif
