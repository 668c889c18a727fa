/* A GPU's warp_run(). To hide memory latency where the chain is one step, it issues the loads of
 * BATCH linear samples before it uses any. */

#if !TABULATED

/* Returns how many of the points are valid. */
VX_INLINE int batch_points(chain *c, point *points) {
    VX_EACH(n, BATCH) {
        points[n] = point_ahead(c, n);
    }
    return BATCH;
}

#endif

#if BATCH > 1

VX_INLINE bool is_clear_of_border(volume v, point p) {
    const bool on_flat_source = WALK_AXIS == 1 && v.size.z == 1 && p.z == 0;
    return ((uint)cell_of(p.x) < (uint)(v.size.x - 1)) &
           ((uint)cell_of(p.y) < (uint)(v.size.y - 1)) &
           (((uint)cell_of(p.z) < (uint)(v.size.z - 1)) | on_flat_source);
}

/* What sample() gives wherever that is finite, but branchless, so that loads can overlap. */
VX_INLINE real plain_sample(volume v, point p) {
    const offset_t corner = voxel_offset(v, cell_of(p.x), cell_of(p.y), cell_of(p.z));
    real rows[4];
    VX_EACH(r, 4) {
        global const in_t *row = v.values + (corner + (r & 1) * v.stride_y + (r >> 1) * v.stride_z);
        rows[r] = LERP(to_real(row[0]), to_real(row[1]), fraction_of(p.x, 0));
    }
    return BLEND_SIDE(rows[0], rows[1], rows[2], rows[3], fraction_of(p.y, 0), fraction_of(p.z, 0));
}

VX_INLINE bool all_clear(volume v, const point *points) {
    bool clear = true;
    VX_EACH(n, BATCH) {
        clear &= is_clear_of_border(v, points[n]);
    }
    return clear;
}

/* False, with nothing stored, if a value is not finite. */
VX_INLINE bool sample_batch(volume v, const point *points, int count, const walk *w) {
    real values[BATCH], total = 0;
    VX_EACH(n, BATCH) {
        total += values[n] = plain_sample(v, points[n]);
    }
    if (IN_FLOAT && NOT_FINITE(total))
        return false;
    VX_EACH(n, BATCH) {
        if (n < count)
            w->output[n * w->stride] = from_real(values[n]);
    }
    return true;
}

#endif

VX_INLINE bool warp_run(chain *c, walk *w, volume v) {
    bool hit = false, finite = true;
#pragma unroll 1
    while (w->left > 0) {
        point points[BATCH];
        const int found = batch_points(c, points), count = BATCH > 1 ? min(found, w->left) : 1;
#if BATCH > 1
        if (finite & all_clear(v, points)) {
            /* A batch that fails recomputes its points, which saves registers here. */
            finite = sample_batch(v, points, count, w);
            advance(c, w, finite ? count : 0);
            hit = true;
            continue;
        }
#endif
        VX_EACH(n, BATCH) {
            if (n < count)
                hit |= write_sample(v, points[n], w->fill, w->output + n * w->stride);
        }
        advance(c, w, count);
    }
    return hit;
}
