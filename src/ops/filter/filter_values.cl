/* What filters work on. Linear ones compute with `real`. Those that only compare (RANK) use
 * integer keys, which keep every bit of every pixel type. */

#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define HIGHER(a, b) ((a) > (b) ? (a) : (b))
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define CLAMP(args, index, axis) LOWER(HIGHER(index, 0), args.last[axis])

#if !RANK
#define WORK_T REAL_T
#define TABLE_T real
#elif IN_BYTES == 8
#define WORK_T long
#define BITS_T ulong
#define TABLE_T short
#else
#define WORK_T int
#define BITS_T uint
#define TABLE_T short
#endif

typedef WORK_T work;

/* Values of a row that a work item takes together. A GPU's lie a warp apart, so that its loads
 * coalesce. */
#if VX_CPU
#define LANES VX_CPU_LANES
#define LANE_STEP 1
#define LOAD_LANES(space, at) VX_LOAD(space, WORK_T, LANES, at)
#else
#define LANES VX_GPU_LANES
#define LANE_STEP VX_GPU_LANE_STEP
#define LOAD_LANES(space, at) \
    (lanes)((at)[0], (at)[LANE_STEP], (at)[2 * LANE_STEP], (at)[3 * LANE_STEP])
#endif

typedef VX_JOIN(WORK_T, LANES) lanes;
#define STORE_LANES(space, at, value) VX_STORE(space, WORK_T, LANES, at, value)

#if RANK

#define HIGHEST_KEY ((work)(~(BITS_T)0 >> 1))
#define LOWEST_KEY (-HIGHEST_KEY - 1)

/* Keys sort as the values do, as in a radix sort, or in reverse if `inverted`. That leaves NaNs at
 * both ends, and adding NAN_COUNT wraps them all round to the bottom. */
#define NAN_COUNT (((BITS_T)1 << (IN_BYTES == 8 ? 52 : 23)) - 1)
#define MAGNITUDE_IF_NEGATIVE(bits) (((work)(bits) >> (8 * IN_BYTES - 1)) & HIGHEST_KEY)
#define UNSIGNED_SHIFT (!IN_SIGNED && IN_BYTES >= 4 ? LOWEST_KEY : 0)

VX_INLINE work key_of(in_t value, int inverted) {
#if IN_FLOAT
    const BITS_T bits = VX_JOIN(as_, BITS_T)(value);
    return (bits ^ MAGNITUDE_IF_NEGATIVE(bits) ^ (work)-inverted) + NAN_COUNT;
#else
    return (work)value ^ UNSIGNED_SHIFT ^ (work)-inverted;
#endif
}

VX_INLINE out_t value_of(work key, int inverted) {
#if IN_FLOAT
    const BITS_T bits = ((BITS_T)key - NAN_COUNT) ^ (work)-inverted;
    return VX_JOIN(as_, OUT_T)((BITS_T)(bits ^ MAGNITUDE_IF_NEGATIVE(bits)));
#else
    return (out_t)(key ^ UNSIGNED_SHIFT ^ (work)-inverted);
#endif
}

#define FROM_PIXEL key_of
#define TO_PIXEL value_of
#define SOURCE_VARIES 0
#define OUTPUT_VARIES 0

#else

#define FROM_PIXEL(value, inverted) to_real(value)
#define TO_PIXEL(value, inverted) from_real(value)
#define SOURCE_VARIES (!IN_FLOAT || IN_BYTES != sizeof(real))
#define OUTPUT_VARIES (!OUT_FLOAT || OUT_BYTES != sizeof(real))

#endif

/* A pass's buffers hold either the image's pixels or `work`. Loop unswitching: these two run a
 * statement with the constant `pixels` saying which, so that no loop in it tests the type. */
#define BY_SOURCE_TYPE(args, pixels, statement) \
    if (!SOURCE_VARIES || args.from_pixels) {   \
        const bool pixels = true;               \
        statement;                              \
    } else {                                    \
        const bool pixels = false;              \
        statement;                              \
    }

#define BY_OUTPUT_TYPE(args, pixels, statement) \
    if (!OUTPUT_VARIES || args.to_pixels) {     \
        const bool pixels = true;               \
        statement;                              \
    } else {                                    \
        const bool pixels = false;              \
        statement;                              \
    }

#define READ(source, args, pixels, base, at)                                        \
    (pixels ? FROM_PIXEL(((global const in_t *)source + (base))[at], args.inverted) \
            : ((global const work *)source + (base))[at])

#define WRITE(output, args, pixels, base, at, value)                                \
    do {                                                                            \
        if (pixels)                                                                 \
            ((global out_t *)output + (base))[at] = TO_PIXEL(value, args.inverted); \
        else                                                                        \
            ((global work *)output + (base))[at] = (value);                         \
    } while (0)

/* Offsets, in values. SOURCE_AT takes an index into the source's box, and the others one into the
 * launch's. */
#define SOURCE_STRIDE(args, axis) ((offset_t)args.source_stride[axis])
#define OUTPUT_STRIDE(args, axis) ((offset_t)args.output_stride[axis])
#define SOURCE_AT(args, x, y, z)                                                              \
    ((offset_t)args.source_offset + (x)*SOURCE_STRIDE(args, 0) + (y)*SOURCE_STRIDE(args, 1) + \
     (z)*SOURCE_STRIDE(args, 2))
#define CENTRE_AT(args, x, y, z) \
    SOURCE_AT(args, args.first[0] + x, args.first[1] + y, args.first[2] + z)
#define OUTPUT_AT(args, x, y, z)                                                              \
    ((offset_t)args.output_offset + (x)*OUTPUT_STRIDE(args, 0) + (y)*OUTPUT_STRIDE(args, 1) + \
     (z)*OUTPUT_STRIDE(args, 2))

/* Writes the lanes that lie inside the launch. */
#define WRITE_LANES(output, args, x, y, z, values)                                              \
    do {                                                                                        \
        work each[LANES];                                                                       \
        STORE_LANES(private, each, values);                                                     \
        BY_OUTPUT_TYPE(                                                                         \
            args, pixels,                                                                       \
            for (int lane = 0; lane < LANES; lane++) if ((x) + lane * LANE_STEP < args.size[0]) \
                WRITE(output, args, pixels, 0, OUTPUT_AT(args, (x) + lane * LANE_STEP, y, z),   \
                      each[lane]))                                                              \
    } while (0)

/* One source for both kinds of device: `simd` is a vector of lanes on a CPU, and one value on a
 * GPU. EACH_X gives a CPU's work item the whole row, `width` voxels at a time, and is a grid-stride
 * loop on a GPU. A pass along one axis takes LINES neighbouring lines together. */
#if VX_CPU
typedef lanes simd;
#define LOAD_SIMD(at) LOAD_LANES(global, at)
#define WRITE_SIMD WRITE_LANES
#define EACH_X(x, args, width) for (int x = 0; x < args.size[0]; x += (width))
#define LINES VX_CPU_LINES
#else
typedef work simd;
#define LOAD_SIMD(at) (*(at))
#define WRITE_SIMD(output, args, x, y, z, value)                                        \
    do {                                                                                \
        BY_OUTPUT_TYPE(args, pixels,                                                    \
                       WRITE(output, args, pixels, 0, OUTPUT_AT(args, x, y, z), value)) \
    } while (0)
#define EACH_X(x, args, width) \
    for (int x = get_global_id(0); x < args.size[0]; x += get_global_size(0))
#define LINES 1
#endif

#define EACH_LINE(line, lines) for (int line = 0; line < (VX_CPU ? lines : 1); line++)

#define COPIED_X(args, x) \
    (CLAMP(args, args.first[0] + x * args.step[0], 0) * SOURCE_STRIDE(args, 0))

/* Copies every step-th voxel, and clamps to the edge of the source's box. */
kernel void filter_copy(global const void *restrict source, global void *restrict output,
                        const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    const offset_t from = SOURCE_AT(args, 0, CLAMP(args, args.first[1] + y * args.step[1], 1),
                                    CLAMP(args, args.first[2] + z * args.step[2], 2));
    const offset_t to = OUTPUT_AT(args, 0, y, z);
    if (args.from_pixels && args.to_pixels) {
        EACH_X(x, args, 1) {
            ((global out_t *)output)[to + x * OUTPUT_STRIDE(args, 0)] =
                copy_value(((global const in_t *)source)[from + COPIED_X(args, x)]);
        }
    } else if (!args.to_pixels) {
        BY_SOURCE_TYPE(args, pixels,
                       EACH_X(x, args, 1)((global work *)output)[to + x] =
                           READ(source, args, pixels, from, COPIED_X(args, x)))
    } else {
        EACH_X(x, args, 1) {
            ((global out_t *)output)[to + x * OUTPUT_STRIDE(args, 0)] =
                TO_PIXEL(((global const work *)source)[from + COPIED_X(args, x)], args.inverted);
        }
    }
}
