/* The first pass: lowest key, highest key, count and sum, at the speed of memory. Values have BYTES
 * bytes, and are loaded as the unsigned VALUE_T. Those of 8 bytes get no sum here. */
#if BYTES == 8
#define INFINITE (0x7ffUL << 52)
#else
#define INFINITE (0xffU << 23)
#endif
#define TOP (8 * (int)sizeof(WORD) - 1)
#define SIGN ((WORD)1 << TOP)
#define SUMS_FLOATS (FLOAT && BYTES == 4)

/* The bounds of floats are quicker to find on keys that are 1 too low for negative values. */
typedef struct {
    WORD lowest, highest;
    uint count;
    ulong keys;
    float sum, error;
} gathered;

/* Adds what rounding takes from the sum to `error`. */
#define ADD_EXACTLY(type, sum, error, value)                \
    do {                                                    \
        const type total = sum + value, part = total - sum; \
        error += (sum - (total - part)) + (value - part);   \
        sum = total;                                        \
    } while (0)

VX_INLINE void take(gathered *own, WORD bits, WORD sign) {
#if SUMS_FLOATS
    if (!(fabs(as_float(bits)) < INFINITY))
        return;
    ADD_EXACTLY(float, own->sum, own->error, as_float(bits));
#elif FLOAT
    if ((bits & ~SIGN) >= INFINITE)
        return;
#endif
    const WORD key = FLOAT ? bits ^ ((WORD)((SIGNED_WORD)bits >> TOP) | SIGN) : bits ^ sign;
    own->lowest = min(own->lowest, key);
    own->highest = max(own->highest, key);
    own->count++;
    if (!FLOAT)
        own->keys += key;
}

VX_INLINE vx_partial partial_of(const gathered own) {
    const vx_partial partial = {own.lowest + (FLOAT ? own.lowest < SIGN : 0),
                                own.highest + (FLOAT ? own.highest < SIGN && own.count : 0),
                                own.count,
                                SUMS_FLOATS ? as_ulong((float2)(own.sum, own.error)) : own.keys};
    return partial;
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

#if VX_CPU
typedef VX_JOIN(WORD, 8) words;

/* All ones where the top bit is set. */
VX_INLINE words mask_of(words bits) {
    return VX_JOIN(as_, VX_JOIN(WORD, 8))(VX_JOIN(as_, VX_JOIN(SIGNED_WORD, 8))(bits) >> TOP);
}

/* What `take` does, for 8 values at a time. */
VX_INLINE vx_partial summarise_vectors(global const VALUE_T *input, int vectors, WORD sign) {
    words lowest = ~(WORD)0, highest = 0, count = 0;
    ulong8 keys = 0;
    float8 sum = 0, error = 0;
    for (int v = 0; v < vectors; v++) {
        const words bits = VX_CONVERT(VX_JOIN(WORD, 8), VX_LOAD(global, VALUE_T, 8, input + 8 * v));
        const words finite = FLOAT ? mask_of((bits & ~SIGN) - INFINITE) : ~(words)0;
        const words key = FLOAT ? bits ^ (mask_of(bits) | SIGN) : bits ^ sign;
        lowest = min(lowest, key | ~finite);
        highest = max(highest, key & finite);
        count -= finite;
#if SUMS_FLOATS
        ADD_EXACTLY(float8, sum, error, as_float8(bits & finite));
#elif BYTES < 8
        keys += VX_CONVERT(ulong8, key);
#endif
    }
    vx_partial all = {ULONG_MAX, 0, 0, 0};
    for (int l = 0; l < 8; l++) {
#define LANE(type, vector, l) ((const type *)&vector)[l]
        const gathered lane = {LANE(WORD, lowest, l), LANE(WORD, highest, l),
                               LANE(WORD, count, l),  LANE(ulong, keys, l),
                               LANE(float, sum, l),   LANE(float, error, l)};
        all = merge(all, partial_of(lane));
    }
    return all;
}

/* A work item takes a stretch of the values. */
VX_INLINE vx_partial summarise_share(global const VALUE_T *input, const vx_span span) {
    const int items = get_global_size(0), share = (span.count + items - 1) / items;
    const int start = min((int)get_global_id(0) * share, span.count);
    const int end = min(start + share, span.count);
    const int vectors = span.stride == 1 ? (end - start) / 8 : 0;
    gathered own = {~(WORD)0};
    for (long v = start + 8 * vectors; v < end; v++)
        take(&own, input[v * span.stride], span.coding.sign);
    return merge(partial_of(own), summarise_vectors(input + start, vectors, span.coding.sign));
}
#else
#define WIDTH (16 / BYTES)

VX_INLINE VALUE_T value_in(uint4 loaded, int index) {
#if BYTES == 8
    return as_ulong(index ? loaded.hi : loaded.lo);
#else
    const int word = index * BYTES / 4;
    const uint2 pair = word < 2 ? loaded.lo : loaded.hi;
    return (VALUE_T)((word % 2 ? pair.y : pair.x) >> index * BYTES % 4 * 8);
#endif
}

/* Work items take turns. Loads are made a round ahead, which keeps the compiler from moving each
 * down to its use, where it would be waited for alone. */
VX_INLINE vx_partial summarise_share(global const VALUE_T *input, const vx_span span) {
    const int item = get_global_id(0), items = get_global_size(0);
    const int head = (int)(-span.offset & (WIDTH - 1));
    const int vectors = span.stride == 1 ? max(span.count - head, 0) / WIDTH : 0;
    global const uint4 *aligned = (global const uint4 *)(input + head);
    gathered own = {~(WORD)0};
    uint4 ahead[DEPTH];
#pragma unroll
    for (int d = 0; d < DEPTH; d++)
        ahead[d] = item + d * items < vectors ? aligned[item + d * items] : (uint4)0;
    for (int round = item; round < vectors; round += DEPTH * items)
#pragma unroll
        for (int d = 0; d < DEPTH; d++) {
            const uint4 now = ahead[d];
            const int at = round + d * items, next = at + DEPTH * items;
            if (next < vectors)
                ahead[d] = aligned[next];
            if (at >= vectors)
                break;
#pragma unroll
            for (int v = 0; v < WIDTH; v++)
                take(&own, value_in(now, v), span.coding.sign);
        }
    for (int v = item; v < span.count - vectors * WIDTH; v += items)
        take(&own, input[(long)(v < head ? v : v + vectors * WIDTH) * span.stride],
             span.coding.sign);
    return partial_of(own);
}
#endif

/* Each work group has a partial result, which launches after the `first` add to. */
kernel void summarise(global const VALUE_T *input, global vx_partial *partials, vx_span span,
                      int first) {
    vx_partial result = summarise_share(input + span.offset, span);
#if !VX_CPU
    local vx_partial shared[LARGEST_GROUP];
    const int own = get_local_id(0), size = get_local_size(0);
    shared[own] = result;
    for (int apart = LARGEST_GROUP / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < apart && own + apart < size)
            shared[own] = result = merge(result, shared[own + apart]);
    }
    if (own != 0)
        return;
#endif
    global vx_partial *partial = partials + get_group_id(0);
    *partial = first ? result : merge(*partial, result);
}
