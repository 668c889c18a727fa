/* A chain's Jacobian by the output point, by the chain rule. A `rate` is such a derivative. */

VX_INLINE matrix add_products(matrix a, matrix b, matrix sum) {
    VX_EACH(n, 3) sum.column[n] = add_product(a, b.column[n], sum.column[n]);
    return sum;
}

VX_INLINE matrix zeros(void) {
    return (matrix){{(float4)0, (float4)0, (float4)0}};
}

VX_INLINE float4 cross_product(float4 a, float4 b) {
    return VX_MADD(a.yzxw, b.zxyw, -(a.zxyw * b.yzxw));
}

VX_INLINE float determinant(matrix m) {
    return inner_product(m.column[0], cross_product(m.column[1], m.column[2]));
}

/* m^-1 * b, by Cramer's rule. */
VX_INLINE matrix solve(matrix m, matrix b) {
    const float scale = 1 / determinant(m);
    VX_EACH(n, 3) {
        const float4 v = b.column[n];
        b.column[n] = scale * (float4)(determinant((matrix){{v, m.column[1], m.column[2]}}),
                                       determinant((matrix){{m.column[0], v, m.column[2]}}),
                                       determinant((matrix){{m.column[0], m.column[1], v}}), 0);
    }
    return b;
}

/* The derivatives of a step's vector, along its lattice's axes. */
VX_INLINE matrix gradient_of(const chain *c, int s) {
    row_t row = c->rows + s;
    const place q = place_of(c, s);
    matrix gradient = zeros();
    if (covers(row, q)) {
#pragma unroll
        for (int a = 0; a < 3; a++)
            gradient.column[a] = KIND(s) >= VX_STEP_FIELD
                                     ? field_slope(row, c->lattices[s], q, a)
                                     : spline_at(row, c->lattices[s], KIND(s), q, a);
    }
    return gradient;
}

/* As mixed(), for the vectors' derivatives. */
VX_INLINE matrix mixed_rates(const chain *c, int row, const matrix *rates, int first, int end,
                             matrix sum) {
    EACH_STEP(s) {
        if (s >= first && s < end)
            sum = add_products(matrix_at(c->rows[row].mix[s]), rates[s], sum);
    }
    return sum;
}

VX_INLINE matrix rate_of_row(const chain *c, int row, const matrix *rates) {
    return mixed_rates(c, row, rates, 0, row, matrix_at(c->rows[row].slope));
}

/* Implicit differentiation: an inverse's vector w solves w = f(x, w), so its rate is (1 - df/dw)^-1
 * df/dx. */
VX_INLINE matrix rate_of_inverse(chain *c, int s, matrix *rates) {
    const int end = inner_end(s);
    matrix by_own[STEPS + 1];
    by_own[s] = identity();
    rates[s] = zeros();
    EACH_STEP(inner) {
        if (inner > s && inner < end) {
            c->vectors[inner] = look_up(c, inner);
            const matrix gradient = gradient_of(c, inner);
            rates[inner] = add_products(gradient, rate_of_row(c, inner, rates), zeros());
            by_own[inner] =
                add_products(gradient, mixed_rates(c, inner, by_own, s, inner, zeros()), zeros());
        }
    }
    matrix system = mixed_rates(c, s, by_own, s + 1, end, zeros());
    VX_EACH(a, 3) system.column[a] = identity().column[a] - system.column[a];
    return solve(system, mixed_rates(c, s, rates, s + 1, end, zeros()));
}

/* Of the last row, once the steps are taken. */
VX_INLINE matrix jacobian_of(chain *c) {
    matrix rates[STEPS + 1];
    EACH_STEP(s) {
        if (INVERSES && KIND(s) == VX_STEP_INVERSE)
            rates[s] = rate_of_inverse(c, s, rates);
        else if (!IS_INNER(s))
            rates[s] = add_products(gradient_of(c, s), rate_of_row(c, s, rates), zeros());
    }
    return rate_of_row(c, STEPS, rates);
}
