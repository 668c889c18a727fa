/* Makes a slab of float32 planes from the volume. */

#if VX_CPU
#define LANES 8
typedef float8 lanes;
#else
#define LANES 1
typedef float lanes;
#endif

/* Lanes past `count` repeat the last. */
VX_INLINE lanes load_voxels(global const in_t *at, long stride, int count) {
#if VX_CPU
#if !IN_EMULATED
    if (stride == 1 && count >= LANES)
        return VX_CONVERT(float8, VX_LOAD(global, IN_T, 8, at));
#endif
#define LANE(l) (float)to_real(at[(l < count ? l : count - 1) * stride])
    return (float8)(LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7));
#else
    return (float)to_real(*at);
#endif
}

VX_INLINE lanes plane_value(global const in_t *volume, const vx_stack_args *args, int column,
                            int row, int plane) {
    global const in_t *line =
        volume + (args->offset + column * args->stride[1] + row * args->stride[2]);
    const long start = VX_WINDOW_START(args, args->slab.first + plane);
    const long end = start + args->window_width;
    lanes sum = 0;
    long from = start;
    for (int k = VX_WINDOW_FIRST(start); from < end; k++) {
        const long next = (long)(k + 1) << 32, to = next < end ? next : end;
        const int held = k < 0 ? 0 : k < args->last_voxel ? k : args->last_voxel;
        lanes value = load_voxels(line + held * args->stride[0], args->stride[1],
                                  args->slab.size[0] - column);
        value = value < args->lowest ? (lanes)args->lowest : value;
        sum = VX_MADD((lanes)((float)(to - from) * args->window_scale), value + args->shift, sum);
        from = to;
    }
    return sum * args->gain;
}

#if VX_CPU

kernel void stack_buffer(global const in_t *volume, global float *planes, vx_stack_args args) {
    const int width = args.slab.size[0], height = args.slab.size[1];
    const int first = get_global_id(0) * args.run, row = get_global_id(1);
    const int end = first + args.run < width ? first + args.run : width;
    for (int plane = 0; plane < args.slab.count; plane++) {
        global float *out = planes + (plane * (height + 1) + row) * (width + 1);
        for (int column = first; column < end; column += LANES) {
            const union {
                float8 all;
                float each[LANES];
            } value = {plane_value(volume, &args, column, row < height ? row : height - 1, plane)};
            if (column + LANES <= width)
                VX_STORE(global, float, 8, out + column, value.all);
            else
                for (int l = 0; column + l < width; l++)
                    out[column + l] = value.each[l];
        }
        if (end == width)
            out[width] = out[width - 1];
    }
}

#else

/* `rim` is 1 to repeat the last row and column. Planes across x are read along x, and turned in
 * local memory. */
#define STACK_KERNELS(name, target, rim, STORE)                                                    \
    kernel void name(global const in_t *volume, target planes, vx_stack_args args) {               \
        const int column = get_global_id(0), row = get_global_id(1);                               \
        const int width = args.slab.size[0], height = args.slab.size[1];                           \
        if (column >= width + rim || row >= height + rim)                                          \
            return;                                                                                \
        const int first = get_global_id(2) * VX_STACK_RUN;                                         \
        for (int plane = first; plane < min(first + VX_STACK_RUN, args.slab.count); plane++)       \
            STORE(                                                                                 \
                column, plane,                                                                     \
                plane_value(volume, &args, min(column, width - 1), min(row, height - 1), plane));  \
    }                                                                                              \
    kernel void name##_turned(global const in_t *volume, target planes, vx_stack_args args) {      \
        local float tile[VX_STACK_TILE][VX_STACK_TILE + 1];                                        \
        const int first = get_group_id(0) * VX_STACK_TILE, left = get_group_id(1) * VX_STACK_TILE; \
        const int row = get_group_id(2), width = args.slab.size[0], height = args.slab.size[1];    \
        const int count = min(VX_STACK_TILE, args.slab.count - first);                             \
        const int columns = min(VX_STACK_TILE, width + rim - left);                                \
        for (int p = get_local_id(0); p < count; p += get_local_size(0))                           \
            for (int c = get_local_id(1); c < columns; c += get_local_size(1))                     \
                tile[c][p] = plane_value(volume, &args, min(left + c, width - 1),                  \
                                         min(row, height - 1), first + p);                         \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        for (int c = get_local_id(0); c < columns; c += get_local_size(0))                         \
            for (int p = get_local_id(1); p < count; p += get_local_size(1))                       \
                STORE(left + c, first + p, tile[c][p]);                                            \
    }

#define TO_BUFFER(column, plane, value) \
    planes[((plane) * (height + 1) + row) * (width + 1) + (column)] = (value)
STACK_KERNELS(stack_buffer, global float *, 1, TO_BUFFER)

#if TEXTURES
#define TO_TEXTURE(column, plane, value) \
    write_imagef(planes, (int4)(column, row, plane, 0), (float4)(value))
STACK_KERNELS(stack_texture, write_only image2d_array_t, 0, TO_TEXTURE)
#endif

#endif
