/* A GPU's kernel for resampling through a matrix. A work item does one run. */

#if STAGED

#define MARGIN VX_SPLINE_MARGIN(ORDER)

/* Stages the coefficients that the group reads in local memory, with coalesced loads. There, each
 * voxel's gather costs less than half of what it does from the cache. */
VX_INLINE volume stage(const vx_resample_args *args, point low, global const real *source,
                       local real *staged) {
    const int3 size = (int3)(args->source_size[0], args->source_size[1], args->source_size[2]);
    low =
        (point){within_edge(low.x, size.x), within_edge(low.y, size.y), within_edge(low.z, size.z)};
    /* These count from the corner of the margin, where rows are aligned. */
    const int x0 = (first_tap(low.x) + MARGIN) & ~3;
    const int y0 = first_tap(low.y) + MARGIN, z0 = first_tap(low.z) + MARGIN;
    const int3 padded = size + 2 * MARGIN;
    const int first_y = max(0, -y0), end_y = min(args->staged_size[1], padded.y - y0);
    const int items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    const int item = get_local_id(0) +
                     get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    const int quads = VX_STAGED_ROW / 4, slab = quads * args->staged_size[2];
    /* A work item takes one real4 of every second row along y. */
    for (int task = item; task < 2 * slab; task += items) {
        const int odd = task >= slab, at = task - odd * slab, x = at % quads * 4, z = at / quads;
        if (x >= args->staged_size[0] || (uint)(x0 + x) >= (uint)padded.x ||
            (uint)(z0 + z) >= (uint)padded.z)
            continue;
        global const real *from = source + (x0 + x + (z0 + z) * (offset_t)args->source_stride[2]);
#pragma unroll 4
        for (int y = first_y + odd; y < end_y; y += 2)
            *(local real4 *)(staged + 4 * at + y * args->staged_stride) =
                *(global const real4 *)(from + (y0 + y) * (offset_t)args->source_stride[1]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint origin = (uint)(MARGIN - x0) + (uint)(MARGIN - y0) * args->staged_stride +
                        (uint)(MARGIN - z0) * VX_STAGED_ROW;
    return (volume){staged, (int)origin, args->staged_stride, VX_STAGED_ROW, size};
}

#endif

/* Under a rotation, a row of the output crosses rows of the source, and the loads of a warp touch
 * many cache lines. So each VX_SKEW_ITEMS work items along x are shifted back along y (`axis` 0)
 * and z (1), by a byte of `skew` that plan_skew() chose. The warp then follows a row of the source.
 */
#define SKEW(args, axis) \
    (LINEAR ? args.skew[axis] >> get_local_id(0) / VX_SKEW_ITEMS * 8 & 0xff : 0)

kernel void resample(global const source_t *restrict source, global out_t *restrict output,
                     global const real *restrict limits, const vx_resample_args given
#if STAGED
                     ,
                     local real4 *staged
#endif
) {
    const vx_resample_args args = given;
#if STAGED
    volume v = stage(&args, group_bound(&args, args.group_low), source, (local real *)staged);
#else
    volume v = {source, args.source_offset, args.source_stride[1], args.source_stride[2],
                (int3)(args.source_size[0], args.source_size[1], args.source_size[2])};
#endif
    v.limits = limits;
    const int i = get_global_id(0), j = get_global_id(1) - SKEW(args, 0);
    const int front = get_global_id(2) * RUN - SKEW(args, 1), k = max(front, 0);
    const int count = min(front + RUN, args.size[2]) - k;
    if (i < args.size[0] && (uint)j < args.size[1] && count > 0)
        run(&args, v, point_at(&args, i, j, k), i, j, k, count,
            output + ((offset_t)args.output_offset + (offset_t)i * COMPONENTS +
                      j * (offset_t)args.output_stride[1] + k * (offset_t)args.output_stride[2]));
}
