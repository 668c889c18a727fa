/* A recursive (IIR) Gaussian along the second axis, in the manner of Deriche's. */

#if VX_CPU
typedef VX_JOIN(REAL_T, LINES) bundle;
#define LOAD_BUNDLE(at) VX_LOAD(private, REAL_T, LINES, at)
#define STORE_BUNDLE(at, value) VX_STORE(private, REAL_T, LINES, at, value)
#else
typedef real bundle;
#define LOAD_BUNDLE(at) (*(at))
#define STORE_BUNDLE(at, value) (*(at) = (value))
#endif

/* Each wave is a complex one-pole filter, an exponential moving average. `lost` is the compensation
 * of Kahan summation, without which a wide Gaussian's tiny steps would be rounded away. */
typedef struct recursion {
    bundle mean[VX_WAVES][2], lost[VX_WAVES][2];
    bundle latest; /* the last finite value, which stands in for any other */
    bundle spoilt; /* steps until the last NaN or infinity is out of reach */
    bundle begun;
} recursion;

#define IF_FINITE(value, then, otherwise) ((value) - (value) == 0 ? (then) : (otherwise))

/* `numbers` holds each wave's complex rate and weight. */
VX_INLINE bundle advance(recursion *r, bundle value, const real *numbers, int reach) {
    r->spoilt = IF_FINITE(value, HIGHER(r->spoilt - 1, (bundle)0), (bundle)(reach + 1));
    r->latest = IF_FINITE(value, value, r->latest);
    bundle result = 0;
    VX_EACH(w, VX_WAVES) {
        const real *wave = numbers + 4 * w;
        /* The initial state is the steady state for the first finite value. */
        r->mean[w][0] = r->begun > 0 ? r->mean[w][0] : r->latest;
        const bundle re = r->latest - r->mean[w][0], im = r->mean[w][1];
        const bundle change[2] = {VX_MADD(wave[0], re, VX_MADD(wave[1], im, r->lost[w][0])),
                                  VX_MADD(wave[1], re, VX_MADD(-wave[0], im, r->lost[w][1]))};
        VX_EACH(part, 2) {
            const bundle before = r->mean[w][part];
            r->mean[w][part] += change[part];
            r->lost[w][part] = change[part] - (r->mean[w][part] - before);
        }
        result = VX_MADD(wave[2], r->mean[w][0], result);
        result = VX_MADD(-wave[3], r->mean[w][1], result);
    }
    r->begun = IF_FINITE(value, (bundle)1, r->begun);
    return r->spoilt > 0 ? (bundle)NAN : result;
}

/* A Gaussian at a cost that does not grow with sigma: one recursion forwards and one back. Both
 * warm up from a radius outside each block, and the blocks are the image's, not the piece's. The
 * output is always of the working type. */
kernel void filter_recurse(global const void *restrict source, global void *restrict output,
                           const vx_filter_args args, constant TABLE_T *table) {
    const int x = get_global_id(0) * LINES, z = get_global_id(2), reach = args.radius[1];
    const int lines = LOWER(LINES, args.size[0] - x), first = args.first[1];
    const int block = first - args.phase + get_global_id(1) * args.block;
    const int low = HIGHER(block, first),
              high = LOWER(block + args.block, first + args.size[1]) - 1;
    if (lines <= 0 || low > high)
        return;
    real numbers[4 * VX_WAVES + 1], each[LINES] = {0};
    UNROLL for (int n = 0; n <= 4 * VX_WAVES; n++) numbers[n] = table[args.table[1] + n];
    ROLLED for (int step = 1; step >= -1; step -= 2) {
        recursion r = {0};
        const int start = step > 0 ? block - reach : block + args.block - 1 + reach;
        for (int y = CLAMP(args, start, 1); y != (step > 0 ? high + 1 : low - 1); y += step) {
            const offset_t at = SOURCE_AT(args, args.first[0] + x, y, args.first[2] + z);
            BY_SOURCE_TYPE(args, pixels,
                           EACH_LINE(line, lines) each[line] =
                               READ(source, args, pixels, at, line * SOURCE_STRIDE(args, 0)))
            const bundle result = advance(&r, LOAD_BUNDLE(each), numbers, reach);
            if (y < low || y > high)
                continue;
            global real *to = (global real *)output + OUTPUT_AT(args, x, y - first, z);
            /* Both directions count the centre. */
            STORE_BUNDLE(each,
                         step > 0 ? VX_MADD(-numbers[4 * VX_WAVES], r.latest, result) : result);
            EACH_LINE(line, lines)
            to[line * OUTPUT_STRIDE(args, 0)] =
                each[line] + (step > 0 ? 0 : to[line * OUTPUT_STRIDE(args, 0)]);
        }
    }
}
