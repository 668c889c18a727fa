/* Prepares detector rows: counts to line integrals, weights, and the ramp filter, in one pass.
 * A GPU's group transforms two rows together. A CPU's lone work item does sixteen, a row in each
 * lane, and stores them transposed, so that the detector's columns are contiguous. */
#if VX_CPU
#define BUNDLE VX_CPU_BUNDLE
typedef float8 lanes;
#define SYNCHRONISE()
#else
#define BUNDLE VX_GPU_BUNDLE
typedef float lanes;
#define SYNCHRONISE() barrier(WORK_IS_LOCAL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE)
#endif

#if WORK_IS_LOCAL
#define WORK local
#else
#define WORK global
#endif

#define SEARCHED_PIXELS 4

typedef struct pair {
    lanes re, im;
} __attribute__((aligned(8))) pair;

/* The gaps spread strides that are powers of two over the memory's banks. */
#define AT(n) work[(n) + ((n) >> 4)]

VX_INLINE pair plus(pair a, pair b) {
    return (pair){a.re + b.re, a.im + b.im};
}

VX_INLINE pair minus(pair a, pair b) {
    return (pair){a.re - b.re, a.im - b.im};
}

VX_INLINE pair times(pair a, float re, float im) {
    return (pair){a.re * re - a.im * im, a.re * im + a.im * re};
}

VX_INLINE pair scaled(pair a, float factor) {
    return (pair){a.re * factor, a.im * factor};
}

/* Two stages of decimation in frequency. `turns` holds exp(-pi i k / h) at h + k. */
VX_INLINE void split_twice(WORK pair *work, global const float2 *turns, int length, int quarter) {
    for (int n = get_local_id(0); n < length / 4; n += get_local_size(0)) {
        const int k = n & (quarter - 1), at = 4 * (n - k) + k;
        const float2 outer = turns[2 * quarter + k], inner = turns[quarter + k];
        const pair a = AT(at), b = AT(at + quarter), c = AT(at + 2 * quarter),
                   d = AT(at + 3 * quarter);
        const pair even = plus(a, c), odd = plus(b, d);
        const pair early = times(minus(a, c), outer.x, outer.y),
                   late = times(minus(b, d), outer.y, -outer.x);
        AT(at) = plus(even, odd);
        AT(at + quarter) = times(minus(even, odd), inner.x, inner.y);
        AT(at + 2 * quarter) = plus(early, late);
        AT(at + 3 * quarter) = times(minus(early, late), inner.x, inner.y);
    }
    SYNCHRONISE();
}

VX_INLINE void merge_twice(WORK pair *work, global const float2 *turns, int length, int quarter) {
    for (int n = get_local_id(0); n < length / 4; n += get_local_size(0)) {
        const int k = n & (quarter - 1), at = 4 * (n - k) + k;
        const float2 outer = turns[2 * quarter + k], inner = turns[quarter + k];
        const pair a = AT(at), b = times(AT(at + quarter), inner.x, -inner.y),
                   c = AT(at + 2 * quarter), d = times(AT(at + 3 * quarter), inner.x, -inner.y);
        const pair even = plus(a, b), odd = minus(a, b);
        const pair early = times(plus(c, d), outer.x, -outer.y),
                   late = times(minus(c, d), outer.y, outer.x);
        AT(at) = plus(even, early);
        AT(at + quarter) = plus(odd, late);
        AT(at + 2 * quarter) = minus(even, early);
        AT(at + 3 * quarter) = minus(odd, late);
    }
    SYNCHRONISE();
}

/* The spectrum stays in bit-reversed order, and the response follows the turns in that order. */
VX_INLINE void convolve(WORK pair *work, global const float2 *turns, int length) {
    global const float2 *response = turns + length;
    int span = length;
    for (; span >= 4; span /= 4)
        split_twice(work, turns, length, span / 4);
    for (int n = get_local_id(0); n < length / 2; n += get_local_size(0)) {
        const pair a = AT(2 * n), b = AT(2 * n + 1);
        const pair low = scaled(span == 2 ? plus(a, b) : a, response[n].x),
                   high = scaled(span == 2 ? minus(a, b) : b, response[n].y);
        AT(2 * n) = span == 2 ? plus(low, high) : low;
        AT(2 * n + 1) = span == 2 ? minus(low, high) : high;
    }
    SYNCHRONISE();
    for (; span < length; span *= 4)
        merge_twice(work, turns, length, span);
}

/* Rises from 0 to 1 as `distance` reaches `width`. */
VX_INLINE float rise(float distance, float width) {
    return distance >= width ? 1 : distance <= 0 ? 0 : sinpi(0.5f * distance / width);
}

VX_INLINE float share_of_ray(const vx_redundancy *rays, const vx_view_weights *view, int i) {
    if (rays->kind == VX_RAYS_EQUAL)
        return 1;
    const float fan = atan((view->first[1] + i * view->across[1] + view->fan_row * view->up[1]) /
                           (view->first[0] + i * view->across[0] + view->fan_row * view->up[0]));
    if (rays->kind == VX_RAYS_SHORT_SCAN) {
        const float left = M_PI_F + 2 * rays->overscan - view->turned;
        const float root = min(rise(view->turned, 2 * (rays->overscan - fan)),
                               rise(left, 2 * (rays->overscan + fan)));
        return root * root;
    }
    const float risen = rise(fabs(fan) - rays->plateau, fabs(rays->overlap) - rays->plateau);
    return 1 + copysign(rays->plateau > 0 ? risen * risen : risen, fan * rays->overlap);
}

typedef struct raw_view {
    global const in_t *pixels;
    long offset;
    global const float2 *fields; /* the dark level, and 1 / (flat - dark) or 0 */
    global int *flawed;
} raw_view;

/* Not finite for a pixel that tells nothing. */
VX_INLINE float line_integral(const raw_view *raw, const vx_rows_args *args, int i, int j) {
    const float value = (float)to_real(
        raw->pixels[raw->offset + i * args->input_stride[0] + j * args->input_stride[1]]);
    if (!args->counts)
        return value;
    const float2 field = raw->fields[j * args->detector[0] + i];
    return -log((value - field.x) * field.y);
}

/* The mean of the nearest sound pixels in the row. Without any, no photon came: take half of one.
 */
VX_INLINE float stand_in(const raw_view *raw, const vx_rows_args *args, int i, int j) {
    atomic_or(raw->flawed, 1);
#pragma unroll 1
    for (int distance = 1; distance <= SEARCHED_PIXELS; distance++) {
        float sum = 0, count = 0;
#pragma unroll 1
        for (int near = i - distance; near <= i + distance; near += 2 * distance) {
            const float value =
                near >= 0 && near < args->detector[0] ? line_integral(raw, args, near, j) : NAN;
            sum += NOT_FINITE(value) ? 0 : value;
            count += NOT_FINITE(value) ? 0 : 1;
        }
        if (count > 0)
            return sum / count;
    }
    const float gain = args->counts ? raw->fields[j * args->detector[0] + i].y : 0;
    return gain > 0 ? -log(min(0.5f * gain, 1e-3f)) : 0;
}

VX_INLINE bool is_measured(const vx_rows_args *args, int j) {
    return j >= -args->held_rows && j < args->detector[1] + args->held_rows;
}

VX_INLINE int nearest_row(const vx_rows_args *args, int j) {
    return j < 0 ? 0 : j < args->detector[1] ? j : args->detector[1] - 1;
}

VX_INLINE lanes weights_of(const vx_rows_args *args, const vx_view_weights *view, int i, lanes j) {
    if (args->weighing == VX_WEIGH_EVENLY)
        return view->scale;
    const lanes x = view->first[0] + i * view->across[0] + j * view->up[0],
                y = view->first[1] + i * view->across[1] + j * view->up[1],
                z = view->first[2] + i * view->across[2] + j * view->up[2];
    const lanes square = x * x + y * y + z * z;
    return view->scale * (args->weighing == VX_WEIGH_BY_LENGTH ? square : x) * rsqrt(square);
}

typedef union bundle {
    pair both;
    float row[BUNDLE];
} bundle;

VX_INLINE pair load_column(const raw_view *raw, const vx_rows_args *args,
                           const vx_view_weights *view, int i, int top, pair rows) {
    if (i < 0 || i >= args->detector[0])
        return (pair){0, 0};
    bundle column;
    float sum = 0;
#pragma unroll 2
    for (int r = 0; r < BUNDLE; r++)
        sum += column.row[r] = line_integral(raw, args, i, nearest_row(args, top + r));
    if (NOT_FINITE(sum))
#pragma unroll 2
        for (int r = 0; r < BUNDLE; r++)
            if (NOT_FINITE(column.row[r]))
                column.row[r] = stand_in(raw, args, i, nearest_row(args, top + r));
    const float share = share_of_ray(&args->redundancy, view, i);
    return (pair){column.both.re * share * weights_of(args, view, i, rows.re),
                  column.both.im * share * weights_of(args, view, i, rows.im)};
}

VX_INLINE void store_column(global float *slot, const vx_rows_args *args, int u, int row,
                            pair values, pair kept) {
    const float inside = u > 0 && u < args->width - 1;
#if VX_CPU
    global float *to = slot + (long)u * args->rows + row;
    VX_STORE(global, float, 8, to, values.re *kept.re *inside);
    VX_STORE(global, float, 8, to + 8, values.im * kept.im * inside);
#else
    global float *to = slot + (long)row * args->width + u;
    to[0] = values.re * kept.re * inside;
    to[args->width] = values.im * kept.im * inside;
#endif
}

kernel void prepare_rows(global const in_t *input, global float *prepared,
                         global const vx_view_weights *views, global const float2 *fields,
                         global const float2 *turns, global int *flawed, WORK pair *room,
                         vx_rows_args args) {
    WORK pair *work = room + (WORK_IS_LOCAL ? 0 : get_group_id(0) * (args.length / 16 * 17));
    const int bundles = args.rows / BUNDLE;
    for (int task = get_group_id(0); task < bundles * args.views; task += get_num_groups(0)) {
        const int n = task / bundles, row = task % bundles * BUNDLE;
        const int top = args.first_row + row - VX_BORDER_ROWS;
        const vx_view_weights view = views[args.first_view + n];
        const raw_view raw = {input, args.input_offset + n * args.input_stride[2], fields, flawed};
        bundle rows, kept;
        for (int r = 0; r < BUNDLE; r++) {
            rows.row[r] = nearest_row(&args, top + r);
            kept.row[r] = is_measured(&args, top + r);
        }
        global float *slot = prepared + (long)(args.first_slot + n) * args.rows * args.width;
        const int columns = args.length ? args.length : args.width;
        for (int u = get_local_id(0); u < columns; u += get_local_size(0)) {
            const pair values = load_column(&raw, &args, &view, u - args.left, top, rows.both);
            if (args.length)
                AT(u) = values;
            else
                store_column(slot, &args, u, row, values, kept.both);
        }
        SYNCHRONISE();
        if (args.length) {
            convolve(work, turns, args.length);
            for (int u = get_local_id(0); u < args.width; u += get_local_size(0))
                store_column(slot, &args, u, row, AT(u), kept.both);
        }
        SYNCHRONISE();
    }
}
