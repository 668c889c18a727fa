/* A work group scores one pose by the mutual information of a few samples. */

#define BINS VX_SEARCH_BINS

VX_INLINE float entropy_term(float count) {
    return count > 0 ? count * log(count) : 0;
}

/* `samples` are five planes of `count`: x, y, z, value and weight. A score is the information in
 * nats, and the weight that overlaps. */
kernel void score_poses(global const float *samples, int count, global const float *volume,
                        int4 extent, global const float *poses, global float2 *scores) {
    local uint joint[BINS * BINS];
    local float terms[BINS], totals[BINS];
    const int pose = get_group_id(0), size[3] = {extent.x, extent.y, extent.z};
    const float slopes[3] = {1, 1, 1};
    float map[3][4];
    UNROLLED(n, 12)
        map[n / 4][n % 4] = poses[12 * pose + n];
    EACH_IN_GROUP(b, BINS * BINS)
        joint[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(block, count / LANES) {
        const int first = block * LANES;
        lanes point[3], pair[2];
        UNROLLED(a, 3)
            point[a] = tap(samples + a * count, first, count);
        sample_mapped(volume, size, map, slopes, point, pair);
        const float *moving = (const float *)pair;
        for (int n = 0; n < LANES; n++)
            if (moving[LANES + n] > 0)
                tally_pair(joint, BINS, samples[3 * count + first + n], moving[n],
                           samples[4 * count + first + n] * moving[LANES + n]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_GROUP(b, BINS) {
        float row = 0, column = 0, term = 0;
        for (int other = 0; other < BINS; other++) {
            row += joint[b * BINS + other];
            column += joint[other * BINS + b];
            term += entropy_term(joint[b * BINS + other]);
        }
        terms[b] = term - entropy_term(row) - entropy_term(column);
        totals[b] = row;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0)
        return;
    float sum = 0, total = 0;
    for (int b = 0; b < BINS; b++) {
        sum += terms[b];
        total += totals[b];
    }
    scores[pose] = (float2)(total > 0 ? (sum + entropy_term(total)) / total : 0, total / 1024);
}
