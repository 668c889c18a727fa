/* Mutual information: the joint histogram, and what it says of each pair of values. */

#define BINS VX_MI_BINS
#define PARZEN_SIDE 0.5f /* a neighbouring bin's weight in the window, against 1 */
#define CHANCE 0.1f

/* A work group takes every `step`-th row from its own on, and adds them to `histogram`. */
kernel void tally(global const float *fixed, global const float *warped, global uint *histogram,
                  vx_planes_layout layout, int step) {
    local uint joint[BINS * BINS];
    EACH_IN_GROUP(b, BINS * BINS)
        joint[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long r = get_group_id(0) * (long)step; r < layout.size[1] * layout.size[2];
         r += get_num_groups(0) * step) {
        const long row = VX_APRON + r * layout.pitch;
        EACH_IN_GROUP(x, layout.size[0]) {
            const float weight = warped[layout.plane + row + x];
            if (weight > 0)
                tally_pair(joint, BINS, fixed[row + x], warped[row + x], weight);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS * BINS) {
        if (joint[b])
            atomic_add(histogram + b, joint[b]);
    }
}

/* One work group makes two volumes of BINS x BINS pairs. The first has the pointwise mutual
 * information's slope and downward curvature by the moving value, and the second that information.
 * It clears the histogram. */
kernel void weigh_pairs(global uint *histogram, global float2 *table) {
    local float joint[BINS * BINS], other[BINS * BINS], rows[BINS], columns[BINS];
    EACH_IN_GROUP(b, BINS * BINS) {
        joint[b] = histogram[b];
        histogram[b] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS * BINS) {
        const int c = b % BINS;
        other[b] = joint[b] + PARZEN_SIDE * (joint[b - (c > 0)] + joint[b + (c < BINS - 1)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS * BINS) {
        const int r = b / BINS;
        joint[b] = 1 + other[b] +
                   PARZEN_SIDE * (other[b - BINS * (r > 0)] + other[b + BINS * (r < BINS - 1)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS) {
        rows[b] = columns[b] = 0;
        for (int n = 0; n < BINS; n++) {
            rows[b] += joint[b * BINS + n];
            columns[b] += joint[n * BINS + b];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float total = 0;
    for (int n = 0; n < BINS; n++)
        total += rows[n];
    /* A share of the pairs meets by chance, which bounds the pull of an outlier. */
    EACH_IN_GROUP(b, BINS * BINS) {
        other[b] =
            log(CHANCE + (1 - CHANCE) * (joint[b] / rows[b / BINS]) * (total / columns[b % BINS]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS * BINS) {
        const int c = b % BINS;
        const float before = other[b - (c > 0)], after = other[b + (c < BINS - 1)];
        table[b] = (float2)(0.5f * (after - before), (2 * other[b] - before - after) * (BINS - 1)) *
                   (BINS - 1);
        table[BINS * BINS + b] = other[b];
    }
}
