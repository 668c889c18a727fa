/* The levels of an image's pyramid. A work item's x runs through a row, on a GPU in strides. */

#define EACH_IN_ROW(x, length) for (int x = get_global_id(0); x < (length); x += get_global_size(0))

/* A scattered sample of a volume, for the host's statistics. */
kernel void pick(global const float2 *volume, global float2 *picked, int count, long voxels) {
    EACH_IN_ROW(n, count) {
        const ulong scattered = (ulong)((uint)n * 2654435769u) * (ulong)voxels >> 32;
        picked[n] = volume[count == voxels ? n : scattered];
    }
}

/* Maps values through `knots`, which begin at `low` and lie 1 / `scale` apart. */
kernel void equalise(global float2 *volume, global const float *knots, float low, float scale,
                     int length) {
    global float2 *row =
        volume + ((long)get_global_id(2) * get_global_size(1) + get_global_id(1)) * length;
    EACH_IN_ROW(x, length) {
        float at = (row[x].x - low) * scale;
        at = at > 0 ? at : 0;
        at = at < VX_KNOTS - 1.001f ? at : VX_KNOTS - 1.001f;
        const int knot = (int)at;
        row[x].x = knots[knot] + (knots[knot + 1] - knots[knot]) * (at - knot);
    }
}

/* Blurs and resamples along x. `lengths` are the source's and the result's. */
kernel void shrink_rows(global const float2 *source, global float2 *result,
                        global const vx_level_taps *taps, int2 lengths) {
    const long row = (long)get_global_id(2) * get_global_size(1) + get_global_id(1);
    EACH_IN_ROW(x, lengths.y) {
        global const float2 *from = source + row * lengths.x + taps[x].first;
        float2 sum = 0;
        for (int t = 0; t < taps[x].count; t++)
            sum += from[t] * taps[x].weights[t];
        result[row * lengths.y + x] = sum;
    }
}

/* The same along y or z, for rows of `length` floats in a source of `height` rows a slice. */
kernel void shrink_columns(global const float *restrict source, global float *restrict result,
                           global const vx_level_taps *taps, int axis, int length, int height) {
    const int y = get_global_id(1), z = get_global_id(2);
    global const vx_level_taps *own = taps + (axis == 1 ? y : z);
    const long stride = axis == 1 ? length : (long)length * height;
    source += (axis == 1 ? (long)z * height : y) * length + own->first * stride;
    result += ((long)z * get_global_size(1) + y) * length;
#if VX_CPU
    for (int x = 0; x < length; x++)
        result[x] = source[x] * own->weights[0];
    for (int t = 1; t < own->count; t++) {
        const float weight = own->weights[t];
        for (int x = 0; x < length; x++)
            result[x] += source[t * stride + x] * weight;
    }
#else
    EACH_IN_ROW(x, length) {
        float sum = 0;
        for (int t = 0; t < own->count; t++)
            sum += source[t * stride + x] * own->weights[t];
        result[x] = sum;
    }
#endif
}
