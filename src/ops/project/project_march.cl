/* Adds a slab's samples to each ray's sum. The sum goes on where the slab before left it, and
 * nothing else depends on the slab, so any slab size gives the same bits. */

#if VX_CPU
#define LANES 8
typedef float8 lanes;
#else
typedef float lanes;
#endif

/* The second value wins where the first is NaN. */
#if VX_CPU
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) > (b) ? (a) : (b))
#else
#define LOWER fmin
#define HIGHER fmax
#endif

/* Along a ray, plane p reaches from p to p + 1. */
typedef struct ray {
    lanes enter, leave;      /* the interval in the slab; empty for the rays of another axis */
    lanes base[2], slope[2]; /* the sample of plane p is at base + p * slope, from the corner */
    lanes length;            /* millimetres for each plane */
} ray;

VX_INLINE lanes at_pixel(global const float *terms, lanes i, float j) {
    return VX_MADD((lanes)terms[1], i, (lanes)VX_MADD(terms[2], j, terms[0]));
}

VX_INLINE ray find_ray(global const vx_rays *rays, const vx_march_args *args, lanes column,
                       int row) {
    const lanes i = column + args->corner[0], never = -1;
    const float j = row + args->corner[1];
    const lanes forward = at_pixel(rays->direction[0], i, j), speed = HIGHER(forward, -forward);
    const lanes per_plane = args->thickness / forward;
    const lanes to_first = 0.5f - at_pixel(rays->point[0], i, j) / args->thickness;
    ray r;
    r.enter = args->slab.first;
    r.leave = args->slab.first + args->slab.count;
    if (args->cone) {
        const lanes source = rays->source / args->thickness;
        r.enter = forward > 0 ? HIGHER(source, r.enter) : r.enter;
        r.leave = forward > 0 ? r.leave : LOWER(source, r.leave);
    }
#pragma unroll
    for (int a = 0; a < 2; a++) {
        const lanes aside = at_pixel(rays->direction[a + 1], i, j), drift = HIGHER(aside, -aside);
        /* A tie goes to the lower axis. */
        if (a >= args->axis)
            r.leave = speed >= drift ? r.leave : never;
        else
            r.leave = speed > drift ? r.leave : never;
        const lanes slope = r.slope[a] = aside * per_plane;
        const lanes base = r.base[a] = VX_MADD(to_first, slope, at_pixel(rays->point[a + 1], i, j));
        const float size = args->slab.size[a];
        /* Slab test of the ray against the volume. A tiny slope stands in for 0, to avoid NaN. */
        const lanes rise = HIGHER(slope, -slope) > 1e-20f ? slope : (lanes)1e-20f;
        const lanes low = 0.5f - (base + 1e-10f) / rise, high = 0.5f + (size - base) / rise;
        r.enter = HIGHER(LOWER(low, high), r.enter);
        r.leave = LOWER(HIGHER(low, high), r.leave);
        r.leave = size - base == 0 ? (slope == 0 ? never : r.leave) : r.leave;
    }
    const lanes x = at_pixel(rays->world[0], i, j), y = at_pixel(rays->world[1], i, j),
                z = at_pixel(rays->world[2], i, j);
    r.length = sqrt(VX_MADD(x, x, VX_MADD(y, y, z * z))) * HIGHER(per_plane, -per_plane);
    return r;
}

/* Weighs the sample by the share of the plane's thickness that the ray spends in the volume. */
VX_INLINE lanes add_sample(lanes sum, const ray *r, float plane, lanes value) {
    const lanes share = LOWER(r->leave, (lanes)(plane + 1)) - HIGHER(r->enter, (lanes)plane);
    return share > 0 ? VX_MADD(share * r->length, value, sum) : sum;
}

/* Clamped to the centres of the first and last voxels. */
VX_INLINE lanes index_in_plane(const ray *r, const vx_slab *slab, float plane, int a) {
    const lanes index = VX_MADD((lanes)plane, r->slope[a], r->base[a] - 0.5f);
    return LOWER(HIGHER(index, (lanes)0), (lanes)(slab->size[a] - 1));
}

#define BLEND(a, b, weight) VX_MADD(weight, (b) - (a), a)

#if VX_CPU

#define PAIR(address) as_long(VX_LOAD(global, float, 2, address))

/* Gathers each voxel together with the next. The order of the lanes saves shuffles across the
 * halves of an AVX register. */
VX_INLINE float8 blend_pairs(global const float *row, const uint *at, float8 weight) {
    const float8 a = as_float8(
        (long4)(PAIR(row + at[0]), PAIR(row + at[1]), PAIR(row + at[4]), PAIR(row + at[5])));
    const float8 b = as_float8(
        (long4)(PAIR(row + at[2]), PAIR(row + at[3]), PAIR(row + at[6]), PAIR(row + at[7])));
    const float8 left = (float8)(a.s02, b.s02, a.s46, b.s46);
    return BLEND(left, (float8)(a.s13, b.s13, a.s57, b.s57), weight);
}

#define ACROSS(PICK, v) \
    PICK(PICK(PICK(v.s0, v.s1), PICK(v.s2, v.s3)), PICK(PICK(v.s4, v.s5), PICK(v.s6, v.s7)))

/* A packet of eight neighbouring rays, one in each SIMD lane. */
typedef struct bundle {
    ray rays;
    run_values sums;
    union {
        int8 all;
        uint each[LANES];
    } at; /* these three place the samples in the plane at hand */
    float8 across, down;
    int column, count;
    float enter, leave; /* of any of them */
} bundle;

/* False if none of its rays is in the slab. */
VX_INLINE bool find_bundle(bundle *b, global const vx_rays *rays, const vx_march_args *args,
                           int column, int row) {
    b->column = column;
    b->count = LOWER(args->columns - column, LANES);
    const float8 lane = LOWER((float8)(0, 1, 2, 3, 4, 5, 6, 7), (float8)(b->count - 1));
    const ray r = b->rays = find_ray(rays, args, lane + (float)column, row);
    const float8 enters = r.enter < r.leave ? r.enter : (float8)MAXFLOAT;
    const float8 leaves = r.enter < r.leave ? r.leave : (float8)0;
    b->enter = ACROSS(LOWER, enters);
    b->leave = ACROSS(HIGHER, leaves);
    return b->enter < b->leave;
}

VX_INLINE void place_samples(bundle *b, const vx_slab *slab, float plane) {
    const float8 x = index_in_plane(&b->rays, slab, plane, 0);
    const float8 y = index_in_plane(&b->rays, slab, plane, 1);
    const int8 left = VX_CONVERT(int8, x), top = VX_CONVERT(int8, y);
    b->at.all = top * (slab->size[0] + 1) + left;
    b->across = x - VX_CONVERT(float8, left);
    b->down = y - VX_CONVERT(float8, top);
}

VX_INLINE void add_samples(bundle *b, global const float *values, int pitch, float plane) {
    const float8 upper = blend_pairs(values, b->at.each, b->across);
    const float8 lower = blend_pairs(values + pitch, b->at.each, b->across);
    b->sums.all = add_sample(b->sums.all, &b->rays, plane, BLEND(upper, lower, b->down));
}

#define BUNDLES 32

/* Cache blocking: a stretch of a row goes through one plane after the other, and so reads memory in
 * order. The same row of the next view follows, and finds much of it in the cache. */
kernel void march_buffer(global const float *planes, global const vx_rays *table,
                         global float *output, global int *hit, vx_march_args args) {
    global const vx_rays *rays = table + args.first_view + get_global_id(0);
    const int row = args.first_row + get_global_id(1);
    const int plane_size = (args.slab.size[0] + 1) * (args.slab.size[1] + 1);
    global float *out = output + rays->output + args.component + row * args.row_stride;
    bundle bundles[BUNDLES];
    for (int column = 0; column < args.columns;) {
        bundle *end = bundles;
        for (; column < args.columns && end < bundles + BUNDLES; column += LANES)
            end += find_bundle(end, rays, &args, column, row);
        if (args.watch && end > bundles)
            atomic_or(hit, 1);
        for (bundle *b = bundles; b < end; b++) {
            global const float *pixel = out + (long)b->column * COMPONENTS;
            if (COMPONENTS == 1 && b->count == LANES)
                b->sums.all = VX_LOAD(global, float, 8, pixel);
            else
                for (int l = 0; l < LANES; l++)
                    b->sums.each[l] = l < b->count ? pixel[l * COMPONENTS] : 0;
        }
        for (int layer = 0; layer < args.slab.count; layer++) {
            const float plane = args.slab.first + layer;
            /* Loop fission keeps the dependency chains short, for out-of-order execution. */
            for (bundle *b = bundles; b < end; b++)
                place_samples(b, &args.slab, plane);
            for (bundle *b = bundles; b < end; b++)
                if (plane + 1 > b->enter && plane < b->leave)
                    add_samples(b, planes + layer * plane_size, args.slab.size[0] + 1, plane);
        }
        for (const bundle *b = bundles; b < end; b++) {
            global float *pixel = out + (long)b->column * COMPONENTS;
            if (COMPONENTS == 1 && b->count == LANES)
                VX_STORE(global, float, 8, pixel, b->sums.all);
            else
                for (int l = 0; l < b->count; l++)
                    pixel[l * COMPONENTS] = b->sums.each[l];
        }
    }
}

#else

/* Neighbouring rays sample the same plane at each step, so their loads coalesce. The view comes
 * before the row in the range, so that the rays in flight share a few slices. */
#define MARCH_KERNEL(name, source, BATCH, SAMPLE)                                              \
    kernel void name(source planes, global const vx_rays *table, global float *output,         \
                     global int *hit, vx_march_args args) {                                    \
        const int column = get_global_id(0), row = args.first_row + get_global_id(2);          \
        if (column >= args.columns || get_global_id(1) >= args.views || row >= args.end_row)   \
            return;                                                                            \
        global const vx_rays *rays = table + args.first_view + get_global_id(1);               \
        const ray r = find_ray(rays, &args, column, row);                                      \
        if (r.enter >= r.leave)                                                                \
            return;                                                                            \
        if (args.watch)                                                                        \
            atomic_or(hit, 1);                                                                 \
        global float *pixel = output + rays->output + args.component + row * args.row_stride + \
                              (long)column * COMPONENTS;                                       \
        float sum = *pixel, plane = args.slab.first;                                           \
        for (int layer = 0; plane < r.leave; layer += BATCH, plane += BATCH) {                 \
            if (plane + BATCH <= r.enter)                                                      \
                continue;                                                                      \
            float values[BATCH];                                                               \
            UNROLL for (int b = 0; b < BATCH; b++) values[b] =                                 \
                SAMPLE(planes, &r, &args.slab, plane + b, layer + b);                          \
            UNROLL for (int b = 0; b < BATCH; b++) sum =                                       \
                add_sample(sum, &r, plane + b, values[b]);                                     \
        }                                                                                      \
        *pixel = sum;                                                                          \
    }

VX_INLINE float from_buffer(global const float *planes, const ray *r, const vx_slab *slab,
                            float plane, int layer) {
    const float x = index_in_plane(r, slab, plane, 0), y = index_in_plane(r, slab, plane, 1);
    const int left = (int)x, top = (int)y, pitch = slab->size[0] + 1;
    global const float *at =
        planes + ((min(layer, slab->count - 1) * (slab->size[1] + 1) + top) * pitch + left);
    const float upper = BLEND(at[0], at[1], x - left);
    return BLEND(upper, BLEND(at[pitch], at[pitch + 1], x - left), y - top);
}

MARCH_KERNEL(march_buffer, global const float *, 4, from_buffer)

#if TEXTURES
constant sampler_t bilinear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

#define FROM_TEXTURE(planes, r, slab, plane, layer)                                              \
    read_imagef(planes, bilinear,                                                                \
                (float4)(fma(plane, (r)->slope[0], (r)->base[0]),                                \
                         fma(plane, (r)->slope[1], (r)->base[1]), min(layer, (slab)->count - 1), \
                         0))                                                                     \
        .x

MARCH_KERNEL(march_texture, read_only image2d_array_t, 8, FROM_TEXTURE)
#endif

#endif
