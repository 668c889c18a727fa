/* The gradient's length. */

/* `table` is a lower triangle that turns central differences into orthogonal slopes. An axis with
 * a radius of 0 is left out. */
kernel void filter_gradient(PASS_PARAMETERS) {
    FIND_ROW;
    const int j = args.first[1] + y, k = args.first[2] + z;
    constant real *m = table + args.table[0];
    const offset_t row = SOURCE_AT(0, j, k), to = OUTPUT_AT(0, y, z);
    const offset_t up = SOURCE_AT(0, HELD(j - 1, 1), k), down = SOURCE_AT(0, HELD(j + 1, 1), k);
    const offset_t front = SOURCE_AT(0, j, HELD(k - 1, 2)), back = SOURCE_AT(0, j, HELD(k + 1, 2));
    WITH_SOURCE(EACH_X(1) {
        const int i = args.first[0] + x;
        const offset_t at = i * SOURCE_STRIDE(0);
        const real dx = READ(row, HELD(i + 1, 0) * SOURCE_STRIDE(0)) -
                        READ(row, HELD(i - 1, 0) * SOURCE_STRIDE(0));
        const real dy = READ(down, at) - READ(up, at);
        const real dz = READ(back, at) - READ(front, at);
        const real a = args.radius[0] ? m[0] * dx : 0;
        const real b = args.radius[1] ? VX_MADD(m[1], a, m[2] * dy) : 0;
        const real c = args.radius[2] ? VX_MADD(m[3], a, VX_MADD(m[4], b, m[5] * dz)) : 0;
        ((global out_t *)output)[to + x * OUTPUT_STRIDE(0)] =
            from_real(sqrt(VX_MADD(a, a, VX_MADD(b, b, c * c))));
    })
}
