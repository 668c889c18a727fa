/* A B-spline whose axes do not line up with the output's costs 64 taps for each voxel. So a GPU
 * first turns each sheet of 4 x 4 control points into a polynomial in x and y. Horner's rule then
 * needs a quarter fewer operations and loads, and no registers for weights along those axes.
 *
 * An entry holds [component][power of y][power of x]. A cell uses four entries along z. */

#if TABULATED

/* As a sum, because Oclgrind miscompiles the switch that basis() becomes for a variable power. */
VX_INLINE float4 basis_of(int power) {
    float4 sum = 0;
    VX_EACH(p, 4) sum += basis(KINDS, p) * (float)(p == power);
    return sum;
}

kernel void tabulate(global const float4 *restrict points, global float *restrict table,
                     const vx_table_args args) {
    const int x = get_global_id(0) / 16, power = get_global_id(0) % 16;
    const int y = get_global_id(1), z = get_global_id(2);
    if (x >= args.size[0] || y >= args.size[1])
        return;
    points += args.offset + x + y * args.stride[0] + z * args.stride[1];
    table += (x + (y + (long)z * args.size[1]) * args.size[0]) * VX_TABLE_ENTRY + power;
    const float4 sum = sheet_4((global const float *)points, 4, basis_of(power % 4),
                               4 * args.stride[0], basis_of(power / 4));
    table[0] = sum.x;
    table[16] = sum.y;
    table[32] = sum.z;
}

/* Finds the fractions and z weights of the batch that begins at `q`. Returns how many of its voxels
 * share the first one's cell, or like it lie outside the spline. */
VX_INLINE int locate_batch(row_t row, place q, float t[BATCH][2], float4 weights[BATCH]) {
    const place first = q;
    bool same_cell = true;
    int count = 0;
    VX_EACH(n, BATCH) {
        VX_EACH(a, 3) {
            q.at[a] += n ? row->step[WALK_AXIS][a] : 0;
            same_cell &= lattice_cell(q.at[a]) == lattice_cell(first.at[a]);
        }
        count += same_cell;
        t[n][0] = lattice_fraction(q.at[0]);
        t[n][1] = lattice_fraction(q.at[1]);
        weights[n] = tap_weights(KINDS, q.at[2]);
    }
    const bool covered = covers(row, first);
    if (covered && covers(row, q))
        return count;
    const int most = covered ? count : BATCH;
#pragma unroll 1
    for (count = 1; count < most; count++) {
        VX_EACH(a, 3) q.at[a] = first.at[a] + count * row->step[WALK_AXIS][a];
        if (covers(row, q) != covered)
            break;
    }
    return count;
}

/* The voxels of a batch share the loads. Returns how many of the vectors are valid. */
VX_INLINE int batch_vectors(const chain *c, float vectors[BATCH][3]) {
    row_t row = c->rows;
    float t[BATCH][2];
    float4 weights[BATCH];
    const int count = locate_batch(row, c->exact[0], t, weights);
    VX_EACH(n, BATCH) {
        vectors[n][0] = vectors[n][1] = vectors[n][2] = 0;
    }
    if (!covers(row, c->exact[0]))
        return count;
    global const float *entry = first_point(row, c->lattices[0], c->exact[0]);
#pragma unroll
    for (int a = 0; a < 3; a++)
#pragma unroll
        for (int z = 3; z >= 0; z--) {
            float sheets[BATCH];
#pragma unroll
            for (int y = 3; y >= 0; y--) {
                const float4 p = ONE_POINT(entry + z * stride_of(row, 2) + 16 * a + 4 * y);
                VX_EACH(n, BATCH) {
                    const float x = t[n][0], line = fma(fma(fma(p.w, x, p.z), x, p.y), x, p.x);
                    sheets[n] = y == 3 ? line : fma(sheets[n], t[n][1], line);
                }
            }
            VX_EACH(n, BATCH) {
                vectors[n][a] = fma(sheets[n], ((const float *)&weights[n])[z], vectors[n][a]);
            }
        }
    return count;
}

VX_INLINE int batch_points(chain *c, point *points) {
    float vectors[BATCH][3];
    const int count = batch_vectors(c, vectors);
    VX_EACH(n, BATCH) {
        c->vectors[0] = (float4)(vectors[n][0], vectors[n][1], vectors[n][2], 0);
        points[n] = point_of(c);
        move(c, 1);
    }
    move(c, -BATCH);
    return count;
}

#endif
