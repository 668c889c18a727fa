#include "ops/register/kernels.h"

#include "base/sizes.h"

extern const vx_source vx_cl_register_args, vx_cl_register_lanes, vx_cl_register_levels,
    vx_cl_register_search, vx_cl_register_features, vx_cl_register_information,
    vx_cl_register_cells, vx_cl_register_field, vx_cl_register_unfold, vx_cl_register_offsets;

enum {
    CPU_LANES = 16,
    GPU_ALIGNMENT = 8, /* floats */
    GPU_GROUP = 256
};

void vx_register_launch(voxcl_context *ctx, vx_register_kernel kernel, vx_range range,
                        const vx_arg *args, size_t count, voxcl_error *err) {
    static const vx_source *const sources[][6] = {
        [VX_LEVELS_PROGRAM] = {&vx_cl_register_args, &vx_cl_register_levels},
        [VX_SEARCH_PROGRAM] = {&vx_cl_register_args, &vx_cl_register_lanes, &vx_cl_register_search},
        [VX_METRIC_PROGRAM] = {&vx_cl_register_args, &vx_cl_register_lanes,
                               &vx_cl_register_features, &vx_cl_register_information,
                               &vx_cl_register_cells},
        [VX_FIELD_PROGRAM] = {&vx_cl_register_args, &vx_cl_register_lanes, &vx_cl_register_field,
                              &vx_cl_register_unfold},
        [VX_OFFSETS_PROGRAM] = {&vx_cl_register_args, &vx_cl_register_lanes,
                                &vx_cl_register_offsets}};
    static const vx_defines none;
    if (err->code != VOXCL_OK)
        return;
    vx_kernel *found =
        vx_kernel_get(vx_program_get(ctx, sources[kernel.program], &none, err), kernel.name, err);
    /* Where groups must be smaller than was asked for, a range of groups keeps their number. */
    const bool by_groups = range.items[1] * range.items[2] == 1 && range.group[1] == 1;
    (by_groups ? vx_launch_groups : vx_launch)(found, &range, args, count, err);
}

vx_range vx_range_of_rows(const voxcl_context *ctx, int64_t length, int64_t rows, int64_t slices) {
    return vx_traits(ctx)->cpu_shape ? (vx_range){{1, rows, slices}, {1, 1, 1}, {0}}
                                     : (vx_range){{length, rows, slices}, {32, 4, 1}, {0}};
}

vx_range vx_range_of_exact_rows(const voxcl_context *ctx, int64_t length, int64_t rows,
                                int64_t slices) {
    return vx_traits(ctx)->cpu_shape ? (vx_range){{1, rows, slices}, {1, 1, 1}, {0}}
                                     : (vx_range){{length, rows, slices}, {128, 1, 1}, {0}};
}

vx_range vx_range_of_groups(const voxcl_context *ctx, int64_t count) {
    const int group = vx_traits(ctx)->cpu_shape ? 1 : GPU_GROUP;
    return (vx_range){{count * group, 1, 1}, {group, 1, 1}, {0}};
}

vx_planes_layout vx_planes_layout_of(const voxcl_context *ctx, const int64_t size[3]) {
    const int64_t pitch = vx_traits(ctx)->cpu_shape ? vx_round_up(size[0], CPU_LANES) + CPU_LANES
                                                    : vx_round_up(size[0], GPU_ALIGNMENT);
    /* An odd number of cache lines, so that the planes of one voxel do not share a cache set. */
    const int64_t lines = vx_divide_up(VX_APRON + pitch * size[1] * size[2], CPU_LANES) | 1;
    return (vx_planes_layout){
        {(int32_t)size[0], (int32_t)size[1], (int32_t)size[2]}, (int32_t)pitch, lines * CPU_LANES};
}

vx_planes_layout vx_nodes_layout_of(const voxcl_context *ctx, const int64_t size[3]) {
    const int64_t cells[3] = {vx_divide_up(size[0], 2), vx_divide_up(size[1], 2),
                              vx_divide_up(size[2], 2)};
    return vx_planes_layout_of(ctx, cells);
}

vx_buffer *vx_register_buffer(voxcl_context *ctx, size_t bytes, voxcl_error *err) {
    return err->code == VOXCL_OK ? vx_buffer_create(ctx, bytes, err) : NULL;
}

vx_buffer *vx_planes_create(voxcl_context *ctx, vx_planes_layout layout, int count,
                            voxcl_error *err) {
    return vx_register_buffer(ctx, (size_t)(layout.plane * count) * sizeof(float), err);
}

bool vx_register_read(vx_buffer *buffer, void *host, size_t bytes, voxcl_error *err) {
    return err->code == VOXCL_OK && vx_buffer_read_table(buffer, host, bytes, err);
}
