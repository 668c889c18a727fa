/* Backprojection on a GPU. Each view has three rows of a matrix, from a voxel's index to
 * (w u, w v, w). Sums go on from what the volume holds, view after view, so that the size of a
 * batch changes nothing. */
#if !VX_CPU

/* Adding it rounds a float to a whole number, which then stands in the low bits. */
#define ROUNDER 0x1.8p23f
#define MARGIN 0.02f /* pixels, for rounding */

VX_INLINE float across(float4 row, float x, float y) {
    return fma(row.x, x, fma(row.y, y, row.w));
}

/* The corner and size of the cells that a block of columns sees; no size if it misses the view. */
VX_INLINE int4 footprint(global const float4 *matrix, const vx_back_args *args, float3 corner) {
    float2 low = INFINITY, high = -INFINITY;
    for (int c = 0; c < 8; c++) {
        const float x = corner.x + (c & 1) * (VX_BLOCK_SIDE - 1),
                    y = corner.y + (c >> 1 & 1) * (VX_BLOCK_SIDE - 1),
                    z = corner.z + (c >> 2) * (VX_BLOCK_LENGTH - 1);
        const float2 at =
            (float2)(across(matrix[0], x, y), fma(matrix[1].z, z, across(matrix[1], x, y))) /
            across(matrix[2], x, y);
        low = fmin(low, at);
        high = fmax(high, at);
    }
    const int2 first = convert_int2(floor(low - MARGIN)), last = convert_int2(floor(high + MARGIN));
    if (last.x < 0 || first.x >= args->width || last.y < args->first_row ||
        first.y >= args->first_row + args->rows)
        return 0;
    return (int4)(first, last.x - first.x + 2, last.y - first.y + 1);
}

/* A cell holds the line through its pixel and the one above, as a function of the tile's v - 1/2.
 * Sampling then needs no fraction of v. */
VX_INLINE void stage(local float2 *tile, global const float *view, const vx_back_args *args,
                     int4 seen, int item) {
    const int strips = (seen.w + VX_STRIP_ROWS - 1) / VX_STRIP_ROWS;
    const float per_column = native_recip((float)seen.z);
    for (int n = item; n < strips * seen.z; n += VX_BLOCK_SIDE * VX_BLOCK_SIDE) {
        const int strip = (int)((n + 0.5f) * per_column), column = n - strip * seen.z;
        /* The view's outer columns are zero. */
        const int u = clamp(seen.x + column, 0, args->width - 1), row = strip * VX_STRIP_ROWS;
        float pixels[VX_STRIP_ROWS + 1];
#pragma unroll
        for (int r = 0; r <= VX_STRIP_ROWS; r++) {
            const int v = seen.y - args->first_row + row + r;
            pixels[r] = (uint)v < (uint)args->rows ? view[v * args->width + u] : 0;
        }
#pragma unroll
        for (int r = 0; r < VX_STRIP_ROWS; r++) {
            const float slope = pixels[r + 1] - pixels[r];
            tile[(row + r) * args->tile_pitch + column] =
                (float2)(fma(0.5f - r - row, slope, pixels[r]), slope);
        }
    }
}

/* For columns along which only v changes. Blocks lie at multiples of their size in the whole
 * volume, so that a voxel meets the same tiles in any piece. */
kernel __attribute__((reqd_work_group_size(VX_BLOCK_SIDE * VX_BLOCK_SIDE, 1, 1))) void
backproject_columns(global const float *restrict prepared, global float *restrict volume,
                    global const float4 *restrict matrices, vx_back_args args, local float2 *tile) {
    local int4 footprints[VX_MOST_BATCH];
    const int item = get_local_id(0);
    const int3 block =
        (int3)((args.start[0] / VX_BLOCK_SIDE + get_group_id(0)) * VX_BLOCK_SIDE,
               (args.start[1] / VX_BLOCK_SIDE + get_group_id(1)) * VX_BLOCK_SIDE,
               (args.start[2] / VX_BLOCK_LENGTH + get_group_id(2)) * VX_BLOCK_LENGTH);
    const float3 corner =
        convert_float3(block - (int3)(args.centre[0], args.centre[1], args.centre[2]));
    matrices += 3 * args.first_view;
    if (item < args.views)
        footprints[item] = footprint(matrices + 3 * item, &args, corner);

    /* Sixteen neighbouring items make a square, whose few cells lie in different banks. */
    const int i = (item & 3) | (item >> 2 & 12), j = (item >> 2 & 3) | (item >> 4 & 12);
    const int3 at = block + (int3)(i - args.start[0], j - args.start[1], -args.start[2]);
    const uint length = (uint)at.x < args.size[0] && (uint)at.y < args.size[1] ? args.size[2] : 0;
    const long first =
        args.offset + at.x * args.stride[0] + at.y * args.stride[1] + at.z * args.stride[2];
    float sums[VX_BLOCK_LENGTH];
#pragma unroll
    for (int k = 0; k < VX_BLOCK_LENGTH; k++)
        sums[k] =
            args.first_view && (uint)(at.z + k) < length ? volume[first + k * args.stride[2]] : 0;

    const float x = corner.x + i, y = corner.y + j;
    const uint row_bytes = args.tile_pitch * sizeof(float2);
    for (int n = 0; n < args.views; n++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int4 seen = footprints[n];
        stage(tile, prepared + (long)n * args.rows * args.width, &args, seen, item);
        const float4 to_v = matrices[3 * n + 1];
        const float nearness = native_recip(across(matrices[3 * n + 2], x, y));
        const float u = fma(across(matrices[3 * n], x, y), nearness, -seen.x), column = floor(u);
        const float v = fma(fma(to_v.z, corner.z, across(to_v, x, y)), nearness, -0.5f - seen.y);
        const float step = to_v.z * nearness, weight = args.by_distance ? nearness * nearness : 1;
        const float right = (u - column) * weight, left = weight - right;
        const uint base = (uint)(int)column * (uint)sizeof(float2) - as_uint(ROUNDER) * row_bytes;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (seen.z == 0)
            continue;
#pragma unroll
        for (int k = 0; k < VX_BLOCK_LENGTH; k++) {
            const float height = fma((float)k, step, v);
            local const float2 *cell =
                (local const float2 *)((local const char *)tile +
                                       (as_uint(height + ROUNDER) * row_bytes + base));
            const float2 a = cell[0], b = cell[1];
            sums[k] = fma(left, fma(a.y, height, a.x), fma(right, fma(b.y, height, b.x), sums[k]));
        }
    }
#pragma unroll
    for (int k = 0; k < VX_BLOCK_LENGTH; k++)
        if ((uint)(at.z + k) < length)
            volume[first + k * args.stride[2]] = fma(sums[k], args.gain, args.bias);
}

#if TEXTURED
#define VIEWS read_only image2d_array_t

constant sampler_t bilinear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

VX_INLINE float sample_view(VIEWS views, const vx_back_args *args, int n, float u, float v) {
    return read_imagef(views, bilinear, (float4)(u + 0.5f, v + 0.5f, n, 0)).x;
}
#else
#define VIEWS global const float *restrict

VX_INLINE float sample_view(VIEWS views, const vx_back_args *args, int n, float u, float v) {
    if (!(u >= 0 && u < args->width - 1 && v >= args->first_row &&
          v < args->first_row + args->rows - 1))
        return 0;
    const float column = floor(u), row = floor(v);
    global const float *pixel = views + (long)n * args->rows * args->width +
                                (((int)row - args->first_row) * args->width + (int)column);
    const float below = fma(u - column, pixel[1] - pixel[0], pixel[0]);
    pixel += args->width;
    return fma(v - row, fma(u - column, pixel[1] - pixel[0], pixel[0]) - below, below);
}
#endif

kernel void backproject_anyhow(VIEWS views, global float *restrict volume,
                               global const float4 *restrict matrices, vx_back_args args) {
    const int i = get_global_id(0), j = get_global_id(1), k0 = get_global_id(2) * VX_RUN_LENGTH;
    if (i >= args.size[0] || j >= args.size[1])
        return;
    const int length = args.size[2] - k0;
    volume += args.offset + i * args.stride[0] + j * args.stride[1] + k0 * args.stride[2];
    float sums[VX_RUN_LENGTH];
#pragma unroll
    for (int k = 0; k < VX_RUN_LENGTH; k++)
        sums[k] = args.first_view && k < length ? volume[k * args.stride[2]] : 0;
    const float x = args.start[0] + i - args.centre[0], y = args.start[1] + j - args.centre[1],
                z = args.start[2] + k0 - args.centre[2];
    matrices += 3 * args.first_view;
    for (int n = 0; n < args.views; n++) {
        const float4 to_u = matrices[3 * n], to_v = matrices[3 * n + 1], to_w = matrices[3 * n + 2];
        const float u = across(to_u, x, y), v = across(to_v, x, y), w = across(to_w, x, y);
#pragma unroll
        for (int k = 0; k < VX_RUN_LENGTH; k++) {
            /* Nothing behind the source is seen: it falls on the border's corner. */
            const float depth = fma(to_w.z, z + k, w);
            const float nearness = depth > 1e-9f ? native_recip(depth) : 0;
            const float value = sample_view(views, &args, n, fma(to_u.z, z + k, u) * nearness,
                                            fma(to_v.z, z + k, v) * nearness);
            sums[k] = fma(value, args.by_distance ? nearness * nearness : nearness > 0, sums[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < VX_RUN_LENGTH; k++)
        if (k < length)
            volume[k * args.stride[2]] = fma(sums[k], args.gain, args.bias);
}

#endif
