/* One source for both kinds of device: a CPU's work item walks along a row, 16 lanes at a time, and
 * a GPU's has one lane. Rows clamp to the edge, which on a CPU their padding does. */

#if VX_CPU
#define LANES 16
typedef float16 lanes;
typedef int16 whole_lanes;
#define EACH_X(x, length) for (int x = 0; x < (length); x += LANES)
#define TO_WHOLE(value) VX_CONVERT(int16, value)
#define TO_LANES(value) VX_CONVERT(float16, value)

VX_INLINE lanes lane_numbers(int x) {
    return (float)x + (lanes)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

VX_INLINE lanes tap(global const float *row, int x, int length) {
    return VX_LOAD(global, float, 16, row + x);
}

VX_INLINE void put(global float *row, int x, lanes value) {
    VX_STORE(global, float, 16, row + x, value);
}

/* Follows the writing of a row. The last two floats of its padding are the next row's. */
VX_INLINE void pad_row(global float *row, int length) {
    const float8 last = row[length - 1];
    const int end = (length + LANES - 1) / LANES * LANES;
    row[-1] = row[-2] = row[0];
    VX_STORE(global, float, 8, row + length, last);
    VX_STORE(global, float, 8, row + (length + 8 < end ? length + 8 : end), last);
    row[end] = row[end + 1] = last.s0;
}
#else
#define LANES 1
typedef float lanes;
typedef int whole_lanes;
#define EACH_X(x, length) for (int x = get_global_id(0), once = 1; once && x < (length); once = 0)
#define TO_WHOLE(value) (int)(value)
#define TO_LANES(value) (float)(value)

VX_INLINE lanes lane_numbers(int x) {
    return x;
}

VX_INLINE lanes tap(global const float *row, int x, int length) {
    return row[clamp(x, 0, length - 1)];
}

VX_INLINE void put(global float *row, int x, lanes value) {
    row[x] = value;
}

VX_INLINE void pad_row(global float *row, int length) {
}
#endif

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

VX_INLINE int within(int index, int length) {
    return index < 0 ? 0 : index < length ? index : length - 1;
}

/* A range is rounded up to whole work groups. */
VX_INLINE bool is_beyond(vx_planes_layout layout, int y, int z) {
    return y >= layout.size[1] || z >= layout.size[2];
}

VX_INLINE long row_at(vx_planes_layout layout, int y, int z) {
    return VX_APRON +
           (long)(within(z, layout.size[2]) * layout.size[1] + within(y, layout.size[1])) *
               layout.pitch;
}

VX_INLINE void pad_rows(global float *planes, vx_planes_layout layout, int count, int y, int z) {
    for (int p = 0; p < count; p++)
        pad_row(planes + p * layout.plane + row_at(layout, y, z), layout.size[0]);
}

/* These two give `b` for a NaN. */
VX_INLINE lanes lesser(lanes a, lanes b) {
    return a < b ? a : b;
}

VX_INLINE lanes greater(lanes a, lanes b) {
    return a > b ? a : b;
}

VX_INLINE lanes held(lanes value, float low, float high) {
    return lesser(greater(value, low), high);
}

/* A row of planes, and its neighbours along y and z. */
typedef struct stencil {
    long centre, before[2], after[2];
    int length;
} stencil;

VX_INLINE stencil stencil_at(vx_planes_layout layout, int y, int z) {
    return (stencil){row_at(layout, y, z),
                     {row_at(layout, y - 1, z), row_at(layout, y, z - 1)},
                     {row_at(layout, y + 1, z), row_at(layout, y, z + 1)},
                     layout.size[0]};
}

VX_INLINE lanes centre_of(global const float *plane, const stencil *s, int x) {
    return tap(plane + s->centre, x, s->length);
}

/* `side` is -1 or 1. */
VX_INLINE lanes beside(global const float *plane, const stencil *s, int x, int axis, int side) {
    return axis == 0
               ? tap(plane + s->centre, x + side, s->length)
               : tap(plane + (side < 0 ? s->before[axis - 1] : s->after[axis - 1]), x, s->length);
}

/* Twice the central difference. */
VX_INLINE lanes across(global const float *plane, const stencil *s, int x, int axis) {
    return beside(plane, s, x, axis, 1) - beside(plane, s, x, axis, -1);
}

/* Linear samples of a volume's two numbers, at indices that are clamped into it. */
VX_INLINE void sample_pairs(global const float *volume, const int size[3], const lanes at[3],
                            lanes pair[2]) {
    union {
        lanes all;
        float each[LANES];
    } fraction[3], result[2];
    union {
        whole_lanes all;
        int each[LANES];
    } first;
    first.all = 0;
#pragma unroll
    for (int a = 2; a >= 0; a--) {
        const lanes inside = held(at[a], 0, size[a] - 1);
        const whole_lanes cell = TO_WHOLE(lesser(inside, size[a] > 1 ? size[a] - 2 : 0));
        fraction[a].all = inside - TO_LANES(cell);
        first.all = first.all * size[a] + cell;
    }
    const long row = 2 * size[0], slice = size[2] > 1 ? row * size[1] : 0;
    for (int n = 0; n < LANES; n++) {
        global const float *corner = volume + 2 * (long)first.each[n];
#if VX_CPU
#define TWO_PAIRS(pointer) VX_LOAD(global, float, 4, pointer)
#else
#define TWO_PAIRS(pointer) \
    (float4)(((global const float2 *)(pointer))[0], ((global const float2 *)(pointer))[1])
#endif
        const float4 a = TWO_PAIRS(corner), b = TWO_PAIRS(corner + row),
                     c = TWO_PAIRS(corner + slice), d = TWO_PAIRS(corner + slice + row);
        const float4 near = a + (b - a) * fraction[1].each[n],
                     far = c + (d - c) * fraction[1].each[n];
        const float4 ends = near + (far - near) * fraction[2].each[n];
        const float2 both = ends.lo + (ends.hi - ends.lo) * fraction[0].each[n];
        result[0].each[n] = both.x;
        result[1].each[n] = both.y;
    }
    pair[0] = result[0].all;
    pair[1] = result[1].all;
}

/* A volume's value and weight where `map` takes the points. The weight is 0 a voxel beyond the
 * outermost centres, and rises inwards as the square of `slopes` a voxel. */
VX_INLINE void sample_mapped(global const float *volume, const int size[3], const float map[3][4],
                             const float slopes[3], const lanes point[3], lanes pair[2]) {
    lanes at[3], inside = 1;
    UNROLLED(a, 3) {
        at[a] = map[a][0] * point[0] + map[a][1] * point[1] + map[a][2] * point[2] + map[a][3];
        inside = lesser(inside, lesser(at[a] + 1, (float)size[a] - at[a]) * slopes[a]);
    }
    sample_pairs(volume, size, at, pair);
    inside = greater(inside, 0);
    pair[1] = greater(pair[1], 0) * inside * inside;
}

/* A histogram in local memory. A CPU's work group has one item. */
#if VX_CPU
#define TALLY(counter, amount) ((counter) += (amount))
#else
#define TALLY(counter, amount) atomic_add(&(counter), amount)
#endif
#define EACH_IN_GROUP(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

/* Spreads a pair of values from 0 to 1 over four bins, in whole numbers so that order is nothing.
 */
VX_INLINE void tally_pair(local uint *joint, int bins, float fixed, float moving, float weight) {
    const float row = fixed * (bins - 1.001f), column = moving * (bins - 1.001f);
    const int r = (int)row, c = (int)column;
    const float below = 1024 * weight * (row - r), above = 1024 * weight - below,
                right = column - c;
    local uint *bin = joint + r * bins + c;
    TALLY(bin[0], (uint)(above - above * right + 0.5f));
    TALLY(bin[1], (uint)(above * right + 0.5f));
    TALLY(bin[bins], (uint)(below - below * right + 0.5f));
    TALLY(bin[bins + 1], (uint)(below * right + 0.5f));
}
