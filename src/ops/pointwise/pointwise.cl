/* The formula is an argument, so that all operations on the same types share a program.
 * A work item does RUN values. One value of the other image serves SPREAD of them. */
typedef OTHER_T other_t;

#define OTHER_EMULATED (OTHER_FLOAT && OTHER_BYTES == 8 && !VX_FLOAT64)

typedef union {
    ulong bits;
    in_t in;
    real real;
} number;

VX_INLINE number number_of(ulong bits) {
    const number both = {bits};
    return both;
}

/* a <= b for float64 values that are held as their bits. */
VX_INLINE bool bits_at_most(ulong a, ulong b) {
    const long left = a & LONG_MAX, right = b & LONG_MAX, infinity = 0x7ffL << 52;
    return left <= infinity && right <= infinity &&
           (a >> 63 ? -left : left) <= (b >> 63 ? -right : right);
}

VX_INLINE bool in_at_most(in_t a, in_t b) {
    return IN_EMULATED ? bits_at_most(a, b) : a <= b;
}

VX_INLINE bool out_at_most(out_t a, out_t b) {
    return OUT_EMULATED ? bits_at_most(a, b) : a <= b;
}

/* Both values are computed first, so that a loop of these has no branch. */
VX_INLINE out_t choose(bool condition, out_t yes, out_t no) {
    return condition ? yes : no;
}

/* Both keep a NaN from either side. */
VX_INLINE out_t lesser(out_t a, out_t b) {
    return out_at_most(a, b) || !out_at_most(a, a) ? a : b;
}

VX_INLINE out_t greater(out_t a, out_t b) {
    return out_at_most(b, a) || !out_at_most(a, a) ? a : b;
}

/* A GPU's float32 division may be 2.5 units off, which would turn 6 / 3 into 1 when truncated. */
VX_INLINE real quotient(real a, real b) {
    const real rough = a / b;
#if VX_CPU
    return rough;
#else
    const real refined = rough + fma(-rough, b, a) / b;
    return sizeof(real) == 8 ? rough : NOT_FINITE(refined) || rough == 0 ? rough : refined;
#endif
}

VX_INLINE real other_to_real(other_t value) {
#if OTHER_EMULATED
    return emulated_to_float(value);
#else
    return (real)value;
#endif
}

DEFINE_COPY(copy_other, OTHER, other_to_real)

VX_INLINE bool is_zero(other_t value) {
    return OTHER_EMULATED ? (ulong)value << 1 == 0 : value == 0;
}

/* Measured from the nearer end, so that both ends map exactly. */
VX_INLINE real map_range(real value, const vx_formula f) {
    const real low = number_of(f.from[0]).real, high = number_of(f.from[1]).real;
    const bool held = f.kind == VX_WINDOW;
    value = held && value < low ? low : value;
    value = held && value > high ? high : value;
    const bool upper = value - low > high - value;
    const real rise = (value - (upper ? high : low)) * number_of(f.gain).real;
    return (upper ? number_of(f.to[1]).real : number_of(f.to[0]).real) +
           quotient(rise, number_of(f.divisor).real);
}

/* A CPU loops over memory, which its compiler vectorises. A GPU works on registers. */
#if VX_CPU
#define PLACE global
#define EACH(result)                \
    for (int i = 0; i < count; i++) \
    out[i] = result
#else
#define PLACE private
#define EACH(result) _Pragma("unroll") for (int i = 0; i < RUN; i++) out[i] = result
#endif

VX_INLINE void apply(PLACE const in_t *in, PLACE const other_t *other, PLACE out_t *out, int count,
                     const vx_formula f) {
    const out_t low = out_from_bits(f.to[0]), high = out_from_bits(f.to[1]);
#if HAS_OTHER
#define OTHER other[VX_CPU ? i / SPREAD : i]
    if (f.kind == VX_ADD)
        EACH(from_real(to_real(in[i]) + other_to_real(OTHER)));
    else if (f.kind == VX_SUBTRACT)
        EACH(from_real(to_real(in[i]) - other_to_real(OTHER)));
    else if (f.kind == VX_MULTIPLY)
        EACH(from_real(to_real(in[i]) * other_to_real(OTHER)));
    else if (f.kind == VX_DIVIDE)
        EACH(from_real(quotient(to_real(in[i]), other_to_real(OTHER))));
    else if (f.kind == VX_MINIMUM)
        EACH(lesser(copy_value(in[i]), copy_other(OTHER)));
    else if (f.kind == VX_MAXIMUM)
        EACH(greater(copy_value(in[i]), copy_other(OTHER)));
    else
        EACH(choose(is_zero(OTHER), low, copy_value(in[i])));
#else
    const in_t first = number_of(f.from[0]).in, last = number_of(f.from[1]).in;
    if (f.kind == VX_THRESHOLD)
        EACH(choose(in_at_most(first, in[i]) && in_at_most(in[i], last), high, low));
    else if (f.kind == VX_CLAMP)
        EACH(lesser(greater(copy_value(in[i]), low), high));
    else if (f.kind == VX_LINEAR)
        EACH(from_real(VX_MADD(to_real(in[i]), number_of(f.gain).real, number_of(f.to[0]).real)));
    else if (f.kind == VX_QUOTIENT)
        EACH(from_real(quotient(to_real(in[i]), number_of(f.divisor).real)));
    else
        EACH(from_real(map_range(to_real(in[i]), f)));
#endif
}

VX_INLINE void watch(PLACE const in_t *in, int count, const vx_formula f, global int *flags) {
    const in_t first = number_of(f.from[0]).in, last = number_of(f.from[1]).in;
    int inside = 1;
    for (int i = 0; i < count; i++)
        inside &= in_at_most(first, in[i]) & in_at_most(in[i], last);
    if (!inside)
        atomic_or(flags + get_group_id(0) % VX_FLAGS, 1);
}

#define ROW(rows) \
    (rows.offset + get_global_id(1) * rows.stride[0] + get_global_id(2) * rows.stride[1])
#define VECTOR(type) VX_JOIN(type, RUN)
#define LANES(type)       \
    union {               \
        VECTOR(type) all; \
        type at[RUN];     \
    }

kernel void pointwise(global const in_t *input, global const other_t *other, global out_t *output,
                      global int *flags, vx_pointwise_args args) {
    const long first = (long)get_global_id(0) * RUN;
    if (first >= args.length)
        return;
    const int count = (int)min(args.length - first, (long)RUN);
    const long input_at = ROW(args.input) + first, output_at = ROW(args.output) + first;
    const long other_at = ROW(args.other) + first / SPREAD;
#if VX_CPU
    apply(input + input_at, other + other_at, output + output_at, count, args.formula);
    if (!HAS_OTHER && args.watch)
        watch(input + input_at, count, args.formula, flags);
#else
    LANES(IN_T) a;
    LANES(OTHER_T) b;
    LANES(OUT_T) result;
    const bool aligned =
        SPREAD == 1 && count == RUN && (input_at | other_at | output_at) % RUN == 0;
    if (aligned) {
        a.all = *(global const VECTOR(IN_T) *)(input + input_at);
        if (HAS_OTHER)
            b.all = *(global const VECTOR(OTHER_T) *)(other + other_at);
    } else {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            const int within = min(i, count - 1);
            a.at[i] = input[input_at + within];
            if (HAS_OTHER)
                b.at[i] = other[other_at + ((int)(first % SPREAD) + within) / SPREAD];
        }
    }
    apply(a.at, b.at, result.at, RUN, args.formula);
    if (!HAS_OTHER && args.watch)
        watch(a.at, RUN, args.formula, flags);
    if (aligned) {
        *(global VECTOR(OUT_T) *)(output + output_at) = result.all;
        return;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (i < count)
            output[output_at + i] = result.at[i];
#endif
}
