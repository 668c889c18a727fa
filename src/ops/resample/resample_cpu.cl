/* A CPU's kernel for resampling through a matrix. */

VX_INLINE void resample_row(const vx_resample_args *args, volume v, int j, int k,
                            global out_t *row) {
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
        for (int n = 0; n < RUN; n += PREFETCH_STEP)
            prefetch_at(v, point_at(args, i + n, j + PREFETCH_ROWS, k + PREFETCH_ROWS));
        run(args, v, first, i, j, k, args->size[0] - i < RUN ? args->size[0] - i : RUN,
            row + i * COMPONENTS);
        done = RUN;
    }
}

/* Cache blocking: a work item does BUNDLE x BUNDLE rows, whose source stays in the cache. */
kernel void resample(global const source_t *restrict source, global out_t *restrict output,
                     global const real *restrict limits, const vx_resample_args given) {
    const vx_resample_args args = given;
    const volume v = {source,
                      args.source_offset,
                      args.source_stride[1],
                      args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2]),
                      limits};
    const int first_j = get_global_id(1) * BUNDLE, first_k = get_global_id(2) * BUNDLE;
    for (int k = first_k; k < min(first_k + BUNDLE, args.size[2]); k++)
        for (int j = first_j; j < min(first_j + BUNDLE, args.size[1]); j++) {
            global out_t *row =
                output + args.output_offset + j * args.output_stride[1] + k * args.output_stride[2];
            resample_row(&args, v, j, k, row);
        }
}
