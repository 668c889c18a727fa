/* The metric's gradient and Gauss-Newton Hessian by a small step of each cell, and their moments.
 */

#define LEAST_CURVATURE 7.5f /* of the information, by a value from 0 to 1 */

/* Adds a residual's terms: `pull` times the slope, and `curvature` times its outer product. */
VX_INLINE void add_term(lanes sums[VX_CELL_PLANES], const lanes slope[3], lanes pull,
                        lanes curvature) {
    UNROLLED(a, 3) {
        sums[VX_CELL_GRADIENT + a] += pull * slope[a];
        sums[VX_CELL_HESSIAN + a] += curvature * slope[a] * slope[a];
    }
    sums[VX_CELL_HESSIAN + 3] += curvature * slope[0] * slope[1];
    sums[VX_CELL_HESSIAN + 4] += curvature * slope[0] * slope[2];
    sums[VX_CELL_HESSIAN + 5] += curvature * slope[1] * slope[2];
}

/* The slope is the mean of both images', which makes the step good to second order (ESM). */
VX_INLINE void add_structure(lanes sums[VX_CELL_PLANES], global const float *fixed,
                             global const float *warped, const stencil *s, int x, lanes weight,
                             const vx_cell_args *args) {
    lanes own[VX_CELL_PLANES] = {0};
    for (int c = 0; c < args->channels;
         c++, fixed += args->voxels.plane, warped += args->voxels.plane) {
        const lanes ours = centre_of(fixed, s, x), theirs = centre_of(warped, s, x);
        lanes slope[3];
        UNROLLED(a, 3)
            slope[a] =
                (across(fixed, s, x, a) + across(warped, s, x, a)) * (0.25f * args->per_mm[a]);
        add_term(own, slope, theirs - ours, 1);
        own[VX_CELL_AGREEMENT] += ours * theirs;
        own[VX_CELL_ENERGY] += 0.5f * (ours * ours + theirs * theirs);
    }
    const lanes mismatch = 2 * (own[VX_CELL_ENERGY] - own[VX_CELL_AGREEMENT]);
    const lanes robust = weight * args->structure / (1 + mismatch * args->outlier);
    UNROLLED(p, VX_CELL_WEIGHT)
        sums[p] += robust * own[p];
    sums[VX_CELL_AGREEMENT] += weight * own[VX_CELL_AGREEMENT];
    sums[VX_CELL_ENERGY] += weight * own[VX_CELL_ENERGY];
}

/* The squared score stands for the curvature, as in Fisher scoring. On the ridge of a sharp
 * histogram it is too small, and steps would overshoot. */
VX_INLINE void add_information(lanes sums[VX_CELL_PLANES], global const float *fixed,
                               global const float *warped, global const float *table,
                               const stencil *s, int x, lanes weight, const vx_cell_args *args) {
    const int size[3] = {VX_MI_BINS, VX_MI_BINS, 1};
    const lanes at[3] = {centre_of(warped, s, x) * (VX_MI_BINS - 1),
                         centre_of(fixed, s, x) * (VX_MI_BINS - 1), 0};
    lanes pair[2], slope[3];
    sample_pairs(table, size, at, pair);
    UNROLLED(a, 3)
        slope[a] = across(warped, s, x, a) * (0.5f * args->per_mm[a]);
    const lanes share = weight * args->information;
    add_term(sums, slope, -share * pair[0],
             share * (greater(pair[0] * pair[0], pair[1]) + LEAST_CURVATURE));
    if (args->channels == 0) {
        sample_pairs(table + 2 * VX_MI_BINS * VX_MI_BINS, size, at, pair);
        sums[VX_CELL_AGREEMENT] += weight * pair[0];
        sums[VX_CELL_ENERGY] += weight;
    }
}

kernel void sum_cells(global const float *restrict fixed, global const float *restrict warped,
                      global const float *restrict fixed_features,
                      global const float *restrict warped_features,
                      global const float *restrict table, global float *restrict cells,
                      vx_cell_args args) {
    const int j = get_global_id(1), k = get_global_id(2), layers = args.voxels.size[2] > 1 ? 2 : 1;
    if (is_beyond(args.nodes, j, k))
        return;
    EACH_X(item, VX_CPU ? args.voxels.size[0] : args.nodes.size[0]) {
        lanes sums[VX_CELL_PLANES] = {0};
        for (int n = 0; n < 2 * layers; n++) {
            const stencil s = stencil_at(args.voxels, 2 * j + n % 2, 2 * k + n / 2);
            UNROLLED(half_cell, VX_CPU ? 1 : 2) {
                const int x = VX_CPU ? item : 2 * item + half_cell;
                const lanes weight =
                    centre_of(warped + args.voxels.plane, &s, x) * (0.25f / layers);
                sums[VX_CELL_WEIGHT] += weight;
                if (args.channels)
                    add_structure(sums, fixed_features, warped_features, &s, x, weight, &args);
                if (args.information > 0)
                    add_information(sums, fixed, warped, table, &s, x, weight, &args);
            }
        }
        UNROLLED(p, VX_CELL_PLANES) {
            global float *row = cells + p * args.nodes.plane + row_at(args.nodes, j, k);
#if VX_CPU
            VX_STORE(global, float, 8, row + item / 2, sums[p].even + sums[p].odd);
#else
            row[item] = sums[p];
#endif
        }
    }
    pad_rows(cells, args.nodes, VX_CELL_PLANES, j, k);
}

/* For each plane, power of y from 0 to 2, and z: a row of sums over y, which counts from the
 * middle. */
kernel void sum_over_y(global const float *restrict cells, global float *restrict rows,
                       vx_planes_layout nodes) {
    const int z = get_global_id(1), p = get_global_id(2);
    EACH_X(x, nodes.size[0]) {
        lanes sums[3] = {0};
        for (int y = 0; y < nodes.size[1]; y++) {
            const lanes value =
                tap(cells + p * nodes.plane + row_at(nodes, y, z), x, nodes.size[0]);
            const float from_middle = y - 0.5f * (nodes.size[1] - 1);
            sums[0] += value;
            sums[1] += value * from_middle;
            sums[2] += value * (from_middle * from_middle);
        }
        UNROLLED(power, 3)
            put(rows + (long)((3 * p + power) * nodes.size[2] + z) * nodes.pitch, x, sums[power]);
    }
}

/* The same three sums over x, of each of those rows. */
kernel void sum_over_x(global const float *restrict rows, global float *restrict moments,
                       vx_planes_layout nodes) {
    for (int r = get_global_id(0); r < 3 * VX_CELL_PLANES * nodes.size[2];
         r += get_global_size(0)) {
        float sums[3] = {0};
        for (int x = 0; x < nodes.size[0]; x++) {
            const float value = rows[(long)r * nodes.pitch + x],
                        from_middle = x - 0.5f * (nodes.size[0] - 1);
            sums[0] += value;
            sums[1] += value * from_middle;
            sums[2] += value * (from_middle * from_middle);
        }
        UNROLLED(power, 3)
            moments[3 * r + power] = sums[power];
    }
}
