/* Resampling through a chain, whose last row is the position in the source. */

VX_INLINE point next_point(chain *c) {
    take_steps(c);
    const place p = place_of(c, STEPS);
    return (point){p.at[0], p.at[1], p.at[2]};
}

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

/* A GPU waits for memory, so all of a batch's loads start before any value is used. False if the
 * batch must be done again with care for values that are not finite. */
VX_INLINE bool warp_batch(chain *c, const vx_warp_args *args, volume v, global out_t *output,
                          index_t stride) {
    point points[BATCH];
#pragma unroll
    for (int n = 0; n < BATCH; n++, c->voxel[WALK_AXIS]++)
        points[n] = next_point(c);
    out_t values[BATCH];
    real total = 0;
#pragma unroll
    for (int n = 0; n < BATCH; n++) {
        const real value = plain_sample(v, points[n]);
        total += value;
        values[n] = is_inside(v, points[n]) ? from_real(value) : out_from_bits(args->fill);
    }
    if (IN_FLOAT && NOT_FINITE(total)) {
        c->voxel[WALK_AXIS] -= BATCH;
        return false;
    }
#pragma unroll
    for (int n = 0; n < BATCH; n++)
        output[n * stride] = values[n];
    return true;
}

#endif

kernel void warp(global const source_t *restrict source, global out_t *restrict output,
                 CHAIN_PARAMETERS) {
    const volume v = {source, args.source_offset, args.source_stride[1], args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2])};
    chain c = CHAIN_OF_PARAMETERS;
    int left = begin_run(&c, &args);
    const index_t stride = args.output_stride[WALK_AXIS];
    index_t at = left ? output_offset(&c, &args) : 0;
#if BATCH > 1
#pragma unroll 1
    for (; !args.watch && left >= BATCH && warp_batch(&c, &args, v, output + at, stride);
         left -= BATCH)
        at += BATCH * stride;
#endif
    bool hit = false;
#pragma unroll 1
    for (; left > 0; left--, c.voxel[WALK_AXIS]++, at += stride) {
        const point p = next_point(&c);
        const bool inside = is_inside(v, p);
        hit |= inside;
        for (int component = 0; component < SOURCE_COMPONENTS; component++)
            output[at + component] = inside ? sample(v, p, component) : out_from_bits(args.fill);
    }
    if (args.watch && hit)
        atomic_max(report + VX_REPORT_HIT, 1u);
    report_residual(&c, report);
}
