/* One Gauss-Newton step of a displacement field. It solves
 *     (Hessian + damping + stiffness * L) step = -gradient - stiffness * L excess,
 * where L is a membrane's Laplacian, and the excess is what the field has over its reference. The
 * link of two nodes weighs the product of their grips, so the unknowns are grip * step. */

#define DAMPING 0.003f
#define REFERENCE_SHARE 0.85f /* of the smoothed field, which costs nothing */
#define SLIP 30.0f            /* one over the squared strain at which the grip begins to fall */
#define RELAXATION 0.78f      /* of the Hessian, which what only one image shows makes too large */

/* Row `r` of a symmetric matrix, times a vector. */
VX_INLINE lanes symmetric_row(const lanes matrix[6], int r, const lanes vector[3]) {
    lanes sum = 0;
    UNROLLED(c, 3)
        sum += matrix[r == c ? r : 2 + r + c] * vector[c];
    return sum;
}

/* Writes three planes of excess, and one of grip. That falls where the excess is steep, as in total
 * variation, so that organs can slide. */
kernel void find_excess(global const float *restrict field, global const float *restrict reference,
                        global float *restrict excess, vx_field_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(args.nodes, y, z))
        return;
    const stencil s = stencil_at(args.nodes, y, z);
    EACH_X(x, s.length) {
        lanes strain = 0;
        UNROLLED(c, 3) {
            const long plane = c * args.nodes.plane;
            put(excess + plane + s.centre, x,
                centre_of(field + plane, &s, x) -
                    REFERENCE_SHARE * centre_of(reference + plane, &s, x));
            UNROLLED(a, 3) {
                const lanes slope = across(field + plane, &s, x, a) * (0.5f * args.per_mm[a]);
                strain += slope * slope;
            }
        }
        put(excess + 3 * args.nodes.plane + s.centre, x, 1 / sqrt(sqrt(1 + strain * SLIP)));
    }
    pad_rows(excess, args.nodes, 4, y, z);
}

/* Turns the cells' gradient and Hessian into the constant and the matrix of a Jacobi iteration. The
 * constant is also its first iterate. */
kernel void set_up_system(global float *restrict cells, global const float *restrict excess,
                          global float *restrict iterate, vx_field_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(args.nodes, y, z))
        return;
    const stencil s = stencil_at(args.nodes, y, z);
    const long plane = args.nodes.plane;
    EACH_X(x, s.length) {
        const lanes grip = centre_of(excess + 3 * plane, &s, x);
        lanes links = 0, force[3], h[6];
        UNROLLED(c, 3)
            force[c] = -centre_of(cells + c * plane, &s, x);
        UNROLLED(n, 6) {
            const int axis = n / 2, side = n % 2 * 2 - 1;
            const lanes link = (args.stiffness * args.per_mm[axis] * args.per_mm[axis]) * grip *
                               beside(excess + 3 * plane, &s, x, axis, side);
            links += link;
            UNROLLED(c, 3)
                force[c] += link * (beside(excess + c * plane, &s, x, axis, side) -
                                    centre_of(excess + c * plane, &s, x));
            h[n] = centre_of(cells + (VX_CELL_HESSIAN + n) * plane, &s, x) * RELAXATION;
        }
        /* Scaled to a trace of 1, so that the determinant stays within float32 in any unit. */
        const lanes diagonal = links * (1 + DAMPING),
                    scale = 1 / (h[0] + h[1] + h[2] + 3 * diagonal);
        UNROLLED(n, 6)
            h[n] = (n < 3 ? h[n] + diagonal : h[n]) * scale + (n < 3 ? 1e-4f : 0);
        lanes inverse[6] = {h[1] * h[2] - h[5] * h[5], h[0] * h[2] - h[4] * h[4],
                            h[0] * h[1] - h[3] * h[3], h[4] * h[5] - h[3] * h[2],
                            h[3] * h[5] - h[4] * h[1], h[3] * h[4] - h[0] * h[5]};
        const lanes factor =
            grip * scale / (h[0] * inverse[0] + h[3] * inverse[3] + h[4] * inverse[4]);
        UNROLLED(n, 6) {
            inverse[n] *= factor;
            put(cells + (VX_CELL_HESSIAN + n) * plane + s.centre, x,
                inverse[n] * grip * args.stiffness);
        }
        UNROLLED(c, 3) {
            const lanes constant_term = symmetric_row(inverse, c, force);
            put(cells + c * plane + s.centre, x, constant_term);
            put(iterate + c * plane + s.centre, x, constant_term);
        }
    }
    pad_rows(iterate, args.nodes, 3, y, z);
}

/* A Jacobi sweep with Chebyshev's acceleration, which overwrites the iterate before the last. The
 * first has none, and `older_share` 0. */
kernel void sweep(global const float *restrict system, global const float *restrict last,
                  global float *restrict older, vx_field_args args, float share,
                  float older_share) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(args.nodes, y, z))
        return;
    const stencil s = stencil_at(args.nodes, y, z);
    const long plane = args.nodes.plane;
    EACH_X(x, s.length) {
        lanes around[3] = {0}, matrix[6];
        UNROLLED(n, 6) {
            const int axis = n / 2;
            matrix[n] = centre_of(system + (VX_CELL_HESSIAN + n) * plane, &s, x);
            UNROLLED(c, 3)
                around[c] += (args.per_mm[axis] * args.per_mm[axis]) *
                             beside(last + c * plane, &s, x, axis, n % 2 * 2 - 1);
        }
        UNROLLED(c, 3) {
            const lanes next =
                share * (centre_of(system + c * plane, &s, x) + symmetric_row(matrix, c, around));
            put(older + c * plane + s.centre, x,
                older_share != 0 ? next + older_share * centre_of(older + c * plane, &s, x) : next);
        }
    }
    pad_rows(older, args.nodes, 3, y, z);
}

/* Composes the field with the step, to first order. A step is at most `longest`. */
kernel void advance(global const float *restrict field, global const float *restrict solution,
                    global const float *restrict excess, global float *restrict result,
                    vx_field_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(args.nodes, y, z))
        return;
    const stencil s = stencil_at(args.nodes, y, z);
    const long plane = args.nodes.plane;
    EACH_X(x, s.length) {
        const lanes grip = centre_of(excess + 3 * plane, &s, x);
        lanes step[3], square = 0;
        UNROLLED(c, 3) {
            step[c] = centre_of(solution + c * plane, &s, x);
            square += step[c] * step[c];
        }
        const lanes scale = 1 / sqrt(grip * grip + square / (args.longest * args.longest));
        UNROLLED(c, 3) {
            lanes moved = step[c];
            UNROLLED(a, 3)
                moved += across(field + c * plane, &s, x, a) * (0.5f * args.per_mm[a]) * step[a];
            put(result + c * plane + s.centre, x,
                centre_of(field + c * plane, &s, x) + moved * scale);
        }
    }
    pad_rows(result, args.nodes, 3, y, z);
}
