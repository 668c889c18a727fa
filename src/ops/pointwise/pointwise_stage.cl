/* One pointwise operation. Alone, its formula is an argument, so that all operations on the same
 * types share a program. One value of the other image serves SPREAD of the input's. */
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

/* The same for limits that are not NaN, in two instructions. */
VX_INLINE out_t held_within(out_t value, out_t low, out_t high) {
    if (OUT_EMULATED)
        return lesser(greater(value, low), high);
    value = value < low ? low : value;
    return value > high ? high : value;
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

#undef IN_SPACE
#undef OUT_SPACE
#if STAGE == 0
#define IN_SPACE IMAGE_SPACE
#else
#define IN_SPACE private
#endif
#if STAGE == STAGES - 1
#define OUT_SPACE IMAGE_SPACE
#else
#define OUT_SPACE private
#endif

VX_INLINE void apply(IN_SPACE const in_t *in, IMAGE_SPACE const other_t *other,
                     OUT_SPACE out_t *out, int count, const vx_formula f) {
    const out_t low = out_from_bits(f.to[0]), high = out_from_bits(f.to[1]);
#if OTHER_SLOT >= 0
    const int spread = VX_CPU ? SPREAD : 1;
    if (f.kind == VX_ADD)
        EACH_VALUE(i, count)
            out[i] = from_real(to_real(in[i]) + other_to_real(other[i / spread]));
    else if (f.kind == VX_SUBTRACT)
        EACH_VALUE(i, count)
            out[i] = from_real(to_real(in[i]) - other_to_real(other[i / spread]));
    else if (f.kind == VX_MULTIPLY)
        /* Adding -0, which no compiler can see, keeps the next stage's sum out of an FMA. */
        EACH_VALUE(i, count)
            out[i] = from_real(
                VX_MADD(to_real(in[i]), other_to_real(other[i / spread]), number_of(f.to[0]).real));
    else if (f.kind == VX_DIVIDE)
        EACH_VALUE(i, count)
            out[i] = from_real(quotient(to_real(in[i]), other_to_real(other[i / spread])));
    else if (f.kind == VX_MINIMUM)
        EACH_VALUE(i, count)
            out[i] = lesser(copy_value(in[i]), copy_other(other[i / spread]));
    else if (f.kind == VX_MAXIMUM)
        EACH_VALUE(i, count)
            out[i] = greater(copy_value(in[i]), copy_other(other[i / spread]));
    else
        EACH_VALUE(i, count)
            out[i] = choose(is_zero(other[i / spread]), low, copy_value(in[i]));
#else
    const in_t first = number_of(f.from[0]).in, last = number_of(f.from[1]).in;
    if (f.kind == VX_THRESHOLD)
        EACH_VALUE(i, count)
            out[i] = choose(in_at_most(first, in[i]) && in_at_most(in[i], last), high, low);
    else if (f.kind == VX_CLAMP)
        EACH_VALUE(i, count)
            out[i] = held_within(copy_value(in[i]), low, high);
    else if (f.kind == VX_LINEAR)
        EACH_VALUE(i, count)
            out[i] =
                from_real(VX_MADD(to_real(in[i]), number_of(f.gain).real, number_of(f.to[0]).real));
    else if (f.kind == VX_QUOTIENT)
        EACH_VALUE(i, count)
            out[i] = from_real(quotient(to_real(in[i]), number_of(f.divisor).real));
    else
        EACH_VALUE(i, count)
            out[i] = from_real(map_range(to_real(in[i]), f));
#endif
}

/* Whether every value lies within the formula's `from`. */
VX_INLINE int all_fit(IN_SPACE const in_t *in, int count, const vx_formula f) {
    const in_t first = number_of(f.from[0]).in, last = number_of(f.from[1]).in;
    int inside = 1;
    EACH_VALUE(i, count) {
        inside &= (in_at_most(first, in[i]) & in_at_most(in[i], last)) |
                  (OUT_FLOAT && !IN_EMULATED && NOT_FINITE(to_real(in[i])));
    }
    return inside;
}

/* Takes the kernel's input through all stages up to this one. Gives 0 if a watched value does not
 * fit. */
VX_INLINE int run_stages(IMAGE_SPACE const S0_IN_T *input, OUT_SPACE out_t *out, const stretch *s,
                         const vx_pointwise_args *args) {
#if OTHER_SLOT >= 0
    global const other_t *other = (global const other_t *)s->others[OTHER_SLOT] +
                                  row_offset(args->others[OTHER_SLOT]) + s->first / SPREAD;
#else
    global const other_t *other = 0;
#endif
#if !VX_CPU
    LANES(OTHER_T) loaded;
    if (OTHER_SLOT >= 0 && SPREAD == 1 && s->aligned)
        loaded.all = *(global const VX_JOIN(OTHER_T, RUN) *)other;
    else if (OTHER_SLOT >= 0)
        EACH_VALUE(i, RUN)
            loaded.at[i] = other[((int)(s->first % SPREAD) + min(i, s->count - 1)) / SPREAD];
#endif
#if STAGE == 0
    IN_SPACE const in_t *in = input;
    const int fit = 1;
#else
    in_t in[VX_CPU ? 1 : RUN];
    const int fit = OF_EARLIER_STAGE(run_stages)(input, in, s, args);
#endif
    vx_formula formula = args->formulas[STAGE];
    formula.kind = STAGES > 1 ? KIND : formula.kind;
#if VX_CPU
    apply(in, other, out, s->count, formula);
#else
    apply(in, loaded.at, out, RUN, formula);
#endif
    const bool watched = STAGES > 1 ? WATCHED : OTHER_SLOT < 0 && args->watched;
    return watched ? fit & all_fit(in, s->count, formula) : fit;
}
