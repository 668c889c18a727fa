/* Keeps a field free of folds, and carries it to other grids. */

/* The least and the greatest Jacobian determinant at a node, in the eight cells around it. */
VX_INLINE void jacobian_range(global const float *field, const stencil *s, int x,
                              const vx_field_args *args, lanes range[2]) {
    lanes columns[3][2][3];
    UNROLLED(c, 3) {
        global const float *plane = field + c * args->nodes.plane;
        const lanes centre = centre_of(plane, s, x);
        UNROLLED(n, 6) {
            const int axis = n / 2, side = n % 2 * 2 - 1;
            columns[axis][n % 2][c] =
                (beside(plane, s, x, axis, side) - centre) * (side * args->per_mm[axis]) +
                (float)(axis == c);
        }
    }
    range[0] = INFINITY;
    range[1] = -INFINITY;
    UNROLLED(n, 8) {
        lanes determinant = 0;
        UNROLLED(c, 3) {
            const int d = (c + 1) % 3, e = (c + 2) % 3;
            determinant += columns[0][n % 2][c] * (columns[1][n / 2 % 2][d] * columns[2][n / 4][e] -
                                                   columns[1][n / 2 % 2][e] * columns[2][n / 4][d]);
        }
        range[0] = lesser(range[0], determinant);
        range[1] = greater(range[1], determinant);
    }
}

/* Writes a plane of the least determinants, and one of the greatest. */
kernel void find_jacobians(global const float *restrict field, global float *restrict result,
                           vx_field_args args) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(args.nodes, y, z))
        return;
    const stencil s = stencil_at(args.nodes, y, z);
    EACH_X(x, s.length) {
        lanes range[2];
        jacobian_range(field, &s, x, &args, range);
        UNROLLED(end, 2)
            put(result + end * args.nodes.plane + s.centre, x, range[end]);
    }
    pad_rows(result, args.nodes, 1, y, z);
}

/* For each z, a row of the least determinants over y; and then as many of the greatest. */
kernel void bound_jacobians(global const float *restrict jacobians, global float *restrict rows,
                            vx_planes_layout nodes) {
    const int z = get_global_id(1), end = get_global_id(2);
    EACH_X(x, nodes.size[0]) {
        lanes bound = end ? -INFINITY : INFINITY;
        for (int y = 0; y < nodes.size[1]; y++) {
            const lanes value =
                tap(jacobians + end * nodes.plane + row_at(nodes, y, z), x, nodes.size[0]);
            bound = end ? greater(bound, value) : lesser(bound, value);
        }
        put(rows + (long)(end * nodes.size[2] + z) * nodes.pitch, x, bound);
    }
}

/* Moves nodes towards the mean of their neighbours: all if `jacobians` is NULL, and else those at
 * or beside a determinant below `safe`, fully where it is down to 0. */
kernel void smooth_field(global const float *restrict field, global const float *restrict jacobians,
                         global float *restrict result, vx_planes_layout nodes, float safe) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(nodes, y, z))
        return;
    const stencil s = stencil_at(nodes, y, z);
    EACH_X(x, s.length) {
        lanes share = 1;
        if (jacobians) {
            lanes least = centre_of(jacobians, &s, x);
            UNROLLED(n, 6)
                least = lesser(least, beside(jacobians, &s, x, n / 2, n % 2 * 2 - 1));
            share = held(1 - least / safe, 0, 1);
        }
        UNROLLED(c, 3) {
            global const float *plane = field + c * nodes.plane;
            const lanes centre = centre_of(plane, &s, x);
            lanes pull = -6 * centre;
            UNROLLED(n, 6)
                pull += beside(plane, &s, x, n / 2, n % 2 * 2 - 1);
            put(result + c * nodes.plane + s.centre, x, centre + 0.125f * share * pull);
        }
    }
    pad_rows(result, nodes, 3, y, z);
}

VX_INLINE float4 node_vector(global const float *field, vx_planes_layout nodes, int x, int y,
                             int z) {
    global const float *at = field + row_at(nodes, y, z) + within(x, nodes.size[0]);
    return (float4)(at[0], at[nodes.plane], at[2 * nodes.plane], 0);
}

/* Interpolates a field onto finer nodes, where index i is at `scale` * i + `shift` of the old. */
kernel void refine_field(global const float *restrict field, global float *restrict result,
                         vx_planes_layout old, vx_planes_layout nodes, float4 scale, float4 shift) {
    const int y = get_global_id(1), z = get_global_id(2);
    if (is_beyond(nodes, y, z))
        return;
    global float *row = result + row_at(nodes, y, z);
    for (int x = get_global_id(0); x < nodes.size[0]; x += get_global_size(0)) {
        const float4 at = (float4)(x, y, z, 0) * scale + shift + 1;
        const int4 cell = (int4)((int)at.x, (int)at.y, (int)at.z, 0);
        const float4 t = at - VX_CONVERT(float4, cell);
        float4 sum = 0;
        UNROLLED(n, 8) {
            const float weight =
                (n & 1 ? t.x : 1 - t.x) * (n & 2 ? t.y : 1 - t.y) * (n & 4 ? t.z : 1 - t.z);
            sum += weight * node_vector(field, old, cell.x - 1 + n % 2, cell.y - 1 + n / 2 % 2,
                                        cell.z - 1 + n / 4);
        }
        row[x] = sum.x;
        row[x + nodes.plane] = sum.y;
        row[x + 2 * nodes.plane] = sum.z;
    }
    pad_rows(result, nodes, 3, y, z);
}
