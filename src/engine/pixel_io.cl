/* From the input's type to the type of arithmetic, and on to the output's. */
typedef IN_T in_t;
typedef OUT_T out_t;
typedef REAL_T real;
typedef VX_JOIN(REAL_T, 3) real3;
typedef VX_JOIN(REAL_T, 4) real4;
typedef VX_JOIN(REAL_T, 8) real8;
typedef OFFSET_T offset_t;

#define CONVERT(type) VX_JOIN(convert_, type)
#define SATURATE(type) VX_JOIN(CONVERT(type), _sat)

/* A device without float64 holds such values as their bits. */
#define IN_EMULATED (IN_FLOAT && IN_BYTES == 8 && !VX_FLOAT64)
#define OUT_EMULATED (OUT_FLOAT && OUT_BYTES == 8 && !VX_FLOAT64)

/* IN_T is ushort, and holds the bits of a half. */
#ifdef IN_FLOAT16
#undef IN_FLOAT
#define IN_FLOAT 1
#endif

/* Arithmetic, not a library call, so that compilers can vectorise around it. */
#define NOT_FINITE(value) ((value) - (value) != 0)

VX_INLINE float emulated_to_float(ulong value) {
    const int exponent = (int)(value >> 52) & 0x7ff;
    const ulong mantissa = value & ((1UL << 52) - 1);
    const float magnitude = exponent == 0x7ff
                                ? (mantissa ? NAN : INFINITY)
                                : ldexp((float)(mantissa | 1UL << 52), exponent - 1075);
    return value >> 63 ? -magnitude : magnitude;
}

VX_INLINE real to_real(in_t value) {
#if IN_EMULATED
    return emulated_to_float(value);
#elif defined(IN_FLOAT16)
    return vload_half(0, (const half *)&value);
#else
    return (real)value;
#endif
}

#if !OUT_FLOAT && OUT_BYTES <= 2
#define OUT_HIGHEST ((1 << (8 * OUT_BYTES - OUT_SIGNED)) - 1)
#define OUT_LOWEST (OUT_SIGNED ? -OUT_HIGHEST - 1 : 0)

/* For a scalar or a vector. Adding and removing 1.5 / epsilon rounds halves to even. */
#define FIT_SMALL_INTEGER(value)                                       \
    do {                                                               \
        const real magic = sizeof(real) == 4 ? 0x1.8p23f : 0x1.8p52f;  \
        value = value == value ? value : (real)0;                      \
        value = value > (real)OUT_LOWEST ? value : (real)OUT_LOWEST;   \
        value = value < (real)OUT_HIGHEST ? value : (real)OUT_HIGHEST; \
        if (!TRUNCATE)                                                 \
            value = (value + magic) - magic;                           \
    } while (0)
#endif

VX_INLINE out_t from_real(real value) {
#if OUT_EMULATED
    const ulong sign = (ulong)(as_uint(value) >> 31) << 63;
    if (value == 0 || NOT_FINITE(value))
        return value == 0 ? sign : sign | 0x7ffUL << 52 | (ulong)(value != value) << 51;
    int exponent;
    const uint mantissa = as_uint(frexp(value, &exponent)) & 0x7fffff;
    return sign | (ulong)(exponent + 1022) << 52 | (ulong)mantissa << 29;
#elif OUT_FLOAT
    return (out_t)value;
#elif OUT_BYTES <= 2
    FIT_SMALL_INTEGER(value);
    return (out_t)(int)value;
#else
    /* Spelt out, because drivers disagree on saturating conversions from floats. */
    const ulong highest = ~0UL >> (64 - 8 * OUT_BYTES + OUT_SIGNED);
    const real past_highest = 2 * (real)(highest / 2 + 1), lowest = OUT_SIGNED ? -past_highest : 0;
    const real whole = value != value ? 0 : TRUNCATE ? trunc(value) : rint(value);
    return whole >= past_highest ? (out_t)highest : (out_t)(whole < lowest ? lowest : whole);
#endif
}

#if OUT_FLOAT
#define FROM_INTEGER(value, as_real) from_real(as_real(value))
#else
#define FROM_INTEGER(value, as_real) SATURATE(OUT_T)(value)
#endif

/* Exact wherever the output's type can hold the value. `side` begins the defines of its type. */
#define DEFINE_COPY(name, side, as_real)                                                           \
    VX_INLINE out_t name(side##_T value) {                                                         \
        if (side##_BYTES == OUT_BYTES && side##_FLOAT == OUT_FLOAT && side##_SIGNED == OUT_SIGNED) \
            return value;                                                                          \
        return side##_FLOAT ? from_real(as_real(value)) : FROM_INTEGER(value, as_real);            \
    }

DEFINE_COPY(copy_value, IN, to_real)

VX_INLINE out_t out_from_bits(ulong bits) {
    union {
        ulong bits;
        out_t value;
    } both = {bits};
    return both.value;
}
