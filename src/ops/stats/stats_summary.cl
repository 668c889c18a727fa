/* The first pass: lowest key, highest key, count and sum, at the speed of memory. Values have BYTES
 * bytes, and are loaded as the unsigned VALUE_T. Those of 8 bytes get no sum here. */
#if VX_CPU
#define LANES 8
#else
#define LANES 4
#endif
#define VECTOR(type) VX_JOIN(type, LANES)

#if BYTES == 8
#define WORD ulong
#define SIGNED_WORD long
#define INFINITE (0x7ffUL << 52)
#else
#define WORD uint
#define SIGNED_WORD int
#define INFINITE (0xffU << 23)
#endif
#define TOP (8 * (int)sizeof(WORD) - 1)
#define SUMS_FLOATS (FLOAT && BYTES == 4)

typedef VECTOR(WORD) words;
typedef VECTOR(VALUE_T) values;

typedef struct {
    words lowest, highest, count;
    VECTOR(ulong) keys;
    VECTOR(float) sum, error;
} lanes;

/* Adds what rounding takes from the sum to `error`. */
#define ADD_EXACTLY(type, sum, error, value)                \
    do {                                                    \
        const type total = sum + value, part = total - sum; \
        error += (sum - (total - part)) + (value - part);   \
        sum = total;                                        \
    } while (0)

/* All ones where the top bit is set. */
VX_INLINE words mask_of(words bits) {
    return VX_JOIN(as_, VECTOR(WORD))(VX_JOIN(as_, VECTOR(SIGNED_WORD))(bits) >> TOP);
}

VX_INLINE void take(lanes *own, values loaded, words valid, WORD sign) {
    const words bits = VX_CONVERT(VECTOR(WORD), loaded);
#if FLOAT
    const words magnitude = bits & (sign - 1), negative = mask_of(bits);
    const words key = (magnitude ^ negative) - negative + sign;
    valid &= mask_of(magnitude - INFINITE);
#else
    const words key = bits ^ sign;
#endif
    own->lowest = min(own->lowest, key | ~valid);
    own->highest = max(own->highest, key & valid);
    own->count -= valid;
#if SUMS_FLOATS
    const VECTOR(float) value = VX_JOIN(as_, VECTOR(float))(bits & valid);
    ADD_EXACTLY(VECTOR(float), own->sum, own->error, value);
#elif BYTES < 8
    own->keys += VX_CONVERT(VECTOR(ulong), key & valid);
#endif
}

VX_INLINE vx_partial merge(vx_partial a, vx_partial b) {
    a.lowest = min(a.lowest, b.lowest);
    a.highest = max(a.highest, b.highest);
    a.count += b.count;
#if SUMS_FLOATS
    const float2 left = as_float2(a.sum), right = as_float2(b.sum);
    float sum = left.x, error = left.y + right.y;
    ADD_EXACTLY(float, sum, error, right.x);
    a.sum = as_ulong((float2)(sum, error));
#else
    a.sum += b.sum;
#endif
    return a;
}

VX_INLINE vx_partial merge_lanes(const lanes *own) {
    vx_partial all = {ULONG_MAX, 0, 0, 0};
#pragma unroll
    for (int l = 0; l < LANES; l++) {
#define LANE(type, field) ((const type *)&own->field)[l]
        const vx_partial lane = {LANE(WORD, lowest), LANE(WORD, highest), LANE(WORD, count),
                                 SUMS_FLOATS
                                     ? as_ulong((float2)(LANE(float, sum), LANE(float, error)))
                                     : LANE(ulong, keys)};
        all = merge(all, lane);
    }
    return all;
}

/* Vectors `at`, `at + step` and so on, below `end`. */
VX_INLINE vx_partial summarise_vectors(global const VALUE_T *input, const vx_span span, int at,
                                       int step, int end) {
    const WORD sign = FLOAT ? (WORD)1 << TOP : (WORD)span.coding.sign;
    const words all = ~(words)0;
    lanes own = {all, 0, 0, 0, 0, 0};
    const bool dense = span.stride == 1 && (VX_CPU || span.offset % LANES == 0);
    const int whole = dense ? min(end, span.count / LANES) : 0;
#if VX_CPU
    for (; at < whole; at++)
        take(&own, VX_LOAD(global, VALUE_T, LANES, input + at * LANES), all, sign);
#else
    for (; at + (DEPTH - 1) * step < whole; at += DEPTH * step) {
        values loaded[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            loaded[d] = ((global const values *)input)[at + d * step];
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            take(&own, loaded[d], all, sign);
    }
#endif
    for (; at < end; at += step) {
        VALUE_T loaded[LANES];
        WORD valid[LANES];
#pragma unroll
        for (int l = 0; l < LANES; l++) {
            loaded[l] = input[(long)min(at * LANES + l, span.count - 1) * span.stride];
            valid[l] = at * LANES + l < span.count ? ~(WORD)0 : 0;
        }
        take(&own, VECTOR(vload)(0, loaded), VECTOR(vload)(0, valid), sign);
    }
    return merge_lanes(&own);
}

/* Each work group has a partial result, which launches after the `first` add to. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
summarise(global const VALUE_T *input, global vx_partial *partials, vx_span span, int first) {
    const int vectors = (span.count + LANES - 1) / LANES, items = get_global_size(0);
    const int item = get_global_id(0), group = get_group_id(0);
    input += span.offset;
#if VX_CPU
    const int share = (vectors + items - 1) / items;
    const vx_partial result =
        summarise_vectors(input, span, item * share, 1, min((item + 1) * share, vectors));
#else
    local vx_partial shared[GROUP];
    const int own = get_local_id(0);
    shared[own] = summarise_vectors(input, span, item, items, vectors);
    for (int apart = GROUP / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < apart)
            shared[own] = merge(shared[own], shared[own + apart]);
    }
    if (own != 0)
        return;
    const vx_partial result = shared[0];
#endif
    partials[group] = first ? result : merge(partials[group], result);
}
