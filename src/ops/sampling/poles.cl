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

/* Horner's rule over pairs of taps; TAP(k) is the sample k steps from the centre. */
#define HORNER(sum, TAP, pole, radius)                               \
    do {                                                             \
        sum = TAP(-(radius)) + TAP(radius);                          \
        _Pragma("unroll") for (int k = (radius)-1; k > 0; k--) sum = \
            VX_MADD(sum, pole, TAP(-k) + TAP(k));                    \
        sum = VX_MADD(sum, pole, TAP(0));                            \
    } while (0)

/* The second term dies out much sooner. */
#define SECOND_RADIUS (RADIUS / 3)

#define CONVOLVE(type, sum, TAP)                             \
    do {                                                     \
        HORNER(sum, TAP, POLE, RADIUS);                      \
        sum *= GAIN;                                         \
        if (ORDER > 3) {                                     \
            type second;                                     \
            HORNER(second, TAP, SECOND_POLE, SECOND_RADIUS); \
            sum = VX_MADD(second, SECOND_GAIN, sum);         \
        }                                                    \
    } while (0)

/* Where the source holds the sample at an index, mirrored about the image's end samples. */
VX_INLINE int held_index(int index, int length, int held_first, int held_last) {
    if ((uint)index >= (uint)length) {
        const uint period = length > 1 ? 2 * (uint)(length - 1) : 1;
        uint folded = abs(index);
        if (folded >= period)
            folded %= period;
        index = folded < (uint)length ? folded : period - folded;
    }
    return (index < held_first ? held_first : index > held_last ? held_last : index) - held_first;
}

#define HELD(index) held_index(index, args.length, args.held_first, args.held_last)

VX_INLINE real finite_or(real value, real otherwise) {
    return NOT_FINITE(value) ? otherwise : value;
}

/* The centre stands in for taps that are not finite, so that they spoil no coefficient but their
 * own. Where all are finite, this gives the bits that CONVOLVE does. */
#define CONVOLVE_AROUND_GAPS(result, TAP)                                             \
    do {                                                                              \
        const real centre = TAP(0);                                                   \
        real first = 0, second = 0;                                                   \
        _Pragma("unroll 1") for (int k = RADIUS; k > 0; k--) {                        \
            const real both = finite_or(TAP(-k), centre) + finite_or(TAP(k), centre); \
            first = VX_MADD(first, POLE, both);                                       \
            second = k > SECOND_RADIUS ? 0 : VX_MADD(second, SECOND_POLE, both);      \
        }                                                                             \
        first = VX_MADD(first, POLE, centre);                                         \
        first *= GAIN;                                                                \
        if (ORDER > 3) {                                                              \
            second = VX_MADD(second, SECOND_POLE, centre);                            \
            first = VX_MADD(second, SECOND_GAIN, first);                              \
        }                                                                             \
        result = NOT_FINITE(centre) ? centre : first;                                 \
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
