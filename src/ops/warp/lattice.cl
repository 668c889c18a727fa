/* The vector of a B-spline or a field at a position, and its derivatives along the lattice's axes.
 * A vector is a float4 whose last lane means nothing. */

typedef INDEX_T index_t;

#if ROWS_BY_VALUE
#define ROW_SPACE const
#else
#define ROW_SPACE constant
#endif
typedef ROW_SPACE vx_chain_row *row_t;

typedef struct place {
    long at[3];
} place;

typedef struct matrix {
    float4 column[3];
} matrix;

#define LATTICE_ONE 4294967296L
#define SCALED_ADD(vector, factor, sum) VX_MADD(vector, (float4)(factor), sum)

VX_INLINE int lattice_cell(long position) {
    return (int)(position >> 32);
}

VX_INLINE float lattice_fraction(long position) {
    return as_float((uint)position >> 9 | 0x3f800000) - 1;
}

VX_INLINE bool axis_covers(row_t row, place q, int axis) {
    return (q.at[axis] >= row->low[axis]) & (q.at[axis] <= row->high[axis]);
}

VX_INLINE bool covers(row_t row, place q) {
    return axis_covers(row, q, 0) & axis_covers(row, q, 1) & axis_covers(row, q, 2);
}

/* The four taps' weights as polynomials: the coefficients of t to this power. The host has shifted
 * the position so that its cell is the first tap. */
VX_INLINE float4 basis(int order, int power) {
    if (order == 1)
        return power == 0 ? (float4)(1, 0, 0, 0) : power == 1 ? (float4)(-1, 1, 0, 0) : (float4)0;
    if (order == 2)
        return power == 0   ? (float4)(0.5f, 0.5f, 0, 0)
               : power == 1 ? (float4)(-1, 1, 0, 0)
               : power == 2 ? (float4)(0.5f, -1, 0.5f, 0)
                            : (float4)0;
    return power == 0   ? (float4)(1.0f / 6, 4.0f / 6, 1.0f / 6, 0)
           : power == 1 ? (float4)(-0.5f, 0, 0.5f, 0)
           : power == 2 ? (float4)(0.5f, -1, 0.5f, 0)
                        : (float4)(-1.0f / 6, 0.5f, -0.5f, 1.0f / 6);
}

VX_INLINE float4 tap_weights(int order, long position) {
    const float t = lattice_fraction(position);
    return SCALED_ADD(
        SCALED_ADD(SCALED_ADD(basis(order, 3), t, basis(order, 2)), t, basis(order, 1)), t,
        basis(order, 0));
}

VX_INLINE float4 tap_slopes(int order, long position) {
    const float t = lattice_fraction(position);
    return SCALED_ADD(SCALED_ADD(3 * basis(order, 3), t, 2 * basis(order, 2)), t, basis(order, 1));
}

#define FOUR_TAPS(type, a, b, c, d, w) \
    VX_MADD(d, (type)((w).s3), VX_MADD(c, (type)((w).s2), VX_MADD(b, (type)((w).s1), (a) * (w).s0)))

/* Defines the blend of 4 x 4 values of a type, which lie `u` and `v` floats apart. */
#define DEFINE_SHEET(n, LOAD)                                                                      \
    VX_INLINE float##n line_##n(global const float *at, index_t u, float4 w) {                     \
        return FOUR_TAPS(float##n, LOAD(at), LOAD(at + u), LOAD(at + 2 * u), LOAD(at + 3 * u), w); \
    }                                                                                              \
    VX_INLINE float##n sheet_##n(global const float *at, index_t u, float4 wu, index_t v,          \
                                 float4 wv) {                                                      \
        return FOUR_TAPS(float##n, line_##n(at, u, wu), line_##n(at + v, u, wu),                   \
                         line_##n(at + 2 * v, u, wu), line_##n(at + 3 * v, u, wu), wv);            \
    }
#define ONE_POINT(at) (*(global const float4 *)(at))
#define TWO_POINTS(at) VX_LOAD(global, float, 8, at)
DEFINE_SHEET(4, ONE_POINT)
DEFINE_SHEET(8, TWO_POINTS)

VX_INLINE index_t stride_of(row_t row, int axis) {
    return axis == 0 ? (TABULATED ? VX_TABLE_ENTRY : 4) : (index_t)row->stride[axis];
}

VX_INLINE global const float *first_point(row_t row, global const float *points, place q) {
    return points +
           (lattice_cell(q.at[0]) * stride_of(row, 0) + lattice_cell(q.at[1]) * stride_of(row, 1) +
            lattice_cell(q.at[2]) * stride_of(row, 2));
}

VX_INLINE float4 blend_taps(row_t row, global const float *at, float4 wx, float4 wy, float4 wz) {
    const index_t y = stride_of(row, 1), z = stride_of(row, 2);
#if VX_CPU
    const float8 left = sheet_8(at, y, wy, z, wz), right = sheet_8(at + 8, y, wy, z, wz);
    return FOUR_TAPS(float4, left.lo, left.hi, right.lo, right.hi, wx);
#else
    return FOUR_TAPS(float4, sheet_4(at, 4, wx, y, wy), sheet_4(at + z, 4, wx, y, wy),
                     sheet_4(at + 2 * z, 4, wx, y, wy), sheet_4(at + 3 * z, 4, wx, y, wy), wz);
#endif
}

VX_INLINE float4 taps_along(int order, long position, bool slopes) {
    return slopes ? tap_slopes(order, position) : tap_weights(order, position);
}

/* The derivative along `axis`, or with -1 the vector itself. */
VX_INLINE float4 spline_at(row_t row, global const float *points, int order, place q, int axis) {
    return blend_taps(row, first_point(row, points, q), taps_along(order, q.at[0], axis == 0),
                      taps_along(order, q.at[1], axis == 1), taps_along(order, q.at[2], axis == 2));
}

/* Where a run moves along one axis of the lattice alone, the other two are blended once for each
 * control point that it passes, and a voxel costs 4 taps instead of 64. */
typedef struct window {
    float4 sheets[4];
    int cell;
} window;

VX_INLINE void move_window(row_t row, global const float *points, int order, place q, window *w) {
    const int u = WALK_AXIS == 0 ? 1 : 0, v = WALK_AXIS == 2 ? 1 : 2;
    const int cell = lattice_cell(q.at[WALK_AXIS]);
    if (cell != w->cell) {
        global const float *at = first_point(row, points, q);
        const float4 along_u = tap_weights(order, q.at[u]);
#pragma unroll 1
        for (int tap = cell == w->cell + 1 ? 3 : 0; tap < 4; tap++) {
            w->sheets[0] = w->sheets[1];
            w->sheets[1] = w->sheets[2];
            w->sheets[2] = w->sheets[3];
            w->sheets[3] = 0;
            /* A line at a time, so that this rare step does not take a GPU's registers. */
            float4 along_v = tap_weights(order, q.at[v]);
#pragma unroll 1
            for (int n = 0; n < 4; n++, along_v = along_v.yzww) {
                const index_t line = tap * stride_of(row, WALK_AXIS) + n * stride_of(row, v);
                w->sheets[3] = SCALED_ADD(line_4(at + line, stride_of(row, u), along_u), along_v.x,
                                          w->sheets[3]);
            }
        }
        w->cell = cell;
    }
}

VX_INLINE float4 spline_in_window(row_t row, global const float *points, int order, place q,
                                  window *w) {
    move_window(row, points, order, q, w);
    const float4 weights = tap_weights(order, q.at[WALK_AXIS]);
    return FOUR_TAPS(float4, w->sheets[0], w->sheets[1], w->sheets[2], w->sheets[3], weights);
}

/* Floats for each vector. A live field is an image, which may have two. */
VX_INLINE int vector_length(row_t row) {
    return LIVE_FIELDS ? (int)row->stride[0] : 3;
}

VX_INLINE float4 field_vector(row_t row, global const float *at) {
    return (float4)(at[0], at[1], vector_length(row) > 2 ? at[2] : 0, 0);
}

/* The edge value holds beyond the border. */
VX_INLINE index_t field_offset(row_t row, int axis, int cell) {
    const int last = row->size[axis] - 1;
    return (cell < 0      ? 0
            : cell > last ? last
                          : cell) *
           (axis ? (index_t)row->stride[axis] : vector_length(row));
}

VX_INLINE float4 field_voxel(row_t row, global const float *vectors, place q) {
    return field_vector(row, vectors + ((index_t)row->offset +
                                        field_offset(row, 0, lattice_cell(q.at[0])) +
                                        field_offset(row, 1, lattice_cell(q.at[1])) +
                                        field_offset(row, 2, lattice_cell(q.at[2]))));
}

VX_INLINE float4 between(float4 a, float4 b, float t) {
    return SCALED_ADD(b - a, t, a);
}

/* Between the vector at `offset` and, if they are `apart`, the next one. */
VX_INLINE float4 field_edge(row_t row, global const float *vectors, index_t offset, bool apart,
                            float t) {
#if VX_CPU || LIVE_FIELDS
    return between(field_vector(row, vectors + offset),
                   field_vector(row, vectors + offset + vector_length(row) * apart), t);
#else
    /* Scattered loads bound a GPU, and two aligned quads cost it less than six floats. They may
     * read past the last vector, which an image's buffer does not allow. */
    global const float4 *quads = (global const float4 *)vectors + (offset >> 2);
    const int skip = offset & 3;
    float4 low = quads[0], high = quads[1];
    const float ninth = skip == 3 ? quads[2].x : 0;
    if (skip & 2) {
        low = (float4)(low.zw, high.xy);
        high.xyz = (float3)(high.zw, ninth);
    }
    const float4 near = (float4)(skip & 1 ? low.yzw : low.xyz, 0);
    const float4 far = (float4)(skip & 1 ? high.xyz : (float3)(low.w, high.xy), 0);
    return between(near, apart ? far : near, t);
#endif
}

VX_INLINE float4 field_at(row_t row, global const float *vectors, place q) {
    index_t near[3], far[3];
    float t[3];
#pragma unroll
    for (int a = 0; a < 3; a++) {
        t[a] = lattice_fraction(q.at[a]);
        near[a] = field_offset(row, a, lattice_cell(q.at[a]));
        /* A neighbour that has no weight passes on no NaN. */
        far[a] = field_offset(row, a, lattice_cell(q.at[a]) + (t[a] > 0));
    }
    const index_t x = (index_t)row->offset + near[0];
    const bool apart = far[0] != near[0];
    return between(between(field_edge(row, vectors, x + near[1] + near[2], apart, t[0]),
                           field_edge(row, vectors, x + far[1] + near[2], apart, t[0]), t[1]),
                   between(field_edge(row, vectors, x + near[1] + far[2], apart, t[0]),
                           field_edge(row, vectors, x + far[1] + far[2], apart, t[0]), t[1]),
                   t[2]);
}

/* Linear interpolation has no derivative at a voxel's centre, so this is the slope over one voxel
 * about the position: there a central difference, and a one-sided one at the border. */
VX_INLINE float4 field_slope(row_t row, global const float *vectors, place q, int axis) {
    const long last = (row->size[axis] - 1) * LATTICE_ONE;
    place before = q, after = q;
    before.at[axis] = max(q.at[axis] - LATTICE_ONE / 2, 0L);
    after.at[axis] = min(q.at[axis] + LATTICE_ONE / 2, last);
    const float span = (float)(after.at[axis] - before.at[axis]) * 0x1p-32f;
    if (span < 1e-3f)
        return 0;
    return (field_at(row, vectors, after) - field_at(row, vectors, before)) / span;
}
