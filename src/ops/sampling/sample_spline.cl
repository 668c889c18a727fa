/* Samples of a prefiltered source. Cubic ones, the most used, have code of their own. */

#if PREFILTERED

#define TAPS (ORDER + 1)

/* An even order's knots lie halfway between voxels. */
#define KNOT_SHIFT (ORDER % 2 ? 0 : VX_ONE_VOXEL / 2)

VX_INLINE int first_tap(long position) {
    return cell_of(position + KNOT_SHIFT) - ORDER / 2;
}

/* Cuts off a spline's overshoot. What is not finite stays so. */
VX_INLINE real limited(volume v, int slice, real value) {
    if (!LIMITED || (IN_FLOAT && NOT_FINITE(value)))
        return value;
    const real low = v.limits[2 * slice], high = v.limits[2 * slice + 1];
    return value < low ? low : value > high ? high : value;
}

#if ORDER == 3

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

#endif

#if ORDER == 3 && !MIXED

/* The slow path near a NaN or an infinity: skips taps of weight 0, so that they propagate none. */
VX_INLINE real sample_near_nan(volume v, point p, SOURCE_SPACE const real *corner, real4 wx,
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
    return from_real(IN_FLOAT && NOT_FINITE(value)
                         ? limited(v, 0, sample_near_nan(v, p, corner, wx, wy, wz))
                         : limited(v, 0, value));
}

#elif ORDER != 3

/* The taps along x as one vector. Its spare lanes may read past the row, and are never used. */
#if TAPS > 4
#define COLUMNS 8
#else
#define COLUMNS 4
#endif
typedef VX_JOIN(REAL_T, COLUMNS) columns;

/* By de Boor's recursion. Returns how many taps have weight. */
VX_INLINE int spline_weights(long position, real error, real weights[TAPS]) {
    const real t = fraction_of(position + KNOT_SHIFT, error);
    weights[0] = 1;
#pragma unroll
    for (int degree = 1; degree <= ORDER; degree++) {
        real carried = 0;
        VX_EACH(k, degree) {
            const real share = weights[k] * ((real)1 / degree);
            weights[k] = VX_MADD(k + 1 - t, share, carried);
            carried = (t + (degree - 1 - k)) * share;
        }
        weights[degree] = carried;
    }
    return (uint)(position + KNOT_SHIFT) && t > 0 ? TAPS : TAPS - 1;
}

/* The slow path near a NaN or an infinity: skips taps of weight 0, so that they propagate none. */
VX_INLINE real sample_near_nan(volume v, point p, SOURCE_SPACE const real *corner) {
    real wx[TAPS], wy[TAPS], wz[TAPS], sum = 0;
    const int3 taps = (int3)(spline_weights(p.x, p.error.x, wx), spline_weights(p.y, p.error.y, wy),
                             spline_weights(p.z, p.error.z, wz));
#pragma unroll 1
    for (int z = 0; z < taps.z; z++)
#pragma unroll 1
        for (int y = 0; y < taps.y; y++)
#pragma unroll 1
            for (int x = 0; x < taps.x; x++) {
                const real value = corner[x + y * v.stride_y + z * v.stride_z];
                sum += NOT_FINITE(value) ? value : wx[x] * wy[y] * wz[z] * value;
            }
    return sum;
}

VX_INLINE columns blend_rows(SOURCE_SPACE const real *row, source_offset_t stride,
                             const real weights[TAPS]) {
    columns sum = 0;
#pragma unroll
    for (int y = 0; y < TAPS; y++)
        sum = VX_MADD(VX_LOAD(SOURCE_SPACE, REAL_T, COLUMNS, row + y * stride), (columns)weights[y],
                      sum);
    return sum;
}

VX_INLINE out_t sample(volume v, point p, int component) {
    /* Linear samples clamp to the edge, whereas the margin is mirrored. */
    if (ORDER == 1 && !MIRRORED) {
        p.x = clamped_position(p.x, v.size.x);
        p.y = clamped_position(p.y, v.size.y);
        p.z = clamped_position(p.z, v.size.z);
    }
    real wx[TAPS], wy[TAPS], wz[TAPS];
    spline_weights(p.x, p.error.x, wx);
    spline_weights(p.y, p.error.y, wy);
    spline_weights(p.z, p.error.z, wz);
    SOURCE_SPACE const real *corner = voxel_at(v, first_tap(p.x), first_tap(p.y), first_tap(p.z));
    union {
        columns vector;
        real lanes[COLUMNS];
    } row = {blend_rows(corner, v.stride_y, wy)};
    if (v.stride_z) {
        row.vector *= wz[0];
#pragma unroll
        for (int z = 1; z < TAPS; z++)
            row.vector = VX_MADD(blend_rows(corner + z * v.stride_z, v.stride_y, wy),
                                 (columns)wz[z], row.vector);
    }
    real value = 0;
    VX_EACH(x, TAPS) value = VX_MADD(row.lanes[x], wx[x], value);
    return from_real(IN_FLOAT && NOT_FINITE(value) ? limited(v, 0, sample_near_nan(v, p, corner))
                                                   : limited(v, 0, value));
}

#endif

#endif
