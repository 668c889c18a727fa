/* A GPU waits for memory, so where the chain is one cheap step, it starts the loads of BATCH linear
 * samples before it uses any. */

#if BATCH > 1

/* What sample() gives wherever that is finite, with no branch for a load to wait behind. */
VX_INLINE real plain_sample(volume v, point p) {
    const int x = cell_of(p.x), y = cell_of(p.y), z = cell_of(p.z);
    const real tx = fraction_of(p.x, 0), ty = fraction_of(p.y, 0), tz = fraction_of(p.z, 0);
    const offset_t corner =
        voxel_offset(v, held(x, v.size.x), held(y, v.size.y), held(z, v.size.z));
    const int next_x = (uint)x < (uint)(v.size.x - 1);
    const offset_t next_y = (uint)y < (uint)(v.size.y - 1) ? v.stride_y : 0;
    const offset_t next_z = (uint)z < (uint)(v.size.z - 1) ? v.stride_z : 0;
    real rows[4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        const offset_t row = corner + (r & 1) * next_y + (r >> 1) * next_z;
        const real left = to_real(v.values[row]);
        rows[r] = LERP(left, to_real(v.values[row + next_x]), tx);
    }
    const real near = LERP(rows[0], rows[1], ty), far = LERP(rows[2], rows[3], ty);
    return LERP(near, far, tz);
}

#define EACH_OF_BATCH(n) _Pragma("unroll") for (int n = 0; n < BATCH; n++)

#if KINDS < VX_STEP_FIELD && !SEPARABLE

/* Loading a B-spline's 64 control points takes longer than blending them, so the voxels that lie in
 * the first one's cell share the loads. Returns how many they are. */
VX_INLINE int batch_points(chain *c, point *points) {
    row_t row = c->rows;
    const place first = place_of(c, 0);
    const bool covered = covers(row, first);
    float4 weights[BATCH][3], vectors[BATCH];
    int count = 0;
    EACH_OF_BATCH(n) {
        bool same_cell = true;
        place q;
#pragma unroll
        for (int a = 0; a < 3; a++) {
            q.at[a] = first.at[a] + n * row->step[WALK_AXIS][a];
            same_cell &= lattice_cell(q.at[a]) == lattice_cell(first.at[a]);
            weights[n][a] = tap_weights(KINDS, q.at[a]);
        }
        count += (count == n) & (covers(row, q) == covered) & (same_cell | !covered);
        vectors[n] = 0;
    }
    if (covered) {
        global const float *corner = first_point(row, c->lattices[0], first);
#define WEIGHT(n, axis, tap) (((const float *)&weights[n][axis])[tap])
#define ADD_TAP(sum, value, n, axis, tap) \
    sum = tap ? SCALED_ADD(value, WEIGHT(n, axis, tap), sum) : value * WEIGHT(n, axis, 0)
#pragma unroll
        for (int z = 0; z < 4; z++) {
            float4 sheets[BATCH];
#pragma unroll
            for (int y = 0; y < 4; y++) {
                global const float *at = corner + (y * stride_of(row, 1) + z * stride_of(row, 2));
                EACH_OF_BATCH(n) {
                    ADD_TAP(sheets[n], line_4(at, 4, weights[n][0]), n, 1, y);
                }
            }
            EACH_OF_BATCH(n) {
                ADD_TAP(vectors[n], sheets[n], n, 2, z);
            }
        }
    }
    EACH_OF_BATCH(n) {
        c->vectors[0] = vectors[n];
        points[n] = point_of(c);
        c->voxel[WALK_AXIS]++;
    }
    c->voxel[WALK_AXIS] -= BATCH;
    return count;
}

#define LEAST_BATCH 1

#else

VX_INLINE int batch_points(chain *c, point *points) {
    EACH_OF_BATCH(n) {
        points[n] = point_ahead(c, n);
    }
    return BATCH;
}

#define LEAST_BATCH BATCH

#endif

/* False, with nothing done, if a value is not finite and needs the care of sample(). */
VX_INLINE bool warp_batch(chain *c, walk *w, volume v) {
    point points[BATCH];
    const int found = batch_points(c, points),
              count = LEAST_BATCH < BATCH ? min(found, w->left) : BATCH;
    out_t values[BATCH];
    real total = 0;
    EACH_OF_BATCH(n) {
        const real value = plain_sample(v, points[n]);
        total += value;
        values[n] = is_inside(v, points[n]) ? from_real(value) : w->fill;
    }
    if (IN_FLOAT && NOT_FINITE(total))
        return false;
    EACH_OF_BATCH(n) {
        if (n < count)
            w->output[n * w->stride] = values[n];
    }
    advance(c, w, count);
    return true;
}

#endif

VX_INLINE bool warp_run(chain *c, walk *w, volume v, bool watch) {
#if BATCH > 1
#pragma unroll 1
    while (!watch && w->left >= LEAST_BATCH && warp_batch(c, w, v)) {
    }
#endif
    bool hit = false;
#pragma unroll 1
    for (; w->left > 0; advance(c, w, 1))
        hit |= write_sample(v, point_ahead(c, 0), w->fill, w->output);
    return hit;
}
