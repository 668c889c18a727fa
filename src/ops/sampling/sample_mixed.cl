/* Samples that are cubic along some axes, and nearest or linear along the others, which the
 * prefilter has left alone. */

#if MIXED

#define AXIS_TAPS(axis) (NEAREST_AXES >> (axis)&1 ? 1 : LINEAR_AXES >> (axis)&1 ? 2 : 4)

/* The sums go across a slice first, since each slice has limits of its own. */
#define OUTER_AXIS (SLICE_AXIS < 0 ? 2 : SLICE_AXIS)
#define MIDDLE_AXIS (OUTER_AXIS == 2 ? 1 : 2)
#define INNER_AXIS (OUTER_AXIS == 0 ? 1 : 0)

typedef struct axis_taps {
    int first;
    real weights[4];
} axis_taps;

VX_INLINE axis_taps axis_taps_at(int axis, long position, real error, int size) {
    if (AXIS_TAPS(axis) == 4) {
        const real4 w = spline_weights(fraction_of(position, error));
        return (axis_taps){cell_of(position) - 1, {w.x, w.y, w.z, (uint)position ? w.w : 0}};
    }
    position = clamped_position(position, size);
    const real t = (uint)position ? fraction_of(position, error) : 0;
    return (axis_taps){cell_of(position), {1 - t, t}};
}

/* Near a NaN or an infinity, `careful` skips taps of weight 0, so that they propagate none. */
VX_INLINE real add_tap(real sum, real weight, real value, bool careful) {
    return careful && weight <= 0 ? sum : VX_MADD(weight, value, sum);
}

VX_INLINE real weigh_taps(volume v, const axis_taps *along, bool careful) {
    const source_offset_t strides[3] = {1, v.stride_y, v.stride_z};
    SOURCE_SPACE const real *corner = voxel_at(v, along[0].first, along[1].first, along[2].first);
    real sum = 0;
    VX_EACH(k, AXIS_TAPS(OUTER_AXIS)) {
        real slice = 0;
        VX_EACH(j, AXIS_TAPS(MIDDLE_AXIS)) {
            SOURCE_SPACE const real *start =
                corner + (k * strides[OUTER_AXIS] + j * strides[MIDDLE_AXIS]);
            real row = 0;
            VX_EACH(i, AXIS_TAPS(INNER_AXIS)) {
                row = add_tap(row, along[INNER_AXIS].weights[i], start[i * strides[INNER_AXIS]],
                              careful);
            }
            slice = add_tap(slice, along[MIDDLE_AXIS].weights[j], row, careful);
        }
        if (SLICE_AXIS >= 0)
            slice = limited(v, along[OUTER_AXIS].first + k, slice);
        sum = add_tap(sum, along[OUTER_AXIS].weights[k], slice, careful);
    }
    return SLICE_AXIS < 0 ? limited(v, 0, sum) : sum;
}

VX_INLINE out_t sample(volume v, point p, int component) {
    const axis_taps along[3] = {axis_taps_at(0, p.x, p.error.x, v.size.x),
                                axis_taps_at(1, p.y, p.error.y, v.size.y),
                                axis_taps_at(2, p.z, p.error.z, v.size.z)};
    const real value = weigh_taps(v, along, false);
    return from_real(IN_FLOAT && NOT_FINITE(value) ? weigh_taps(v, along, true) : value);
}

#endif
