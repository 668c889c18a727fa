/* The moving image on a level's grid, and the features of local structure that are compared. */

/* A component of the field at voxels of row (y, z), which lie a quarter of a cell from a node. */
VX_INLINE lanes field_at_voxels(global const float *plane, vx_planes_layout nodes, int x, int y,
                                int z) {
    const int near_y = y / 2, far_y = near_y + (y & 1 ? 1 : -1), near_z = z / 2,
              far_z = near_z + (z & 1 ? 1 : -1);
    const long rows[4] = {row_at(nodes, near_y, near_z), row_at(nodes, far_y, near_z),
                          row_at(nodes, near_y, far_z), row_at(nodes, far_y, far_z)};
    const float shares[4] = {9.0f / 16, 3.0f / 16, 3.0f / 16, 1.0f / 16};
#if VX_CPU
    float16 line = 0;
    UNROLLED(r, 4)
        line += shares[r] * tap(plane + rows[r], x / 2 - 1, nodes.size[0]);
    return 0.75f * line.s1122334455667788 + 0.25f * line.s0213243546576879;
#else
    float sum = 0;
    UNROLLED(r, 4) {
        sum += shares[r] * (0.75f * plane[rows[r] + x / 2] +
                            0.25f * tap(plane + rows[r], x / 2 + (x & 1 ? 1 : -1), nodes.size[0]));
    }
    return sum;
#endif
}

/* Writes a plane of values and one of weights. `field` may be NULL, and so may `fixed`, whose
 * weights are multiplied in. */
kernel void warp(global const float *restrict volume, global const float *restrict field,
                 global const float *restrict fixed, global float *restrict result,
                 vx_level_warp args) {
    const int y = get_global_id(1), z = get_global_id(2), length = args.voxels.size[0];
    if (is_beyond(args.voxels, y, z))
        return;
    const long row = row_at(args.voxels, y, z), weights = row + args.voxels.plane;
    EACH_X(x, length) {
        lanes point[3] = {lane_numbers(x), (lanes)y, (lanes)z}, pair[2];
        if (field)
            UNROLLED(a, 3)
                point[a] += args.per_mm[a] *
                            field_at_voxels(field + a * args.nodes.plane, args.nodes, x, y, z);
        sample_mapped(volume, args.volume_size, args.map, args.border_slopes, point, pair);
        put(result + row, x, pair[0]);
        put(result + weights, x, fixed ? pair[1] * tap(fixed + weights, x, length) : pair[1]);
    }
    pad_rows(result, args.voxels, 2, y, z);
}

VX_INLINE void pad_run(global float *planes, vx_planes_layout layout, int count, int first, int z) {
    for (int y = first; y < first + VX_FEATURE_ROWS && y < layout.size[1]; y++)
        pad_rows(planes, layout, count, y, z);
}

/* Each value less the mean of its 5 x 5 x 5 window, over the window's deviation. The squared
 * difference of two such images is 2 - 2 times their local correlation. A work item slides along y.
 */
kernel void normalise_locally(global const float *restrict values, global float *restrict features,
                              vx_planes_layout layout, float noise) {
    const int first = get_global_id(1) * VX_FEATURE_ROWS, z = get_global_id(2),
              length = layout.size[0];
    if (is_beyond(layout, first, z))
        return;
    EACH_X(x, length) {
        lanes sums[5] = {0}, squares[5] = {0};
        for (int y = first - 2; y < first + VX_FEATURE_ROWS + 2 && y < layout.size[1] + 2; y++) {
            UNROLLED(n, 4) {
                sums[n] = sums[n + 1];
                squares[n] = squares[n + 1];
            }
            sums[4] = squares[4] = 0;
            UNROLLED(k, 5) {
                global const float *row = values + row_at(layout, y, z + k - 2);
                lanes line = 0, line_squares = 0;
                UNROLLED(i, 5) {
                    const lanes value = tap(row, x + i - 2, length);
                    line += value;
                    line_squares += value * value;
                }
                sums[4] += line;
                squares[4] += line_squares;
            }
            if (y < first + 2)
                continue;
            const lanes mean = (sums[0] + sums[1] + sums[2] + sums[3] + sums[4]) * (1.0f / 125);
            const lanes power =
                (squares[0] + squares[1] + squares[2] + squares[3] + squares[4]) * (1.0f / 125);
            const long row = row_at(layout, y - 2, z);
            put(features + row, x,
                (tap(values + row, x, length) - mean) /
                    sqrt(greater(power - mean * mean, 0) + noise));
        }
    }
    pad_run(features, layout, 1, first, z);
}

/* Adds the squared differences between a voxel's face neighbours, along the six face diagonals. */
VX_INLINE void add_diagonals(global const float *values, const stencil *s, int x,
                             lanes sums[VX_MIND_CHANNELS]) {
    lanes before[3], after[3];
    UNROLLED(a, 3) {
        before[a] = beside(values, s, x, a, -1);
        after[a] = beside(values, s, x, a, 1);
    }
    UNROLLED(a, 3) {
        const int b = (a + 1) % 3;
        const lanes rising[2] = {after[a] - before[b], after[b] - before[a]},
                    falling[2] = {after[a] - after[b], before[b] - before[a]};
        sums[2 * a] += rising[0] * rising[0] + rising[1] * rising[1];
        sums[2 * a + 1] += falling[0] * falling[0] + falling[1] * falling[1];
    }
}

/* The self-similarity context of MIND (Heinrich and others, 2013), with its parallel pairs merged:
 * each diagonal's share of the differences in a patch of 3 x 3 x 3. It ignores contrast and sign.
 */
kernel void describe(global const float *restrict values, global float *restrict features,
                     vx_planes_layout layout, float noise) {
    const int first = get_global_id(1) * VX_FEATURE_ROWS, z = get_global_id(2),
              length = layout.size[0];
    if (is_beyond(layout, first, z))
        return;
    EACH_X(x, length) {
        lanes newest[VX_MIND_CHANNELS] = {0}, newest_two[VX_MIND_CHANNELS] = {0};
        for (int y = first - 1; y < first + VX_FEATURE_ROWS + 1 && y < layout.size[1] + 1; y++) {
            lanes sheet[VX_MIND_CHANNELS] = {0}, patch[VX_MIND_CHANNELS], total = 0;
            UNROLLED(k, 3) {
                const stencil s = stencil_at(layout, y, z + k - 1);
                UNROLLED(i, 3)
                    add_diagonals(values, &s, x + i - 1, sheet);
            }
            UNROLLED(c, VX_MIND_CHANNELS) {
                patch[c] = newest_two[c] + sheet[c];
                newest_two[c] = newest[c] + sheet[c];
                newest[c] = sheet[c];
                patch[c] = sqrt(patch[c] * (1.0f / 54) + noise);
                total += patch[c];
            }
            if (y < first + 1)
                continue;
            const lanes scale = VX_MIND_CHANNELS / total;
            UNROLLED(c, VX_MIND_CHANNELS) {
                put(features + c * layout.plane + row_at(layout, y - 1, z), x,
                    patch[c] * scale - 1);
            }
        }
    }
    pad_run(features, layout, VX_MIND_CHANNELS, first, z);
}
