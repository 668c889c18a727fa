/* Work goes in runs of RUN voxels: along z on a GPU, where neighbouring work items cover x, and
 * along x on a CPU. A run that is clear of the source's border takes a path with no checks. */

#define RUN_AXIS (VX_CPU ? 0 : 2)

VX_INLINE point point_at(const vx_sample_args *args, uint i, uint j, uint k) {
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
VX_INLINE point point_in_run(const vx_sample_args *args, point first, uint i, uint j, uint k,
                             int n) {
    point p = point_at(args, i + (RUN_AXIS == 0) * n, j, k + (RUN_AXIS == 2) * n);
    p.x = first.x + n * args->step[RUN_AXIS][0];
    p.y = first.y + n * args->step[RUN_AXIS][1];
    p.z = first.z + n * args->step[RUN_AXIS][2];
    return p;
}

#define POINT(n) point_in_run(args, first, i, j, k, n)

VX_INLINE bool is_interior(const vx_sample_args *args, point p) {
    return ((ulong)p.x < args->interior[0]) & ((ulong)p.y < args->interior[1]) &
           ((ulong)p.z < args->interior[2]);
}

VX_INLINE bool beyond_one_face(volume v, point one, point other) {
    const int3 a = nearest_voxel(one), b = nearest_voxel(other);
    return (((a.x & b.x) | (a.y & b.y) | (a.z & b.z)) < 0) |
           ((a.x >= v.size.x) & (b.x >= v.size.x)) | ((a.y >= v.size.y) & (b.y >= v.size.y)) |
           ((a.z >= v.size.z) & (b.z >= v.size.z));
}

#if VX_CPU

/* A processor does not foresee a path that crosses rows. So at every few voxels, it is told of the
 * point some rows and slices on. */
#define FORESEEN_VOXELS 4
#define FORESEEN_ROWS (ORDER > 1 ? 3 : 2)

VX_INLINE void foresee(volume v, point p) {
    VX_PREFETCH(voxel_at(v, cell_of(p.x), cell_of(p.y), cell_of(p.z)));
}

#endif

/* Whether runs of eight can be vectors of float. */
#define VECTOR_RUNS \
    (VX_CPU && SOURCE_COMPONENTS == 1 && (IN_BYTES <= 2 || (IN_FLOAT && IN_BYTES == 4)))

#if VECTOR_RUNS

/* Cells and fractions of eight positions, from 32-bit halves and their carry. */
VX_INLINE int8 split_eight(long first, long step, float8 *fractions) {
    const long8 lanes = (long8)(0, 1, 2, 3, 4, 5, 6, 7) * step;
    const uint16 halves = as_uint16(lanes);
    const uint8 low = halves.even + (uint)first;
    *fractions = as_float8(low >> 9 | 0x3f800000) - 1;
    /* By bits: Oclgrind gets the extension of a vector comparison wrong. */
    const uint8 carry = ((halves.even & (uint)first) | ((halves.even | (uint)first) & ~low)) >> 31;
    return as_int8(halves.odd + carry) + cell_of(first);
}

/* Eight pairs of neighbours along x, each in one load, as floats. */
#define PAIR(space, type, values, at) VX_LOAD(space, type, 2, (values) + (at))
#define PAIRS(space, type, values, at)                                                          \
    VX_CONVERT(float16, ((VX_JOIN(type, 16))(                                                   \
                            PAIR(space, type, values, at[0]), PAIR(space, type, values, at[1]), \
                            PAIR(space, type, values, at[2]), PAIR(space, type, values, at[3]), \
                            PAIR(space, type, values, at[4]), PAIR(space, type, values, at[5]), \
                            PAIR(space, type, values, at[6]), PAIR(space, type, values, at[7]))))

/* Around eight points. Bits 0 and 1 of an index into `pairs` are the steps along y and z. */
typedef struct cells {
    float16 pairs[4];
    float8 tx, ty, tz;
} cells;

VX_INLINE void load_cells(cells *c, volume v, int8 i, int8 j, int8 k) {
    union {
        VX_JOIN(OFFSET_T, 8) vector;
        offset_t lanes[8];
    } at = {v.origin + VX_CONVERT(VX_JOIN(OFFSET_T, 8), i) +
            VX_CONVERT(VX_JOIN(OFFSET_T, 8), j) * v.stride_y +
            VX_CONVERT(VX_JOIN(OFFSET_T, 8), k) * v.stride_z};
#pragma unroll
    for (int n = 0; n < 4; n++)
        c->pairs[n] = PAIRS(
            global, IN_T, (global const in_t *)v.values + (n & 1) * v.stride_y + n / 2 * v.stride_z,
            at.lanes);
}

VX_INLINE cells cells_of_run(const vx_sample_args *args, volume v, point first) {
    cells c;
    load_cells(&c, v, split_eight(first.x, args->step[0][0], &c.tx),
               split_eight(first.y, args->step[0][1], &c.ty),
               split_eight(first.z, args->step[0][2], &c.tz));
    return c;
}

/* False, with nothing stored, if a value is not finite. */
VX_INLINE bool store_eight(global out_t *output, float8 values) {
    const float4 folded = values.lo + values.hi;
    if (IN_FLOAT && NOT_FINITE((folded.x + folded.z) + (folded.y + folded.w)))
        return false;
#if !OUT_FLOAT && OUT_BYTES <= 2 && COMPONENTS == 1
    FIT_SMALL_INTEGER(values);
    VX_STORE(global, OUT_T, 8, output, VX_CONVERT(VX_JOIN(OUT_T, 8), VX_CONVERT(int8, values)));
#else
#pragma unroll
    for (int n = 0; n < 8; n++)
        output[n * COMPONENTS] = from_real(((const float *)&values)[n]);
#endif
    return true;
}

#endif

/* Each interior_run returns false if the run must be done again with care for values that are not
 * finite. All do the same arithmetic in the same order as sample(). */
#if LINEAR && VECTOR_RUNS

VX_INLINE float8 blend_cells(cells c) {
    const float16 sides = BLEND_SIDE(c.pairs[0], c.pairs[1], c.pairs[2], c.pairs[3],
                                     c.ty.s0011223344556677, c.tz.s0011223344556677);
    return LERP(sides.even, sides.odd, c.tx);
}

VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, uint i, uint j,
                            uint k, global out_t *output, offset_t stride) {
    return store_eight(output, blend_cells(cells_of_run(args, v, first)));
}

#elif LABEL && VECTOR_RUNS && !IN_FLOAT

/* Floats hold labels of up to 16 bits exactly. */
DEFINE_VOTE(vote_eight, float8, float8)

VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, uint i, uint j,
                            uint k, global out_t *output, offset_t stride) {
    const cells c = cells_of_run(args, v, first);
    float8 labels[8];
    uint8 differences = 0;
    EACH_CORNER(n, 0) {
        labels[n] = n & 1 ? c.pairs[n / 2].odd : c.pairs[n / 2].even;
        differences |= as_uint8(labels[n]) ^ as_uint8(labels[0]);
    }
    const ulong4 folded = as_ulong4(differences);
    const bool mixed = folded.x | folded.y | folded.z | folded.w;
    return store_eight(output, mixed ? vote_eight(labels, c.tx, c.ty, c.tz) : labels[0]);
}

#elif LINEAR

typedef struct pair {
    real left, right;
} pair;

VX_INLINE pair load_pair(global const in_t *at) {
    return (pair){to_real(at[0]), to_real(at[COMPONENTS])};
}

/* The cache's rate of scattered loads bounds a GPU here. But a voxel's near face is mostly the far
 * face of the voxel before it, or that face moved by one row, and then needs no loads. */
VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, uint i, uint j,
                            uint k, global out_t *output, offset_t stride) {
    real total = 0;
    for (int c = 0; c < COMPONENTS; c++) {
        out_t values[RUN];
        pair far_low = {0, 0}, far_high = {0, 0};
        offset_t far_at = 0;
#pragma unroll
        for (int n = 0; n < RUN; n++) {
            const point p = POINT(n);
            const offset_t at = voxel_offset(v, cell_of(p.x), cell_of(p.y), cell_of(p.z)) + c;
            const offset_t moved = at - far_at;
            pair low = moved ? far_high : far_low, high = moved ? far_low : far_high;
            far_at = at + v.stride_z;
            far_low = load_pair(v.values + far_at);
            far_high = load_pair(v.values + far_at + v.stride_y);
            if (n == 0 || ((moved != 0) & (moved != v.stride_y)))
                low = load_pair(v.values + at);
            if (n == 0 || ((moved != 0) & (moved != -v.stride_y)))
                high = load_pair(v.values + at + v.stride_y);
            const real tx = fraction_of(p.x, p.error.x), ty = fraction_of(p.y, p.error.y),
                       tz = fraction_of(p.z, p.error.z);
#if VX_CPU
            const real value =
                LERP(BLEND_SIDE(low.left, high.left, far_low.left, far_high.left, ty, tz),
                     BLEND_SIDE(low.right, high.right, far_low.right, far_high.right, ty, tz), tx);
#else
            const real value =
                BLEND_SIDE(LERP(low.left, low.right, tx), LERP(high.left, high.right, tx),
                           LERP(far_low.left, far_low.right, tx),
                           LERP(far_high.left, far_high.right, tx), ty, tz);
#endif
            total += value;
            values[n] = from_real(value);
        }
#pragma unroll
        for (int n = 0; n < RUN; n++)
            output[n * stride + c] = values[n];
    }
    return !IN_FLOAT || !NOT_FINITE(total);
}

#elif LABEL

VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, uint i, uint j,
                            uint k, global out_t *output, offset_t stride) {
    for (int c = 0; c < COMPONENTS; c++)
#pragma unroll 2
        for (int n = 0; n < RUN; n++) {
            const point p = POINT(n);
            output[n * stride + c] =
                label_in_cell(voxel_at(v, cell_of(p.x), cell_of(p.y), cell_of(p.z)) + c, COMPONENTS,
                              v.stride_y, v.stride_z, p);
        }
    return true;
}

#elif ORDER == 0

VX_INLINE bool interior_run(const vx_sample_args *args, volume v, point first, uint i, uint j,
                            uint k, global out_t *output, offset_t stride) {
    for (int c = 0; c < COMPONENTS; c++) {
        out_t values[RUN];
#pragma unroll
        for (int n = 0; n < RUN; n++)
            values[n] = sample(v, POINT(n), c);
#pragma unroll
        for (int n = 0; n < RUN; n++)
            output[n * stride + c] = values[n];
    }
    return true;
}

#endif

#if !VX_CPU

/* The lowest or highest position of the work group, which is one run deep. */
VX_INLINE point group_bound(const vx_sample_args *args, const long *from_first) {
    const point first = point_at(args, get_group_id(0) * get_local_size(0),
                                 get_group_id(1) * get_local_size(1), get_group_id(2) * RUN);
    return (point){first.x + from_first[0], first.y + from_first[1], first.z + from_first[2]};
}

#endif

VX_INLINE void run(const vx_sample_args *args, volume v, point first, uint i, uint j, uint k,
                   int count, global out_t *output) {
    const offset_t stride = RUN_AXIS == 0 ? COMPONENTS : args->output_stride[RUN_AXIS];
    if (count == RUN) {
#if VX_CPU
        const point one = first, other = POINT(RUN - 1);
#else
        /* The whole group takes one path, which costs fewer registers than a choice for each run.
         */
        const point one = group_bound(args, args->group_low),
                    other = group_bound(args, args->group_high);
#endif
        if (is_interior(args, one) & is_interior(args, other)) {
#if !PREFILTERED
            if (interior_run(args, v, first, i, j, k, output, stride))
                return;
#endif
        } else if (beyond_one_face(v, one, other)) {
#pragma unroll
            for (int n = 0; n < RUN; n++)
                for (int c = 0; c < SOURCE_COMPONENTS; c++)
                    output[n * stride + c] = out_from_bits(args->fill);
            return;
        }
    }
#pragma unroll 1
    for (int n = 0; n < count; n++) {
        const point p = POINT(n);
        const bool inside = is_inside(v, p);
        for (int c = 0; c < SOURCE_COMPONENTS; c++)
            output[n * stride + c] = inside ? sample(v, p, c) : out_from_bits(args->fill);
    }
}
