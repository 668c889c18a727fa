/* A discrete search for each node's offset, which may jump where organs slide. A node has a byte of
 * cost for each offset, in rows of VX_OFFSET_ROW along x. A work group takes a node or a line. */

#define UNREACHABLE 1000
#define FAINT_ENERGY 0.015f /* of the features of noise */

#if VX_CPU
#define EACH_OFFSET(t, count) for (int t = 0; t < (count); t += LANES)
#define LOAD_COSTS(pointer) VX_CONVERT(int16, VX_LOAD(global, uchar, 16, pointer))
#define STORE_COSTS(pointer, value) VX_STORE(global, uchar, 16, pointer, VX_CONVERT(uchar16, value))
#define LOAD_LOCAL(pointer) VX_LOAD(local, int, 16, pointer)
#define STORE_LOCAL(pointer, value) VX_STORE(local, int, 16, pointer, value)
#else
#define EACH_OFFSET(t, count) EACH_IN_GROUP(t, count)
#define LOAD_COSTS(pointer) (int)*(pointer)
#define STORE_COSTS(pointer, value) (*(pointer) = (uchar)(value))
#define LOAD_LOCAL(pointer) (*(pointer))
#define STORE_LOCAL(pointer, value) (*(pointer) = (value))
#endif

VX_INLINE whole_lanes cheaper(whole_lanes a, whole_lanes b) {
    return a < b ? a : b;
}

VX_INLINE int offset_count(const vx_offset_args *args) {
    return VX_OFFSET_ROW * (2 * args->reach[1] + 1) * (2 * args->reach[2] + 1);
}

/* The costs fill two buffers, which take the nodes in turn. */
VX_INLINE global uchar *costs_of(global uchar *even, global uchar *odd, long node, int count) {
    return (node & 1 ? odd : even) + node / 2 * count;
}

/* Features of nearly unit length, times their weights, inside a margin of zeros. */
kernel void frame_features(global const float *restrict features,
                           global const float *restrict values, global float *restrict framed,
                           vx_offset_args args) {
    const int y = get_global_id(1), z = get_global_id(2), *size = args.voxels.size;
    if (y >= args.framed[1] || z >= args.framed[2])
        return;
    const int j = y - args.reach[1], k = z - args.reach[2];
    global float *row = framed + ((long)z * args.framed[1] + y) * VX_MIND_CHANNELS * args.framed[0];
    for (int x = get_global_id(0); x < args.framed[0]; x += get_global_size(0)) {
        const int i = x - args.reach[0];
        const long at = row_at(args.voxels, j, k) + within(i, size[0]);
        const bool inside = i >= 0 && i < size[0] && j >= 0 && j < size[1] && k >= 0 && k < size[2];
        float energy = FAINT_ENERGY;
        UNROLLED(c, VX_MIND_CHANNELS)
            energy += features[at + c * args.voxels.plane] * features[at + c * args.voxels.plane];
        const float scale = inside ? values[at + args.voxels.plane] / sqrt(energy) : 0;
        UNROLLED(c, VX_MIND_CHANNELS)
            row[c * args.framed[0] + x] = features[at + c * args.voxels.plane] * scale;
    }
}

/* One less the correlation of a cell's features with those at each offset. */
kernel void compare_offsets(global const float *restrict fixed, global const float *restrict moving,
                            global uchar *even, global uchar *odd, vx_offset_args args) {
    const int node = get_group_id(0), count = offset_count(&args), *size = args.nodes.size;
    const int layers = args.voxels.size[2] > 1 ? 2 : 1, rows = 2 * args.reach[1] + 1;
    const long row = VX_MIND_CHANNELS * args.framed[0], slice = row * args.framed[1];
    const long corner =
        2 * (node % size[0] + node / size[0] % size[1] * row + node / size[0] / size[1] * slice);
    fixed += corner + args.reach[0] + args.reach[1] * row + args.reach[2] * slice;
    EACH_OFFSET(t, count) {
        const int r = t / VX_OFFSET_ROW;
        global const float *theirs =
            moving + corner + t % VX_OFFSET_ROW + r % rows * row + r / rows * slice;
        lanes sums[4] = {0};
        for (int layer = 0; layer < layers; layer++)
            UNROLLED(c, VX_MIND_CHANNELS)
                UNROLLED(n, 4) {
                    const long at = layer * slice + n / 2 * row + c * args.framed[0] + n % 2;
                    sums[n] += fixed[at] * tap(theirs + at, 0, 1);
                }
        const lanes correlation = (sums[0] + sums[1] + sums[2] + sums[3]) * (0.25f / layers);
        STORE_COSTS(costs_of(even, odd, node, count) + t,
                    TO_WHOLE(held(1 - correlation, 0, 1) * VX_COST_UNIT + 0.5f));
    }
}

/* Keeps a cost for pass_on(), and gives the least so far. A row's spare end parts it from the next.
 */
VX_INLINE whole_lanes note_cost(local int *costs, int t, whole_lanes cost, whole_lanes least,
                                const vx_offset_args *args) {
    cost = TO_WHOLE(lane_numbers(t % VX_OFFSET_ROW)) > 2 * args->reach[0] ? (whole_lanes)UNREACHABLE
                                                                          : cost;
    STORE_LOCAL(costs + t, cost);
    return cheaper(least, cost);
}

VX_INLINE int least_in_group(whole_lanes own, local int *shared) {
#if VX_CPU
    const int8 eight = own.lo < own.hi ? own.lo : own.hi;
    const int4 four = eight.lo < eight.hi ? eight.lo : eight.hi;
    const int2 two = four.lo < four.hi ? four.lo : four.hi;
    return two.x < two.y ? two.x : two.y;
#else
    if (get_local_id(0) == 0)
        *shared = UNREACHABLE;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_min(shared, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *shared;
#endif
}

/* What an offset costs a node's neighbour: the same offset, one beside it, or any other. */
VX_INLINE whole_lanes pass_on(local const int *costs, int t, int least,
                              const vx_offset_args *args) {
    const int rows = 2 * args->reach[1] + 1, r = t / VX_OFFSET_ROW;
    const int places[3] = {1, r % rows, r / rows},
              strides[3] = {1, VX_OFFSET_ROW, VX_OFFSET_ROW * rows};
    whole_lanes cost = cheaper(LOAD_LOCAL(costs + t), least + args->jump);
    UNROLLED(a, 3) {
        const int before = places[a] > 0 ? strides[a] : 0,
                  after = places[a] < 2 * args->reach[a] ? strides[a] : 0;
        cost =
            cheaper(cost, cheaper(LOAD_LOCAL(costs + t - before), LOAD_LOCAL(costs + t + after)) +
                              args->step[a]);
    }
    return cost - least;
}

VX_INLINE void wait_for_group(void) {
#if !VX_CPU
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

/* Replaces the costs along a line of nodes with their min-marginals, by dynamic programming there
 * and back (Bleyer and Gelautz, 2008). After all three axes, each node has heard of every other. */
kernel void smooth_offsets(global uchar *even, global uchar *odd, vx_offset_args args, int axis) {
    local int padded[VX_MOST_OFFSETS + 2], carried[VX_MOST_OFFSETS], shared;
    local int *costs = padded + 1;
    const int count = offset_count(&args), length = args.nodes.size[axis];
    const long stride = (axis > 0 ? args.nodes.size[0] : 1) * (axis > 1 ? args.nodes.size[1] : 1),
               first = get_group_id(0) % stride + get_group_id(0) / stride * stride * length;
    if (get_local_id(0) == 0)
        costs[-1] = costs[count] = UNREACHABLE;
    for (int n = 0; n < length; n++) {
        global uchar *own = costs_of(even, odd, first + n * stride, count);
        whole_lanes lowest = UNREACHABLE;
        EACH_OFFSET(t, count) {
            /* Halved after each axis, to stay within a byte. */
            whole_lanes cost = axis > 0 ? (LOAD_COSTS(own + t) + 1) >> 1 : LOAD_COSTS(own + t);
            cost = cheaper(n > 0 ? cost + LOAD_LOCAL(carried + t) : cost, 255);
            STORE_COSTS(own + t, cost);
            lowest = note_cost(costs, t, cost, lowest, &args);
        }
        const int least = least_in_group(lowest, &shared);
        EACH_OFFSET(t, count)
        STORE_LOCAL(carried + t,
                    n < length - 1 ? pass_on(costs, t, least, &args) : LOAD_LOCAL(costs + t));
        wait_for_group();
    }
    /* `carried` is now the next node's result, of which this node's own part is taken out. */
    for (int n = length - 2; n >= 0; n--) {
        global uchar *own = costs_of(even, odd, first + n * stride, count);
        whole_lanes lowest = UNREACHABLE;
        EACH_OFFSET(t, count)
        lowest = note_cost(costs, t, LOAD_COSTS(own + t), lowest, &args);
        int least = least_in_group(lowest, &shared);
        EACH_OFFSET(t, count)
        STORE_LOCAL(carried + t, LOAD_LOCAL(carried + t) - pass_on(costs, t, least, &args));
        wait_for_group();
        lowest = UNREACHABLE;
        EACH_OFFSET(t, count)
        lowest = note_cost(costs, t, LOAD_LOCAL(carried + t), lowest, &args);
        least = least_in_group(lowest, &shared);
        EACH_OFFSET(t, count) {
            const whole_lanes result = LOAD_COSTS(own + t) + pass_on(costs, t, least, &args);
            STORE_LOCAL(carried + t, result);
            STORE_COSTS(own + t, cheaper(result, 255));
        }
        wait_for_group();
    }
}

/* Each node takes its cheapest offset, and of equals the shortest. */
kernel void choose_offsets(global uchar *even, global uchar *odd, global float *restrict field,
                           vx_offset_args args) {
    const int y = get_global_id(1), z = get_global_id(2), *size = args.nodes.size,
              *reach = args.reach;
    if (is_beyond(args.nodes, y, z))
        return;
    for (int x = get_global_id(0); x < size[0]; x += get_global_size(0)) {
        global const uchar *row =
            costs_of(even, odd, x + size[0] * (y + (long)size[1] * z), offset_count(&args));
        int best = INT_MAX;
        for (int k = -reach[2]; k <= reach[2]; k++)
            for (int j = -reach[1]; j <= reach[1]; j++, row += VX_OFFSET_ROW)
                for (int i = -reach[0]; i <= reach[0]; i++) {
                    const int key = row[i + reach[0]] << 20 | (i * i + j * j + k * k) << 12 |
                                    (k + 8) << 8 | (j + 8) << 4 | (i + 8);
                    best = key < best ? key : best;
                }
        UNROLLED(a, 3)
            field[a * args.nodes.plane + row_at(args.nodes, y, z) + x] =
                ((best >> 4 * a & 15) - 8) * args.spacing[a];
    }
    pad_rows(field, args.nodes, 3, y, z);
}
