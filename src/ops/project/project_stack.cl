/* Makes a slab of float32 planes from the volume. A work item does a run of a plane's values at
 * once: they share the window, and their loads overlap. */

#if VX_CPU
#define RUN 8
#else
#define RUN VX_STACK_RUN
#endif

typedef VX_JOIN(float, RUN) run;

typedef union run_values {
    run all;
    float each[RUN];
} run_values;

/* Values past the `last` are clamped to it. */
#define VALUE(at, stride, last, n) (float)to_real(at[(n < last ? n : last) * stride])

VX_INLINE run load_run(global const in_t *at, long stride, int last) {
#if VX_CPU
#if !IN_EMULATED
    if (stride == 1 && last >= RUN - 1)
        return VX_CONVERT(float8, VX_LOAD(global, IN_T, 8, at));
#endif
    return (run)(VALUE(at, stride, last, 0), VALUE(at, stride, last, 1), VALUE(at, stride, last, 2),
                 VALUE(at, stride, last, 3), VALUE(at, stride, last, 4), VALUE(at, stride, last, 5),
                 VALUE(at, stride, last, 6), VALUE(at, stride, last, 7));
#else
    return (run)(VALUE(at, stride, last, 0), VALUE(at, stride, last, 1), VALUE(at, stride, last, 2),
                 VALUE(at, stride, last, 3));
#endif
}

/* The run goes right from (column, row), or down. It is clamped to the plane's edge. */
VX_INLINE run plane_values(global const in_t *volume, const vx_stack_args *args, int column,
                           int row, int plane, bool down) {
    const int last_column = args->slab.size[0] - 1, last_row = args->slab.size[1] - 1;
    column = column < last_column ? column : last_column;
    row = row < last_row ? row : last_row;
    global const in_t *line =
        volume + (args->offset + column * args->stride[1] + row * args->stride[2]);
    const long start = VX_WINDOW_START(args, args->slab.first + plane);
    const long end = start + args->window_width;
    run sum = 0;
    long from = start;
    for (int k = VX_WINDOW_FIRST(start); from < end; k++) {
        const long next = (long)(k + 1) << 32, to = next < end ? next : end;
        const int held = k < 0 ? 0 : k < args->last_voxel ? k : args->last_voxel;
        run value = load_run(line + held * args->stride[0], args->stride[down ? 2 : 1],
                             down ? last_row - row : last_column - column);
        value = value < args->lowest ? (run)args->lowest : value;
        sum = VX_MADD((run)((float)(to - from) * args->window_scale), value + args->shift, sum);
        from = to;
    }
    return sum * args->gain;
}

#if VX_CPU

kernel void stack_buffer(global const in_t *volume, global float *planes, vx_stack_args args) {
    const int pitch = args.slab.size[0] + 1, rows = args.slab.size[1] + 1;
    const int first = get_global_id(0) * args.columns, row = get_global_id(1);
    const int end = first + args.columns < pitch ? first + args.columns : pitch;
    for (int plane = 0; plane < args.slab.count; plane++) {
        global float *out = planes + (plane * rows + row) * pitch;
        for (int column = first; column < end; column += RUN) {
            const run_values values = {plane_values(volume, &args, column, row, plane, false)};
            if (column + RUN <= pitch)
                VX_STORE(global, float, 8, out + column, values.all);
            else
                for (int n = 0; column + n < pitch; n++)
                    out[column + n] = values.each[n];
        }
    }
}

#else

#define UNROLL _Pragma("unroll")

/* `rim` is 1 to repeat the last row and column. Planes across x are read along x, and transposed in
 * local memory. */
#define STACK_KERNELS(name, target, rim, STORE)                                                    \
    kernel void name(global const in_t *volume, target planes, vx_stack_args args) {               \
        const int columns = args.slab.size[0] + rim, rows = args.slab.size[1] + rim;               \
        const int column = get_global_id(0), top = get_global_id(1) * RUN;                         \
        const int plane = get_global_id(2);                                                        \
        if (column >= columns || top >= rows)                                                      \
            return;                                                                                \
        const run_values values = {plane_values(volume, &args, column, top, plane, true)};         \
        UNROLL for (int n = 0; n < RUN; n++) {                                                     \
            if (top + n < rows)                                                                    \
                STORE(planes, columns, rows, column, top + n, plane, values.each[n]);              \
        }                                                                                          \
    }                                                                                              \
    kernel void name##_turned(global const in_t *volume, target planes, vx_stack_args args) {      \
        local float tile[VX_STACK_TILE][VX_STACK_TILE + 1];                                        \
        const int columns = args.slab.size[0] + rim, rows = args.slab.size[1] + rim;               \
        const int first = get_group_id(0) * VX_STACK_TILE, left = get_group_id(1) * VX_STACK_TILE; \
        const int depth = min(VX_STACK_TILE, args.slab.count - first), row = get_group_id(2);      \
        const int width = min(VX_STACK_TILE, columns - left);                                      \
        for (int p = get_local_id(0); p < depth; p += get_local_size(0))                           \
            for (int c = get_local_id(1) * RUN; c < width; c += get_local_size(1) * RUN) {         \
                const run_values values = {                                                        \
                    plane_values(volume, &args, left + c, row, first + p, false)};                 \
                UNROLL for (int n = 0; n < RUN; n++) tile[c + n][p] = values.each[n];              \
            }                                                                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        for (int c = get_local_id(0); c < width; c += get_local_size(0))                           \
            for (int p = get_local_id(1); p < depth; p += get_local_size(1))                       \
                STORE(planes, columns, rows, left + c, row, first + p, tile[c][p]);                \
    }

#define TO_BUFFER(planes, columns, rows, column, row, plane, value) \
    planes[((plane)*rows + (row)) * columns + (column)] = (value)
STACK_KERNELS(stack_buffer, global float *, 1, TO_BUFFER)

#if TEXTURES
#define TO_TEXTURE(planes, columns, rows, column, row, plane, value) \
    write_imagef(planes, (int4)(column, row, plane, 0), (float4)(value))
STACK_KERNELS(stack_texture, write_only image2d_array_t, 0, TO_TEXTURE)
#endif

#endif
