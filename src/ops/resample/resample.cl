/* Resampling through a matrix. Work goes in runs of RUN voxels: along z on a GPU, where
 * neighbouring work items cover x, and along x on a CPU. A run whose two ends are clear of the
 * source's border is clear throughout, and takes a path with no checks. */

#define RUN_AXIS (VX_CPU ? 0 : 2)

VX_INLINE point point_at(const vx_sample_args *args, int i, int j, int k) {
    long position[3];
    real error[3];
#pragma unroll
    for (int a = 0; a < 3; a++) {
        position[a] =
            args->position[a] + i * args->step[0][a] + j * args->step[1][a] + k * args->step[2][a];
        error[a] = args->step_error[3][a];
        error[a] = VX_MADD((real)(args->in_tile[0] + i), (real)args->step_error[0][a], error[a]);
        error[a] = VX_MADD((real)(args->in_tile[1] + j), (real)args->step_error[1][a], error[a]);
        error[a] = VX_MADD((real)(args->in_tile[2] + k), (real)args->step_error[2][a], error[a]);
    }
    return (point){position[0], position[1], position[2], (real3)(error[0], error[1], error[2])};
}

/* The point `n` voxels into the run that starts at voxel (i, j, k), whose own point is `first`. */
VX_INLINE point point_in_run(const vx_sample_args *args, point first, int i, int j, int k, int n) {
    point p = point_at(args, i + (RUN_AXIS == 0) * n, j, k + (RUN_AXIS == 2) * n);
    p.x = first.x + n * args->step[RUN_AXIS][0];
    p.y = first.y + n * args->step[RUN_AXIS][1];
    p.z = first.z + n * args->step[RUN_AXIS][2];
    return p;
}

#define POINT(n) point_in_run(args, first, i, j, k, n)

#if ORDER == 1 && VX_CPU && COMPONENTS == 1 && (IN_BYTES <= 2 || (IN_FLOAT && IN_BYTES == 4))
#define HAS_VECTOR_RUN 1
#else
#define HAS_VECTOR_RUN 0
#endif

#if HAS_VECTOR_RUN

/* Cells and fractions of eight positions, from 32-bit halves and their carry. */
VX_INLINE int8 split_eight(long first, long step, float8 *fractions) {
    const long8 lanes = (long8)(0, 1, 2, 3, 4, 5, 6, 7) * step;
    const uint16 halves = as_uint16(lanes);
    const uint8 low = halves.even + (uint)first;
    *fractions = as_float8(low >> 9 | 0x3f800000) - 1;
    return as_int8(halves.odd) + cell_of(first) - (low < halves.even);
}

/* Neighbours along x come in one load. */
VX_INLINE float8 lerp_pairs(global const in_t *values, const offset_t *at, float8 t) {
#define PAIR(n) VX_LOAD(global, IN_T, 2, values + at[n])
    const VX_JOIN(IN_T, 16) pairs =
        (VX_JOIN(IN_T, 16))(PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7));
    const float8 first = VX_CONVERT(float8, pairs.even);
    return LERP(first, VX_CONVERT(float8, pairs.odd), t);
}

VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, int i, int j, int k,
                            global out_t *output, offset_t stride) {
    typedef VX_JOIN(OFFSET_T, 8) offset8;
    float8 tx, ty, tz;
    union {
        offset8 vector;
        offset_t lanes[8];
    } at;
    at.vector =
        VX_CONVERT(VX_JOIN(OFFSET_T, 8), split_eight(first.x, args->step[0][0], &tx)) +
        VX_CONVERT(VX_JOIN(OFFSET_T, 8), split_eight(first.y, args->step[0][1], &ty)) * v.stride_y +
        VX_CONVERT(VX_JOIN(OFFSET_T, 8), split_eight(first.z, args->step[0][2], &tz)) * v.stride_z;
    const float8 row0 = lerp_pairs(v.values, at.lanes, tx);
    const float8 near = LERP(row0, lerp_pairs(v.values + v.stride_y, at.lanes, tx), ty);
    const float8 row2 = lerp_pairs(v.values + v.stride_z, at.lanes, tx);
    const float8 far = LERP(row2, lerp_pairs(v.values + v.stride_z + v.stride_y, at.lanes, tx), ty);
    float8 values = LERP(near, far, tz);
    const float4 folded = values.lo + values.hi;
    if (IN_FLOAT && NOT_FINITE((folded.x + folded.z) + (folded.y + folded.w)))
        return false;
#if !OUT_FLOAT && OUT_BYTES <= 2
    FIT_SMALL_INTEGER(values);
    VX_STORE(global, OUT_T, 8, output, VX_CONVERT(VX_JOIN(OUT_T, 8), VX_CONVERT(int8, values)));
#else
#pragma unroll
    for (int n = 0; n < 8; n++)
        output[n] = from_real(((const float *)&values)[n]);
#endif
    return true;
}

#elif ORDER != 3

/* False if the run must be done again with care for values that are not finite. */
VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, int i, int j, int k,
                            global out_t *output, offset_t stride) {
    real total = 0;
    for (int c = 0; c < COMPONENTS; c++) {
        out_t values[RUN];
#pragma unroll
        for (int n = 0; n < RUN; n++) {
#if ORDER == 0
            values[n] = sample(v, POINT(n), c);
#else
            const real value = sample_interior(v, POINT(n), c);
            total += value;
            values[n] = from_real(value);
#endif
        }
#pragma unroll
        for (int n = 0; n < RUN; n++)
            output[n * stride + c] = values[n];
    }
    return !IN_FLOAT || !NOT_FINITE(total);
}

#endif

VX_INLINE void run(const vx_sample_args *args, volume v, point first, int i, int j, int k,
                   global out_t *output) {
    const offset_t stride = RUN_AXIS == 0 ? COMPONENTS : args->output_stride[RUN_AXIS];
    const int left = args->size[RUN_AXIS] - (RUN_AXIS == 0 ? i : k),
              count = left < RUN ? left : RUN;
#if ORDER != 3
    if (count == RUN && (is_interior(v, first) & is_interior(v, POINT(RUN - 1))) &&
        interior_run(args, v, first, i, j, k, output, stride))
        return;
#endif
#pragma unroll 1
    for (int n = 0; n < count; n++) {
        const point p = POINT(n);
        const bool inside = is_inside(v, p);
        for (int c = 0; c < SOURCE_COMPONENTS; c++)
            output[n * stride + c] = inside ? sample(v, p, c) : out_from_bits(args->fill);
    }
}

kernel void resample(global const source_t *restrict source, global out_t *restrict output,
                     const vx_sample_args given) {
    const vx_sample_args args = given;
    const volume v = {source + args.source_offset, SOURCE_COMPONENTS, args.source_stride[1],
                      args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2])};
    output += args.output_offset;
#if VX_CPU
    /* A work item does a bundle of rows, whose source stays in the cache. */
    const int first_j = get_global_id(1) * BUNDLE, first_k = get_global_id(2) * BUNDLE;
    for (int k = first_k; k < min(first_k + BUNDLE, args.size[2]); k++)
        for (int j = first_j; j < min(first_j + BUNDLE, args.size[1]); j++) {
            global out_t *row = output + j * args.output_stride[1] + k * args.output_stride[2];
            for (int i = 0; i < args.size[0]; i += RUN)
                run(&args, v, point_at(&args, i, j, k), i, j, k, row + i * COMPONENTS);
        }
#else
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2) * RUN;
    if (i < args.size[0] && j < args.size[1] && k < args.size[2])
        run(&args, v, point_at(&args, i, j, k), i, j, k,
            output + ((offset_t)i * COMPONENTS + j * (offset_t)args.output_stride[1] +
                      k * (offset_t)args.output_stride[2]));
#endif
}
