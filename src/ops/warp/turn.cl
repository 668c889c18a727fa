/* Turns resampled vectors and tensors in place, by the Jacobian of the chain that moved them.
 * VARIANCE is a vx_variance, and ENTRIES has a hexadecimal digit for the component of each entry.
 */

#define IS_VECTOR (VARIANCE == 1)
#define IS_NORMAL (VARIANCE == 3)
#define IS_TENSOR (VARIANCE == 4)
#define ENTRY_COUNT (IS_TENSOR ? AXES * AXES : AXES)
#define COMPONENT_OF(entry) ((int)((ulong)ENTRIES >> 4 * (ENTRY_COUNT - 1 - (entry))) & 15)

VX_INLINE matrix inverse_transpose(matrix m) {
    const float scale = 1 / determinant(m);
    return (matrix){{scale * cross_product(m.column[1], m.column[2]),
                     scale * cross_product(m.column[2], m.column[0]),
                     scale * cross_product(m.column[0], m.column[1])}};
}

VX_INLINE float squared_norm(matrix m) {
    return inner_product(m.column[0], m.column[0]) + inner_product(m.column[1], m.column[1]) +
           inner_product(m.column[2], m.column[2]);
}

/* Of the polar decomposition, by Newton's iteration with Frobenius scaling. */
VX_INLINE matrix rotation_of(matrix m) {
#pragma unroll 1
    for (int step = 0; step < 7; step++) {
        const matrix other = inverse_transpose(m);
        const float scale = sqrt(sqrt(squared_norm(other) / squared_norm(m)));
        VX_EACH(n, 3) m.column[n] = (0.5f * scale) * m.column[n] + (0.5f / scale) * other.column[n];
    }
    return m;
}

VX_INLINE real lane(float4 v, int n) {
    return n == 0 ? v.x : n == 1 ? v.y : v.z;
}

/* Multiplies AXES values, `stride` apart, by the transpose of m. */
VX_INLINE void multiply_transposed(matrix m, real *values, int stride) {
    real product[AXES];
    VX_EACH(r, AXES) {
        product[r] = 0;
        VX_EACH(k, AXES) product[r] += lane(m.column[r], k) * values[k * stride];
    }
    VX_EACH(r, AXES) values[r * stride] = product[r];
}

VX_INLINE real length_of(const real *values) {
    real sum = 0;
    VX_EACH(a, AXES) sum += values[a] * values[a];
    return sqrt(sum);
}

/* The Jacobian leads from the output to the input, so the anatomy moves by its inverse. Where it is
 * singular, the values stay. */
VX_INLINE void turn_entries(matrix jacobian, real *entries) {
    const matrix m = IS_TENSOR   ? rotation_of(jacobian)
                     : IS_VECTOR ? inverse_transpose(jacobian)
                                 : jacobian;
    if (NOT_FINITE(squared_norm(m)))
        return;
    const real old_length = length_of(entries);
    VX_EACH(row, ENTRY_COUNT / AXES) multiply_transposed(m, entries + row * AXES, 1);
#pragma unroll
    for (int column = 0; IS_TENSOR && column < AXES; column++)
        multiply_transposed(m, entries + column, AXES);
    const real new_length = length_of(entries);
#pragma unroll
    for (int a = 0; IS_NORMAL && a < AXES; a++)
        entries[a] *= new_length > 0 ? old_length / new_length : 1;
}

/* With a margin, as the sampling may have rounded its position otherwise. */
VX_INLINE bool is_well_inside(const chain *c, const vx_warp_args *args) {
    const place q = place_of(c, STEPS);
    const long reach = LATTICE_ONE / 2 - LATTICE_ONE / 1024;
    bool inside = true;
#pragma unroll
    for (int a = 0; a < 3; a++)
        inside &= q.at[a] > -reach && q.at[a] < (args->source_size[a] - 1) * LATTICE_ONE + reach;
    return inside;
}

/* `matrices` holds the one from input indices to the stored axes, then that from those to LPS. */
kernel void turn(global const matrix *matrices, global out_t *restrict output,
                 CHAIN_PARAMETERS(args, rows, report, lattices)) {
    chain c = CHAIN_OF(args, rows, lattices);
    const matrix to_stored = matrices[0], to_lps = matrices[1];
#pragma unroll 1
    for (int left = begin_run(&c, &args); left > 0; left--, move(&c, 1)) {
        take_steps(&c);
        global out_t *voxel = output + output_offset(&c, &args);
        real entries[ENTRY_COUNT];
        bool is_fill = !is_well_inside(&c, &args);
        VX_EACH(n, ENTRY_COUNT) {
            entries[n] = to_real(voxel[COMPONENT_OF(n)]);
            is_fill &= voxel[COMPONENT_OF(n)] == out_from_bits(args.fill);
        }
        if (is_fill)
            continue;
        matrix jacobian =
            add_products(add_products(to_stored, jacobian_of(&c), zeros()), to_lps, zeros());
        if (AXES == 2) {
            jacobian.column[0].z = jacobian.column[1].z = 0;
            jacobian.column[2] = identity().column[2];
        }
        turn_entries(jacobian, entries);
        VX_EACH(n, ENTRY_COUNT) voxel[COMPONENT_OF(n)] = from_real(entries[n]);
    }
}
