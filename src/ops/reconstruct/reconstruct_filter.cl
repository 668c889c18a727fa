/* The ramp filter, by FFT. A GPU's work group transforms two real rows as one complex one. A CPU's
 * one work item does sixteen, two in each SIMD lane. */
#if VX_CPU
#define BUNDLE VX_CPU_BUNDLE
typedef float8 lanes;
#define SYNCHRONISE()
#else
#define BUNDLE VX_GPU_BUNDLE
typedef float lanes;
#define SYNCHRONISE() barrier(CLK_LOCAL_MEM_FENCE | (WORK_IS_LOCAL ? 0 : CLK_GLOBAL_MEM_FENCE))
#endif

#if WORK_IS_LOCAL
#define WORK local
#else
#define WORK global
#endif

typedef struct pair {
    lanes re, im;
} __attribute__((aligned(8))) pair;

/* Padded against bank conflicts at strides that are powers of two. */
#define AT(work, n) work[(n) + ((n) >> 4)]

VX_INLINE pair plus(pair a, pair b) {
    return (pair){a.re + b.re, a.im + b.im};
}

VX_INLINE pair minus(pair a, pair b) {
    return (pair){a.re - b.re, a.im - b.im};
}

VX_INLINE pair times(pair a, float re, float im) {
    return (pair){a.re * re - a.im * im, a.re * im + a.im * re};
}

VX_INLINE pair scaled(pair a, float factor) {
    return (pair){a.re * factor, a.im * factor};
}

/* Two radix-2 stages of decimation in frequency. `twiddles` holds exp(-pi i k / h) at h + k. */
VX_INLINE void forward_stages(WORK pair *work, global const float2 *twiddles, int length,
                              int quarter) {
    for (int n = get_local_id(0); n < length / 4; n += get_local_size(0)) {
        const int k = n & (quarter - 1), at = 4 * (n - k) + k;
        const float2 outer = twiddles[2 * quarter + k], inner = twiddles[quarter + k];
        const pair a = AT(work, at), b = AT(work, at + quarter), c = AT(work, at + 2 * quarter),
                   d = AT(work, at + 3 * quarter);
        const pair even = plus(a, c), odd = plus(b, d);
        const pair early = times(minus(a, c), outer.x, outer.y),
                   late = times(minus(b, d), outer.y, -outer.x);
        AT(work, at) = plus(even, odd);
        AT(work, at + quarter) = times(minus(even, odd), inner.x, inner.y);
        AT(work, at + 2 * quarter) = plus(early, late);
        AT(work, at + 3 * quarter) = times(minus(early, late), inner.x, inner.y);
    }
    SYNCHRONISE();
}

VX_INLINE void inverse_stages(WORK pair *work, global const float2 *twiddles, int length,
                              int quarter) {
    for (int n = get_local_id(0); n < length / 4; n += get_local_size(0)) {
        const int k = n & (quarter - 1), at = 4 * (n - k) + k;
        const float2 outer = twiddles[2 * quarter + k], inner = twiddles[quarter + k];
        const pair a = AT(work, at), b = times(AT(work, at + quarter), inner.x, -inner.y),
                   c = AT(work, at + 2 * quarter),
                   d = times(AT(work, at + 3 * quarter), inner.x, -inner.y);
        const pair even = plus(a, b), odd = minus(a, b);
        const pair early = times(plus(c, d), outer.x, -outer.y),
                   late = times(minus(c, d), outer.y, outer.x);
        AT(work, at) = plus(even, early);
        AT(work, at + quarter) = plus(odd, late);
        AT(work, at + 2 * quarter) = minus(even, early);
        AT(work, at + 3 * quarter) = minus(odd, late);
    }
    SYNCHRONISE();
}

/* The spectrum stays in bit-reversed order, and the response follows the twiddles in that order. */
VX_INLINE void convolve(WORK pair *work, global const float2 *twiddles, int length) {
    global const float2 *response = twiddles + length;
    int span = length;
    for (; span >= 4; span /= 4)
        forward_stages(work, twiddles, length, span / 4);
    for (int n = get_local_id(0); n < length / 2; n += get_local_size(0)) {
        const pair a = AT(work, 2 * n), b = AT(work, 2 * n + 1);
        const pair low = scaled(span == 2 ? plus(a, b) : a, response[n].x),
                   high = scaled(span == 2 ? minus(a, b) : b, response[n].y);
        AT(work, 2 * n) = span == 2 ? plus(low, high) : low;
        AT(work, 2 * n + 1) = span == 2 ? minus(low, high) : high;
    }
    SYNCHRONISE();
    for (; span < length; span *= 4)
        inverse_stages(work, twiddles, length, span);
}
