/* Decimation along the second axis: it smooths only the voxels that it keeps. */

kernel void filter_decimate(global const void *restrict source, global void *restrict output,
                            const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    const int highest = args.first[1] + y * args.step[1] - args.radius[1];
    EACH_X(x, args, LINES) {
        const int lines = LOWER(LINES, args.size[0] - x);
        const offset_t column = SOURCE_AT(args, args.first[0] + x, 0, args.first[2] + z);
        real sums[LINES] = {0};
        BY_SOURCE_TYPE(
            args, pixels, for (int k = 0; k <= 2 * args.radius[1] + args.between; k++) {
                const offset_t at = column + CLAMP(args, highest + k, 1) * SOURCE_STRIDE(args, 1);
                const real tap = table[args.table[1] + k];
                EACH_LINE(line, lines)
                sums[line] = VX_MADD(READ(source, args, pixels, at, line * SOURCE_STRIDE(args, 0)),
                                     tap, sums[line]);
            })
        BY_OUTPUT_TYPE(args, pixels,
                       EACH_LINE(line, lines) WRITE(output, args, pixels, OUTPUT_AT(args, x, y, z),
                                                    line * OUTPUT_STRIDE(args, 0), sums[line]))
    }
}
