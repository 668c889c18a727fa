/* One sample at a fixed-point position. ORDER is 0 (nearest), 1 (linear) or 3 (cubic B-spline,
 * whose source is one component's coefficients with a margin all round). */

#if ORDER == 3
typedef real source_t;
#define SOURCE_COMPONENTS 1
#else
typedef in_t source_t;
#define SOURCE_COMPONENTS COMPONENTS
#endif

#if STAGED
#define SOURCE_SPACE local
typedef int source_offset_t;
#else
#define SOURCE_SPACE global
typedef offset_t source_offset_t;
#endif

typedef struct volume {
    SOURCE_SPACE const source_t *values;
    source_offset_t origin; /* of voxel (0, 0, 0) */
    source_offset_t stride_y, stride_z;
    int3 size;
} volume;

typedef struct point {
    long x, y, z;
    real3 error; /* what fixed point cannot hold; 0 unless the arithmetic is float64 */
} point;

VX_INLINE int cell_of(long position) {
    return (int)(position >> 32);
}

/* The top 23 bits as a mantissa: cheaper than a conversion, and exact for halves and quarters. */
VX_INLINE real fraction_of(long position, real error) {
    if (sizeof(real) == 4)
        return as_float((uint)position >> 9 | 0x3f800000) - 1;
    return (real)(uint)position * 0x1p-32f + error;
}

VX_INLINE int3 nearest_voxel(point p) {
    return (int3)(cell_of(p.x + VX_HALF_VOXEL), cell_of(p.y + VX_HALF_VOXEL),
                  cell_of(p.z + VX_HALF_VOXEL));
}

VX_INLINE bool is_inside(volume v, point p) {
    const int3 voxel = nearest_voxel(p);
    return ((uint)voxel.x < (uint)v.size.x) & ((uint)voxel.y < (uint)v.size.y) &
           ((uint)voxel.z < (uint)v.size.z);
}

VX_INLINE source_offset_t voxel_offset(volume v, int x, int y, int z) {
#if STAGED
    /* Unsigned, because the origin can be so far off that the sum wraps on the way. */
    return (int)((uint)v.origin + x + (uint)y * v.stride_y + (uint)z * v.stride_z);
#else
    return v.origin + x * (offset_t)SOURCE_COMPONENTS + y * v.stride_y + z * v.stride_z;
#endif
}

VX_INLINE SOURCE_SPACE const source_t *voxel_at(volume v, int x, int y, int z) {
    return v.values + voxel_offset(v, x, y, z);
}

#if ORDER == 0

VX_INLINE out_t sample(volume v, point p, int component) {
    const int3 voxel = nearest_voxel(p);
    return copy_value(voxel_at(v, voxel.x, voxel.y, voxel.z)[component]);
}

#elif ORDER == 1

#define LERP(a, b, t) VX_MADD(t, (b) - (a), a)

/* Along y, then z. All of a CPU's paths blend along x last, so that a whole row can share these
 * two; all of a GPU's blend along x first, which frees registers sooner. */
#define BLEND_SIDE(near_low, near_high, far_low, far_high, ty, tz) \
    LERP(LERP(near_low, near_high, ty), LERP(far_low, far_high, ty), tz)

/* A neighbour that has no weight passes on no NaN, and infinity stays infinity. */
VX_INLINE real careful_lerp(real a, real b, real t, long position) {
    const real mixed = LERP(a, b, t);
    if (!IN_FLOAT || !NOT_FINITE(mixed))
        return mixed;
    return t <= 0 || (uint)position == 0 ? a : VX_MADD(t, b, (1 - t) * a);
}

VX_INLINE int held(int index, int size) {
    return index < 0 ? 0 : index >= size ? size - 1 : index;
}

/* For any point: the edge value holds beyond the border. */
VX_INLINE out_t sample(volume v, point p, int component) {
    const int x = cell_of(p.x), y = cell_of(p.y), z = cell_of(p.z);
    const real ty = fraction_of(p.y, p.error.y), tz = fraction_of(p.z, p.error.z);
    global const in_t *corner =
        voxel_at(v, held(x, v.size.x), held(y, v.size.y), held(z, v.size.z)) + component;
    const int next_x = (uint)x < (uint)(v.size.x - 1) ? COMPONENTS : 0;
    const offset_t next_y = (uint)y < (uint)(v.size.y - 1) ? v.stride_y : 0;
    const offset_t next_z = (uint)z < (uint)(v.size.z - 1) ? v.stride_z : 0;
#if !VX_CPU
    real rows[4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        global const in_t *row = corner + (r & 1) * next_y + (r >> 1) * next_z;
        rows[r] =
            careful_lerp(to_real(row[0]), to_real(row[next_x]), fraction_of(p.x, p.error.x), p.x);
    }
    return from_real(careful_lerp(careful_lerp(rows[0], rows[1], ty, p.y),
                                  careful_lerp(rows[2], rows[3], ty, p.y), tz, p.z));
#else
    real sides[2];
#pragma unroll
    for (int side = 0; side < 2; side++) {
        global const in_t *near = corner + side * next_x, *far = near + next_z;
        sides[side] =
            careful_lerp(careful_lerp(to_real(near[0]), to_real(near[next_y]), ty, p.y),
                         careful_lerp(to_real(far[0]), to_real(far[next_y]), ty, p.y), tz, p.z);
    }
    return from_real(careful_lerp(sides[0], sides[1], fraction_of(p.x, p.error.x), p.x));
#endif
}

#else

#define SIXTH ((real)1 / 6)

#define WEIGH(a, wa, b, wb, c, wc, d, wd) VX_MADD(d, wd, VX_MADD(c, wc, VX_MADD(b, wb, (a) * (wa))))

/* The weights of the taps that `which` selects: x, y, z, w or xyzw. */
#define SPLINE_WEIGHT(which, t)                                             \
    VX_MADD(VX_MADD(VX_MADD(((real4)(-SIXTH, 0.5f, -0.5f, SIXTH)).which, t, \
                            ((real4)(0.5f, -1, 0.5f, 0)).which),            \
                    t, ((real4)(-0.5f, 0, 0.5f, 0)).which),                 \
            t, ((real4)(SIXTH, 4 * SIXTH, SIXTH, 0)).which)

VX_INLINE real4 spline_weights(real t) {
    return SPLINE_WEIGHT(xyzw, (real4)t);
}

/* Leaves out the taps that have no weight. */
VX_INLINE real sample_around_gaps(volume v, point p, SOURCE_SPACE const real *corner, real4 wx,
                                  real4 wy, real4 wz) {
    const real weights[3][4] = {
        {wx.x, wx.y, wx.z, wx.w}, {wy.x, wy.y, wy.z, wy.w}, {wz.x, wz.y, wz.z, wz.w}};
    real sum = 0;
#pragma unroll 1
    for (int z = 0; z < ((uint)p.z && wz.w > 0 ? 4 : 3); z++)
#pragma unroll 1
        for (int y = 0; y < ((uint)p.y && wy.w > 0 ? 4 : 3); y++)
#pragma unroll 1
            for (int x = 0; x < ((uint)p.x && wx.w > 0 ? 4 : 3); x++)
                sum += fabs(weights[0][x] * weights[1][y] * weights[2][z]) *
                       corner[x + y * v.stride_y + z * v.stride_z];
    return sum;
}

/* Defines the blend, along y and then z, of `n` neighbouring columns from `corner` on. */
#define DEFINE_BLEND_COLUMNS(n)                                                                 \
    VX_INLINE real##n blend_rows_##n(SOURCE_SPACE const real *row, source_offset_t stride,      \
                                     real4 w) {                                                 \
        return WEIGH(VX_LOAD(SOURCE_SPACE, REAL_T, n, row), (real##n)w.x,                       \
                     VX_LOAD(SOURCE_SPACE, REAL_T, n, row + stride), (real##n)w.y,              \
                     VX_LOAD(SOURCE_SPACE, REAL_T, n, row + 2 * stride), (real##n)w.z,          \
                     VX_LOAD(SOURCE_SPACE, REAL_T, n, row + 3 * stride), (real##n)w.w);         \
    }                                                                                           \
    VX_INLINE real##n blend_columns_##n(volume v, SOURCE_SPACE const real *corner, real4 wy,    \
                                        real4 wz) {                                             \
        const real##n first = blend_rows_##n(corner, v.stride_y, wy);                           \
        if (!v.stride_z)                                                                        \
            return first;                                                                       \
        return WEIGH(first, (real##n)wz.x, blend_rows_##n(corner + v.stride_z, v.stride_y, wy), \
                     (real##n)wz.y, blend_rows_##n(corner + 2 * v.stride_z, v.stride_y, wy),    \
                     (real##n)wz.z, blend_rows_##n(corner + 3 * v.stride_z, v.stride_y, wy),    \
                     (real##n)wz.w);                                                            \
    }

DEFINE_BLEND_COLUMNS(4)

VX_INLINE out_t sample(volume v, point p, int component) {
    const real4 wx = spline_weights(fraction_of(p.x, p.error.x));
    const real4 wy = spline_weights(fraction_of(p.y, p.error.y));
    const real4 wz = spline_weights(fraction_of(p.z, p.error.z));
    SOURCE_SPACE const real *corner =
        voxel_at(v, cell_of(p.x) - 1, cell_of(p.y) - 1, cell_of(p.z) - 1);
    const real4 row = blend_columns_4(v, corner, wy, wz);
    const real value = WEIGH(row.x, wx.x, row.y, wx.y, row.z, wx.z, row.w, wx.w);
    return from_real(IN_FLOAT && NOT_FINITE(value) ? sample_around_gaps(v, p, corner, wx, wy, wz)
                                                   : value);
}

#endif
