/* The gradient's length. */

/* `table` is a lower triangle that turns central differences into orthogonal slopes. An axis with
 * a radius of 0 is left out. */
kernel void filter_gradient(global const void *restrict source, global void *restrict output,
                            const vx_filter_args args, constant TABLE_T *table) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (y >= args.size[1] || z >= args.size[2])
        return;
    const int j = args.first[1] + y, k = args.first[2] + z;
    constant real *m = table + args.table[0];
    const offset_t row = SOURCE_AT(args, 0, j, k), to = OUTPUT_AT(args, 0, y, z);
    const offset_t up = SOURCE_AT(args, 0, CLAMP(args, j - 1, 1), k),
                   down = SOURCE_AT(args, 0, CLAMP(args, j + 1, 1), k);
    const offset_t front = SOURCE_AT(args, 0, j, CLAMP(args, k - 1, 2)),
                   back = SOURCE_AT(args, 0, j, CLAMP(args, k + 1, 2));
    BY_SOURCE_TYPE(
        args, pixels, EACH_X(x, args, 1) {
            const int i = args.first[0] + x;
            const offset_t at = i * SOURCE_STRIDE(args, 0);
            const real dx =
                READ(source, args, pixels, row, CLAMP(args, i + 1, 0) * SOURCE_STRIDE(args, 0)) -
                READ(source, args, pixels, row, CLAMP(args, i - 1, 0) * SOURCE_STRIDE(args, 0));
            const real dy =
                READ(source, args, pixels, down, at) - READ(source, args, pixels, up, at);
            const real dz =
                READ(source, args, pixels, back, at) - READ(source, args, pixels, front, at);
            const real a = args.radius[0] ? m[0] * dx : 0;
            const real b = args.radius[1] ? VX_MADD(m[1], a, m[2] * dy) : 0;
            const real c = args.radius[2] ? VX_MADD(m[3], a, VX_MADD(m[4], b, m[5] * dz)) : 0;
            ((global out_t *)output)[to + x * OUTPUT_STRIDE(args, 0)] =
                from_real(sqrt(VX_MADD(a, a, VX_MADD(b, b, c * c))));
        })
}
