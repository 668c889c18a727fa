/* Linear passes along the second axis. A CPU's work item takes neighbouring lines together. */

#if VX_CPU
#define LINES VX_CPU_LINES
typedef VX_JOIN(REAL_T, LINES) bundle;
#define LOAD_BUNDLE(at) VX_LOAD(private, REAL_T, LINES, at)
#define STORE_BUNDLE(at, value) VX_STORE(private, REAL_T, LINES, at, value)
#else
#define LINES 1
typedef real bundle;
#define LOAD_BUNDLE(at) (*(at))
#define STORE_BUNDLE(at, value) (*(at) = (value))
#endif

#define EACH_LINE for (int line = 0; line < (VX_CPU ? lines : 1); line++)

/* Smooths only where a voxel is kept. */
kernel void filter_decimate(PASS_PARAMETERS) {
    FIND_ROW;
    const int highest = args.first[1] + y * args.step[1] - args.radius[1];
    EACH_X(LINES) {
        const int lines = LOWER(LINES, args.size[0] - x);
        const offset_t column = SOURCE_AT(args.first[0] + x, 0, args.first[2] + z);
        real sums[LINES] = {0};
        WITH_SOURCE(for (int k = 0; k <= 2 * args.radius[1] + args.between; k++) {
            const offset_t at = column + HELD(highest + k, 1) * SOURCE_STRIDE(1);
            const real tap = table[args.table[1] + k];
            EACH_LINE sums[line] = VX_MADD(READ(at, line * SOURCE_STRIDE(0)), tap, sums[line]);
        })
        WITH_OUTPUT(EACH_LINE WRITE(OUTPUT_AT(x, y, z), line * OUTPUT_STRIDE(0), sums[line]))
    }
}

/* Each wave is a complex running mean. What its additions round away is carried along, or a wide
 * Gaussian's tiny steps would be lost. */
typedef struct recursion {
    bundle mean[VX_WAVES][2], lost[VX_WAVES][2];
    bundle latest; /* the last finite value, which stands in for any other */
    bundle spoilt; /* steps until the last such other is out of reach */
    bundle begun;
} recursion;

#define IF_FINITE(value, then, otherwise) ((value) - (value) == 0 ? (then) : (otherwise))

/* `numbers` holds each wave's complex rate and weight. */
VX_INLINE bundle advance(recursion *r, bundle value, const real *numbers, int reach) {
    r->spoilt = IF_FINITE(value, HIGHER(r->spoilt - 1, (bundle)0), (bundle)(reach + 1));
    r->latest = IF_FINITE(value, value, r->latest);
    bundle result = 0;
    UNROLLED for (int w = 0; w < VX_WAVES; w++) {
        const real *wave = numbers + 4 * w;
        /* As if the first finite value had held for ever. */
        r->mean[w][0] = r->begun > 0 ? r->mean[w][0] : r->latest;
        const bundle re = r->latest - r->mean[w][0], im = r->mean[w][1];
        const bundle change[2] = {VX_MADD(wave[0], re, VX_MADD(wave[1], im, r->lost[w][0])),
                                  VX_MADD(wave[1], re, VX_MADD(-wave[0], im, r->lost[w][1]))};
        UNROLLED for (int part = 0; part < 2; part++) {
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
 * start afresh a radius outside each block, and the blocks are the image's, not the piece's. The
 * output is always of the working type. */
kernel void filter_recurse(PASS_PARAMETERS) {
    const int x = get_global_id(0) * LINES, z = get_global_id(2), reach = args.radius[1];
    const int lines = LOWER(LINES, args.size[0] - x), first = args.first[1];
    const int block = first - args.phase + get_global_id(1) * args.block;
    const int low = HIGHER(block, first),
              high = LOWER(block + args.block, first + args.size[1]) - 1;
    if (lines <= 0 || low > high)
        return;
    real numbers[4 * VX_WAVES + 1], each[LINES] = {0};
    UNROLLED for (int n = 0; n <= 4 * VX_WAVES; n++) numbers[n] = table[args.table[1] + n];
    ROLLED for (int step = 1; step >= -1; step -= 2) {
        recursion r = {0};
        const int start = step > 0 ? block - reach : block + args.block - 1 + reach;
        for (int y = HELD(start, 1); y != (step > 0 ? high + 1 : low - 1); y += step) {
            const offset_t at = SOURCE_AT(args.first[0] + x, y, args.first[2] + z);
            WITH_SOURCE(EACH_LINE each[line] = READ(at, line * SOURCE_STRIDE(0)))
            const bundle result = advance(&r, LOAD_BUNDLE(each), numbers, reach);
            if (y < low || y > high)
                continue;
            global real *to = (global real *)output + OUTPUT_AT(x, y - first, z);
            /* Both directions count the centre. */
            STORE_BUNDLE(each,
                         step > 0 ? VX_MADD(-numbers[4 * VX_WAVES], r.latest, result) : result);
            EACH_LINE to[line * OUTPUT_STRIDE(0)] =
                each[line] + (step > 0 ? 0 : to[line * OUTPUT_STRIDE(0)]);
        }
    }
}
