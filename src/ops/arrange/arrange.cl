/* Copies values as unsigned integers of their size, VALUE_T. A work item does a run of a row. */
typedef struct {
    long from; /* of index 0 of the nearest row of the input */
    bool inside;
} source_row;

VX_INLINE VALUE_T value_at(global const VALUE_T *input, const source_row row, int i, int component,
                           const vx_arrange_args args) {
    const int column = clamp(i, args.first[0], args.last[0]);
    return args.holds_edge || (row.inside && column == i)
               ? input[row.from + column * args.input_stride[0] + component]
               : (VALUE_T)args.fill;
}

#if VX_CPU
/* The voxels that lie in the input get a plain loop, which vectorises. */
VX_INLINE void copy_run(global const VALUE_T *input, const source_row row, global VALUE_T *out,
                        const vx_arrange_args args) {
    const int start = get_global_id(0) * args.run, end = min(start + args.run, args.size[0]);
    const int low = max(start, args.first[0]), high = min(end, args.last[0] + 1);
    int plain = row.inside ? max(high - low, 0) : 0;
    if (plain && args.input_stride[0] == args.components)
        for (int v = low * args.components; v < high * args.components; v++)
            out[v] = input[row.from + v];
    else if (plain && args.components == 1)
        for (int i = low; i < high; i++)
            out[i] = input[row.from + i * args.input_stride[0]];
    else
        plain = 0;
    for (int rest = start; rest < end - plain; rest++) {
        const int i = rest < low ? rest : rest + plain;
        for (int c = 0; c < args.components; c++)
            out[i * args.components + c] = value_at(input, row, i, c, args);
    }
}
#else
/* Work items interleave along the row, so that accesses coalesce. All loads come before the first
 * store, to hide their latency. */
VX_INLINE void copy_run(global const VALUE_T *input, const source_row row, global VALUE_T *out,
                        const vx_arrange_args args) {
    const int step = get_local_size(0);
    const int start = get_group_id(0) * step * VX_ARRANGE_GPU_RUN + get_local_id(0);
    for (int c = 0; c < args.components; c++) {
        VALUE_T values[VX_ARRANGE_GPU_RUN];
#pragma unroll
        for (int n = 0; n < VX_ARRANGE_GPU_RUN; n++)
            values[n] = value_at(input, row, min(start + n * step, args.size[0] - 1), c, args);
#pragma unroll
        for (int n = 0; n < VX_ARRANGE_GPU_RUN; n++)
            if (start + n * step < args.size[0])
                out[(start + n * step) * args.components + c] = values[n];
    }
}
#endif

kernel void arrange(global const VALUE_T *input, global VALUE_T *output, vx_arrange_args args) {
    const int j = get_global_id(1), k = get_global_id(2);
    if (j >= args.size[1])
        return;
    const int y = clamp(j, args.first[1], args.last[1]), z = clamp(k, args.first[2], args.last[2]);
    const source_row row = {args.input_offset + y * args.input_stride[1] + z * args.input_stride[2],
                            y == j && z == k};
    copy_run(input, row,
             output + args.output_offset + j * args.output_stride[1] + k * args.output_stride[2],
             args);
}
