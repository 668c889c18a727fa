/* Resampling through a matrix: which runs a work item does, and where it reads their source. */

#if STAGED

#define MARGIN VX_SPLINE_MARGIN(ORDER)

/* Copies the coefficients that the group reads into local memory, where the scattered loads for
 * each voxel cost less than half of what they do from the cache. */
VX_INLINE volume stage(const vx_sample_args *args, point low, global const real *source,
                       local real *staged) {
    /* These count from the corner of the margin, where rows are aligned. */
    const int x0 = (first_tap(low.x) + MARGIN) & ~3;
    const int y0 = first_tap(low.y) + MARGIN, z0 = first_tap(low.z) + MARGIN;
    const int3 size = (int3)(args->source_size[0], args->source_size[1], args->source_size[2]);
    const int3 held = size + 2 * MARGIN;
    const int first_y = max(0, -y0), end_y = min(args->staged_size[1], held.y - y0);
    const int items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    const int item = get_local_id(0) +
                     get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    const int quads = VX_STAGED_ROW / 4, slab = quads * args->staged_size[2];
    /* A work item takes one quad of every second row along y. */
    for (int task = item; task < 2 * slab; task += items) {
        const int odd = task >= slab, at = task - odd * slab, x = at % quads * 4, z = at / quads;
        if (x >= args->staged_size[0] || (uint)(x0 + x) >= (uint)held.x ||
            (uint)(z0 + z) >= (uint)held.z)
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

#if VX_CPU

VX_INLINE void resample_row(const vx_sample_args *args, volume v, int j, int k, global out_t *row) {
#if ALIGNED_SPANS
    bool aligned = rows_align(args);
#endif
    for (int i = 0, done; i < args->size[0]; i += done) {
        const point first = point_at(args, i, j, k);
#if ALIGNED_SPANS
        if (aligned && (done = aligned_span(args, v, first, args->size[0] - i, row + i * COMPONENTS,
                                            &aligned)))
            continue;
#endif
        for (int n = 0; n < RUN; n += FORESEEN_VOXELS)
            foresee(v, point_at(args, i + n, j + FORESEEN_ROWS, k + FORESEEN_ROWS));
        run(args, v, first, i, j, k, args->size[0] - i < RUN ? args->size[0] - i : RUN,
            row + i * COMPONENTS);
        done = RUN;
    }
}

#endif

kernel void resample(global const source_t *restrict source, global out_t *restrict output,
#if STAGED
                     local real4 *staged,
#endif
                     const vx_sample_args given) {
    const vx_sample_args args = given;
#if STAGED
    const volume v = stage(&args, group_bound(&args, args.group_low), source, (local real *)staged);
#else
    const volume v = {source, args.source_offset, args.source_stride[1], args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2])};
#endif
#if VX_CPU
    /* A work item does a bundle of rows, whose source stays in the cache. */
    const int first_j = get_global_id(1) * BUNDLE, first_k = get_global_id(2) * BUNDLE;
    for (int k = first_k; k < min(first_k + BUNDLE, args.size[2]); k++)
        for (int j = first_j; j < min(first_j + BUNDLE, args.size[1]); j++) {
            global out_t *row =
                output + args.output_offset + j * args.output_stride[1] + k * args.output_stride[2];
            resample_row(&args, v, j, k, row);
        }
#else
#define SKEW(axis) (LINEAR ? args.skew[axis] >> get_local_id(0) / VX_SKEW_ITEMS * 8 & 0xff : 0)
    const int i = get_global_id(0), j = get_global_id(1) - SKEW(0);
    const int front = get_global_id(2) * RUN - SKEW(1), k = max(front, 0);
    const int count = min(front + RUN, args.size[2]) - k;
    if (i < args.size[0] && (uint)j < args.size[1] && count > 0)
        run(&args, v, point_at(&args, i, j, k), i, j, k, count,
            output + ((offset_t)args.output_offset + (offset_t)i * COMPONENTS +
                      j * (offset_t)args.output_stride[1] + k * (offset_t)args.output_stride[2]));
#endif
}
