/* Copies values as unsigned integers of their size, VALUE_T. A work item does a part of a row. */
kernel void arrange(global const VALUE_T *restrict input, global VALUE_T *restrict output,
                    vx_arrange_args args) {
    const int run = VX_CPU ? args.run : 1;
    const int start = get_global_id(0) * run, j = get_global_id(1), k = get_global_id(2);
    if (start >= args.size[0] || j >= args.size[1])
        return;
    const int end = min(start + run, args.size[0]);
    const int row = clamp(j, args.first[1], args.last[1]);
    const int slice = clamp(k, args.first[2], args.last[2]);
    const long from = args.input_offset + row * args.input_stride[1] + slice * args.input_stride[2];
    global VALUE_T *out =
        output + args.output_offset + j * args.output_stride[1] + k * args.output_stride[2];
    const bool row_inside = row == j && slice == k;
    /* A CPU copies the voxels that lie in the input in a loop of their own. */
    int plain = 0;
#if VX_CPU
    const int low = max(start, args.first[0]), high = min(end, args.last[0] + 1);
    if (row_inside && args.input_stride[0] == args.components && low < high) {
        plain = high - low;
        for (int v = low * args.components; v < high * args.components; v++)
            out[v] = input[from + v];
    } else if (row_inside && args.components == 1 && low < high) {
        plain = high - low;
        for (int i = low; i < high; i++)
            out[i] = input[from + i * args.input_stride[0]];
    }
#endif
    for (int rest = start; rest < end - plain; rest++) {
        const int i = rest < args.first[0] ? rest : rest + plain;
        const int column = clamp(i, args.first[0], args.last[0]);
        for (int c = 0; c < args.components; c++)
            out[i * args.components + c] = args.holds_edge || (row_inside && column == i)
                                               ? input[from + column * args.input_stride[0] + c]
                                               : (VALUE_T)args.fill;
    }
}
