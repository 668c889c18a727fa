/* What lies outside the field of view. Indices count from the arguments' `centre`. */

VX_INLINE float coordinate(const vx_field *field, int r, float3 index) {
    return VX_MADD(field->from_index[r][0], index.x,
                   VX_MADD(field->from_index[r][1], index.y,
                           VX_MADD(field->from_index[r][2], index.z, field->from_index[r][3])));
}

/* Whether all that is within `aside` of a voxel across the axis, and `along` along it, is outside.
 */
VX_INLINE bool is_outside(const vx_field *field, float3 index, float aside, float along) {
    const float x = coordinate(field, 0, index), y = coordinate(field, 1, index),
                height = coordinate(field, 2, index);
    float rim = INFINITY;
    for (int side = 0; side < 2; side++) {
        const float own = VX_MADD(field->rim_slope[side], height, field->rim[side]) +
                          fabs(field->rim_slope[side]) * along + aside;
        rim = own < rim ? own : rim;
    }
    return VX_MADD(x, x, y * y) > rim * rim || height + along < field->low ||
           height - along > field->high;
}

/* Whether a box will be cleared whole. Half a voxel is spare, for rounding. */
VX_INLINE bool is_unseen(const vx_back_args *args, float3 corner, float3 size) {
    if (!args->bounded)
        return false;
    float reach[3];
    for (int r = 0; r < 3; r++)
        reach[r] = 0.5f * (fabs(args->field.from_index[r][0]) * size.x +
                           fabs(args->field.from_index[r][1]) * size.y +
                           fabs(args->field.from_index[r][2]) * size.z);
    return is_outside(&args->field, corner + 0.5f * (size - 1),
                      sqrt(reach[0] * reach[0] + reach[1] * reach[1]), reach[2]);
}

/* Sets the voxels outside the field of view to air, which is `bias`. */
kernel void clear_unseen(global float *volume, vx_back_args args) {
    const int i = get_global_id(0), j = get_global_id(1), k0 = get_global_id(2) * VX_RUN_LENGTH;
    if (i >= args.size[0] || j >= args.size[1])
        return;
    for (int k = k0; k < min(k0 + VX_RUN_LENGTH, args.size[2]); k++) {
        const float3 index =
            (float3)(args.start[0] + i - args.centre[0], args.start[1] + j - args.centre[1],
                     args.start[2] + k - args.centre[2]);
        if (is_outside(&args.field, index, 0, 0))
            volume[args.offset + i * args.stride[0] + j * args.stride[1] + k * args.stride[2]] =
                args.bias;
    }
}
