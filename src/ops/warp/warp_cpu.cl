/* A CPU's warp_run(). Loop fission keeps the dependency chains short: one loop finds the points of
 * a stretch of a row, and another samples them. Linear samples go eight at a time (sample_simd.cl).
 */

#define STRETCH 64

typedef union positions {
    long each[STRETCH];
    uint16 halves[STRETCH / 8];
} positions;

#if SEPARABLE && STEPS == 1 && SIMD

/* How many of eight voxels from `q` on share its cell, and like it lie inside the spline or not. */
VX_INLINE int share_cell(row_t row, place q) {
    for (int last = 7; last > 0; last--) {
        const place end = {{q.at[0] + last * row->step[0][0]}};
        if (lattice_cell(end.at[0]) == lattice_cell(q.at[0]) &&
            (end.at[0] < row->low[0]) == (q.at[0] < row->low[0]) &&
            (end.at[0] > row->high[0]) == (q.at[0] > row->high[0]))
            return last + 1;
    }
    return 1;
}

/* What the spline adds to the source positions of eight voxels in the cell of `q`. */
VX_INLINE void offsets_in_cell(chain *c, place q, float8 offsets[3]) {
    float8 t;
    split_eight(q.at[0], c->rows->step[0][0], &t);
    move_window(c->rows, c->lattices[0], KINDS, q, &c->window);
    const float4 *sheets = c->window.sheets;
    offsets[0] = offsets[1] = offsets[2] = 0;
#pragma unroll
    for (int power = 3; power >= 0; power--) {
        const float4 vector =
            FOUR_TAPS(float4, sheets[0], sheets[1], sheets[2], sheets[3], basis(KINDS, power));
        const float4 term = add_product(matrix_at(c->rows[1].mix[0]), vector, 0);
        offsets[0] = VX_MADD(offsets[0], t, term.x);
        offsets[1] = VX_MADD(offsets[1], t, term.y);
        offsets[2] = VX_MADD(offsets[2], t, term.z);
    }
}

/* Along a row, the spline is one cubic in each cell. */
VX_INLINE void find_points(chain *c, int count, positions *x, positions *y, positions *z) {
    positions *const found[3] = {x, y, z};
    float offsets[3][STRETCH + 8];
    place q = place_of(c, 0);
    for (int n = 0, shared; n < count; n += shared, q.at[0] += shared * c->rows->step[0][0]) {
        float8 eight[3] = {0, 0, 0};
        if (covers(c->rows, q))
            offsets_in_cell(c, q, eight);
        VX_EACH(a, 3) VX_STORE(private, float, 8, offsets[a] + n, eight[a]);
        shared = share_cell(c->rows, q);
    }
    VX_EACH(a, 3) {
        long exact = exact_part(c, 1, a);
        for (int n = 0; n < count; n++, exact += c->rows[1].step[0][a])
            found[a]->each[n] = exact + to_fixed(offsets[a][n]);
    }
}

#else

VX_INLINE void find_points(chain *c, int count, positions *x, positions *y, positions *z) {
#pragma unroll 1
    for (int n = 0; n < count; n++) {
        const point p = point_ahead(c, n);
        x->each[n] = p.x;
        y->each[n] = p.y;
        z->each[n] = p.z;
    }
}

#endif

#if LINEAR && SIMD && !NEAREST_AXES

/* False, with nothing stored, if a point is near the border or a value is not finite. */
VX_INLINE bool sample_eight(volume v, uint16 x, uint16 y, uint16 z, global out_t *output) {
    const int8 i = as_int8(x.odd), j = as_int8(y.odd), k = as_int8(z.odd);
    /* On a flat source only k = 0 with no fraction is clear of the border. */
    const int8 last_k = v.size.z > 1 ? (int8)(v.size.z - 2) : -as_int8(z.even >> 1);
    /* A sign bit is set for each bounds check that fails. */
    const int8 signs = i | j | k | (v.size.x - 2 - i) | (v.size.y - 2 - j) | (last_k - k);
    const int4 folded = signs.lo | signs.hi;
    if ((folded.x | folded.y | folded.z | folded.w) < 0)
        return false;
#define FRACTIONS(halves) (as_float8(halves.even >> 9 | 0x3f800000) - 1)
    cells c = {.tx = FRACTIONS(x), .ty = FRACTIONS(y), .tz = FRACTIONS(z)};
    load_cells(&c, v, i, j, k);
    return store_eight(output, blend_cells(c));
}

#else

VX_INLINE bool sample_eight(volume v, uint16 x, uint16 y, uint16 z, global out_t *output) {
    return false;
}

#endif

/* The prefetch distance along axis `a`. It leaves out the warp, which is close enough. */
#define AHEAD(c, a) (PREFETCH_ROWS * (c->rows[STEPS].step[1][a] + c->rows[STEPS].step[2][a]))

VX_INLINE bool warp_run(chain *c, walk *w, volume v) {
    bool hit = false;
    while (w->left > 0) {
        const int count = w->left < STRETCH ? w->left : STRETCH;
        positions x, y, z;
        find_points(c, count, &x, &y, &z);
        for (int n = 0; n < count; n += PREFETCH_STEP)
            prefetch_at(v, (point){x.each[n] + AHEAD(c, 0), y.each[n] + AHEAD(c, 1),
                                   z.each[n] + AHEAD(c, 2)});
        for (int first = 0, eight = 0; first < count; first += 8, eight++) {
            if (first + 8 <= count &&
                sample_eight(v, x.halves[eight], y.halves[eight], z.halves[eight],
                             w->output + first * COMPONENTS)) {
                hit = true;
                continue;
            }
#pragma unroll 1
            for (int n = first; n < first + 8 && n < count; n++)
                hit |= write_sample(v, (point){x.each[n], y.each[n], z.each[n]}, w->fill,
                                    w->output + n * COMPONENTS);
        }
        advance(c, w, count);
    }
    return hit;
}
