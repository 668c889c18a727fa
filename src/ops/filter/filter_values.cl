/* What filters work on. Linear ones compute with `real`. Those that only compare (RANK) use
 * integer keys, which keep every bit of every pixel type. */

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define HIGHER(a, b) ((a) > (b) ? (a) : (b))
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HELD(index, axis) LOWER(HIGHER(index, 0), args.last[axis])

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

/* A float's order has NaNs at both ends. Adding their number wraps them all round to the bottom. */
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

#define FROM_PIXEL(value) key_of(value, args.inverted)
#define TO_PIXEL(value) value_of(value, args.inverted)
#define SOURCE_VARIES 0
#define OUTPUT_VARIES 0

#else

#define FROM_PIXEL to_real
#define TO_PIXEL from_real
#define SOURCE_VARIES (!IN_FLOAT || IN_BYTES != sizeof(real))
#define OUTPUT_VARIES (!OUT_FLOAT || OUT_BYTES != sizeof(real))

#endif

/* These run a statement with READ or WRITE bound to the buffer's type, so that no loop tests it. */
#define WITH_SOURCE(statement)                \
    if (!SOURCE_VARIES || args.from_pixels) { \
        const bool reads_pixels = true;       \
        statement;                            \
    } else {                                  \
        const bool reads_pixels = false;      \
        statement;                            \
    }

#define WITH_OUTPUT(statement)              \
    if (!OUTPUT_VARIES || args.to_pixels) { \
        const bool writes_pixels = true;    \
        statement;                          \
    } else {                                \
        const bool writes_pixels = false;   \
        statement;                          \
    }

#define READ(base, at)                                                     \
    (reads_pixels ? FROM_PIXEL(((global const in_t *)source + (base))[at]) \
                  : ((global const work *)source + (base))[at])

#define WRITE(base, at, value)                                       \
    do {                                                             \
        if (writes_pixels)                                           \
            ((global out_t *)output + (base))[at] = TO_PIXEL(value); \
        else                                                         \
            ((global work *)output + (base))[at] = (value);          \
    } while (0)

#define SOURCE_STRIDE(axis) ((offset_t)args.source_stride[axis])
#define OUTPUT_STRIDE(axis) ((offset_t)args.output_stride[axis])
#define SOURCE_AT(x, y, z)                                                        \
    ((offset_t)args.source_offset + (x)*SOURCE_STRIDE(0) + (y)*SOURCE_STRIDE(1) + \
     (z)*SOURCE_STRIDE(2))
#define OUTPUT_AT(x, y, z)                                                        \
    ((offset_t)args.output_offset + (x)*OUTPUT_STRIDE(0) + (y)*OUTPUT_STRIDE(1) + \
     (z)*OUTPUT_STRIDE(2))

/* Writes the lanes that lie inside the launch. */
#define WRITE_LANES(x, y, z, values)                                                            \
    do {                                                                                        \
        work each[LANES];                                                                       \
        STORE_LANES(private, each, values);                                                     \
        WITH_OUTPUT(                                                                            \
            for (int lane = 0; lane < LANES; lane++) if ((x) + lane * LANE_STEP < args.size[0]) \
                WRITE(0, OUTPUT_AT((x) + lane * LANE_STEP, y, z), each[lane]))                  \
    } while (0)

/* For a kernel whose work item takes one x at a time on a GPU, and lanes on a CPU. */
#if VX_CPU
typedef lanes beside;
#define LOAD_BESIDE(at) LOAD_LANES(global, at)
#define WRITE_BESIDE WRITE_LANES
#else
typedef work beside;
#define LOAD_BESIDE(at) (*(at))
#define WRITE_BESIDE(x, y, z, value)                     \
    do {                                                 \
        WITH_OUTPUT(WRITE(0, OUTPUT_AT(x, y, z), value)) \
    } while (0)
#endif

#define PASS_PARAMETERS                                                                          \
    global const void *restrict source, global void *restrict output, const vx_filter_args args, \
        constant TABLE_T *table

/* Gives `y` and `z`, and ends a work item that is outside the launch. */
#define FIND_ROW                                          \
    const int y = get_global_id(1), z = get_global_id(2); \
    if (y >= args.size[1] || z >= args.size[2])           \
    return

/* A CPU's work item does the whole row. */
#if VX_CPU
#define EACH_X(width) for (int x = 0; x < args.size[0]; x += (width))
#define EACH_LANES EACH_X(LANES)
#else
#define EACH_X(width) for (int x = get_global_id(0); x < args.size[0]; x += get_global_size(0))
#define EACH_LANES                                                                         \
    const int x =                                                                          \
        get_global_id(0) / LANE_STEP * (LANES * LANE_STEP) + get_global_id(0) % LANE_STEP; \
    if (x < args.size[0])
#endif

/* Copies every step-th voxel, with the edge value beyond the source's box. */
kernel void filter_copy(PASS_PARAMETERS) {
    FIND_ROW;
    const offset_t from = SOURCE_AT(0, HELD(args.first[1] + y * args.step[1], 1),
                                    HELD(args.first[2] + z * args.step[2], 2));
    const offset_t to = OUTPUT_AT(0, y, z);
#define FROM_X (HELD(args.first[0] + x * args.step[0], 0) * SOURCE_STRIDE(0))
    if (args.from_pixels && args.to_pixels) {
        EACH_X(1) {
            ((global out_t *)output)[to + x * OUTPUT_STRIDE(0)] =
                copy_value(((global const in_t *)source)[from + FROM_X]);
        }
    } else if (!args.to_pixels) {
        WITH_SOURCE(EACH_X(1)((global work *)output)[to + x] = READ(from, FROM_X))
    } else {
        EACH_X(1) {
            ((global out_t *)output)[to + x * OUTPUT_STRIDE(0)] =
                TO_PIXEL(((global const work *)source)[from + FROM_X]);
        }
    }
}
