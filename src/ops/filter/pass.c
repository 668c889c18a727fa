/* One pass of a filter: its kernel, its arguments, and launches that stay short. */
#include <math.h>

#include "base/sizes.h"
#include "model/pixel.h"
#include "ops/filter/march.h"

extern const vx_source vx_cl_filter_args, vx_cl_filter_values, vx_cl_filter_separable,
    vx_cl_filter_lines, vx_cl_filter_gradient, vx_cl_filter_bilateral, vx_cl_filter_rank,
    vx_cl_filter_network, vx_cl_filter_merges;

enum {
    PLANE_GROUP = 256,
    PLANE_COLUMNS = 512, /* that a group keeps in local memory */
    GPU_ROW_SHARE = 8,   /* voxels for each work item of a light pass */
    ORDINARY_COST = 128,
    LONGEST_LAUNCH = 1 << 15
};

static bool is_along_one_axis(const vx_pass *pass) {
    return pass->kind == VX_PASS_COLUMNS || pass->kind == VX_PASS_DECIMATE ||
           pass->kind == VX_PASS_RECURSE;
}

static vx_filter_args args_for(const vx_pass_run *run, const voxcl_box *part) {
    static const int orders[3][3] = {{1, 0, 2}, {0, 1, 2}, {0, 2, 1}};
    const vx_pass *pass = run->pass;
    const vx_filter_side *source = &run->source, *output = &run->output;
    vx_filter_args args = {.source_offset = source->offset,
                           .output_offset = output->offset,
                           .from_pixels = source->pixels,
                           .to_pixels = output->pixels,
                           .inverted = pass->inverted,
                           .ball = pass->ball,
                           .between = pass->between,
                           .guided = run->guide != NULL};
    for (int to = 0; to < 3; to++) {
        const int a = orders[is_along_one_axis(pass) ? pass->axis : 1][to];
        args.source_stride[to] = source->stride[a];
        args.output_stride[to] = output->stride[a];
        args.output_offset += (part->start[a] - output->box.start[a]) * output->stride[a];
        args.first[to] =
            (int32_t)(part->start[a] * pass->step[a] + pass->shift[a] - source->box.start[a]);
        args.last[to] = (int32_t)source->box.size[a] - 1;
        args.size[to] = (int32_t)part->size[a];
        args.radius[to] = pass->radius[a];
        args.step[to] = pass->step[a];
        args.table[to] = pass->table[a];
    }
    if (pass->kind == VX_PASS_RECURSE) {
        args.block = (int32_t)vx_recursion_block(pass);
        args.phase = (int32_t)(part->start[pass->axis] % args.block);
    }
    return args;
}

/* Chooses a group's tile, and gives the local memory that it takes. */
static size_t fit_tile(const vx_job *job, vx_filter_args *args) {
    const voxcl_type type = voxcl_image_describe(job->inputs[0])->type;
    const size_t value = ((const vx_filter *)job->state)->compares
                             ? VX_MAX(voxcl_type_size(type), sizeof(int32_t))
                             : voxcl_type_size(vx_real_type(job->ctx, type));
    const int64_t halo = 2 * (int64_t)args->radius[0], spare = halo + VX_TAP_CHUNK;
    const int64_t room = (int64_t)(vx_traits(job->ctx)->local_bytes / value / VX_PLANE_RUN) - 32;
    /* Columns beyond the image's edge are copied, not filtered. */
    const int64_t columns = PLANE_COLUMNS - (args->last[0] < PLANE_COLUMNS ? 0 : halo);
    const int64_t widest = VX_MAX(VX_MIN(columns, room - spare) / VX_PLANE_RUN, 1) * VX_PLANE_RUN;
    const int64_t tiles = vx_divide_up(args->size[0], widest);
    args->tile = (int32_t)vx_round_up(vx_divide_up(args->size[0], tiles), VX_PLANE_RUN);
    /* One more than a multiple of 32, so that a column's values fall into different banks. */
    args->pitch = (int32_t)vx_round_up(args->tile + spare - 1, 32) + 1;
    return (size_t)args->pitch * VX_PLANE_RUN * value;
}

static vx_range cpu_range(const vx_pass *pass, const vx_filter_args *args) {
    vx_range range = {{1, args->size[1], args->size[2]}, {1, 1, 1}, {0}};
    if (pass->kind == VX_PASS_COLUMNS || pass->kind == VX_PASS_PLANES)
        for (int a = 0; a < 2; a++)
            range.items[a] = vx_divide_up(args->size[a], VX_CPU_TILE);
    if (pass->kind == VX_PASS_RECURSE)
        range.items[0] = vx_divide_up(args->size[0], VX_CPU_LINES);
    return range;
}

static vx_range gpu_range(const vx_pass *pass, const vx_filter_args *args) {
    const int32_t *size = args->size;
    switch (pass->kind) {
    case VX_PASS_COLUMNS:
        return (vx_range){
            {size[0], vx_divide_up(size[1], VX_COLUMN_RUN), size[2]}, {32, 4, 1}, {0}};
    case VX_PASS_PLANES:
        return (vx_range){{vx_divide_up(size[0], args->tile) * PLANE_GROUP,
                           vx_divide_up(size[1], VX_PLANE_RUN), size[2]},
                          {PLANE_GROUP, 1, 1},
                          {0}};
    case VX_PASS_RECURSE:
        return (vx_range){{size[0], 1, size[2]}, {64, 1, 1}, {0}};
    case VX_PASS_DECIMATE:
        if (pass->axis == 0)
            return (vx_range){{size[0], size[1], size[2]}, {2, 64, 1}, {0}};
        /* fall through */
    case VX_PASS_COPY:
    case VX_PASS_GRADIENT:
        return (vx_range){
            {vx_divide_up(size[0], GPU_ROW_SHARE), size[1], size[2]}, {32, 8, 1}, {0}};
    case VX_PASS_BILATERAL:
        return (vx_range){
            {size[0], vx_divide_up(size[1], VX_BILATERAL_ROWS), size[2]}, {32, 4, 1}, {0}};
    case VX_PASS_SMALL_MEDIAN:
    case VX_PASS_WIDE_MEDIAN:
        return (vx_range){{size[0], size[1], size[2]}, {32, 4, 1}, {0}};
    default:
        return (vx_range){
            {vx_divide_up(size[0], VX_GPU_LANES * VX_GPU_LANE_STEP) * VX_GPU_LANE_STEP, size[1],
             size[2]},
            {VX_GPU_LANE_STEP, 8, 1},
            {0}};
    }
}

/* There are several programs, so that a first use compiles little that it does not need. */
static vx_kernel *kernel_for(const vx_job *job, const vx_pass_run *run, vx_pass_kind kind,
                             voxcl_error *err) {
#define SHARED &vx_cl_pixel_io, &vx_cl_filter_args, &vx_cl_filter_values
    static const vx_source *const shared[] = {SHARED, NULL};
    static const vx_source *const separable[] = {SHARED, &vx_cl_filter_separable, NULL};
    static const vx_source *const lines[] = {SHARED, &vx_cl_filter_lines, NULL};
    static const vx_source *const gradient[] = {SHARED, &vx_cl_filter_gradient, NULL};
    static const vx_source *const bilateral[] = {SHARED, &vx_cl_filter_bilateral, NULL};
    static const vx_source *const rank[] = {SHARED, &vx_cl_filter_rank, NULL};
    static const vx_source *const network[] = {SHARED, &vx_cl_filter_network, NULL};
    static const vx_source *const merges[] = {SHARED, &vx_cl_filter_merges, NULL};
    static const struct {
        const char *name;
        const vx_source *const *sources;
    } kernels[] = {[VX_PASS_COPY] = {"filter_copy", shared},
                   [VX_PASS_COLUMNS] = {"filter_columns", separable},
                   [VX_PASS_PLANES] = {"filter_planes", separable},
                   [VX_PASS_DECIMATE] = {"filter_decimate", lines},
                   [VX_PASS_RECURSE] = {"filter_recurse", lines},
                   [VX_PASS_GRADIENT] = {"filter_gradient", gradient},
                   [VX_PASS_BILATERAL] = {"filter_bilateral", bilateral},
                   [VX_PASS_BALL] = {"filter_ball", rank},
                   [VX_PASS_MEDIAN] = {"filter_median", rank},
                   [VX_PASS_SMALL_MEDIAN] = {"filter_small_median", network},
                   [VX_PASS_WIDE_MEDIAN] = {"filter_wide_median", merges}};
    /* Every program can copy, so a copy uses one that the filter needs anyway. */
    const vx_filter *filter = job->state;
    vx_pass_kind owner = kind;
    for (int p = 0; owner == VX_PASS_COPY && p < filter->pass_count; p++)
        owner = filter->passes[p].marches ? owner : filter->passes[p].kind;
    return vx_kernel_get(vx_program_get(job->ctx, kernels[owner].sources, &run->defines, err),
                         kernels[kind].name, err);
}

static bool launch(const vx_job *job, const vx_pass_run *run, const voxcl_box *part,
                   voxcl_error *err) {
    const vx_filter *filter = job->state;
    const bool on_cpu = vx_traits(job->ctx)->cpu_shape;
    const vx_pass_kind kind =
        on_cpu && run->pass->kind == VX_PASS_COLUMNS ? VX_PASS_PLANES : run->pass->kind;
    vx_filter_args args = args_for(run, part);
    if (run->pass->marches)
        return vx_march_launch(job, run, &args, err);
    const void *table = filter->table ? filter->table->handle : NULL;
    const void *guide = run->guide ? run->guide->handle : NULL;
    vx_arg list[5] = {VX_MEMORY(run->source.buffer), VX_MEMORY(run->output.buffer), VX_VALUE(args),
                      VX_VALUE(table)};
    if (kind == VX_PASS_BILATERAL)
        list[4] = (vx_arg)VX_VALUE(guide);
    if (kind == VX_PASS_PLANES && !on_cpu)
        list[4] = (vx_arg){fit_tile(job, &args), NULL};
    vx_range range = on_cpu ? cpu_range(run->pass, &args) : gpu_range(run->pass, &args);
    if (kind == VX_PASS_RECURSE)
        range.items[1] = vx_divide_up(args.phase + args.size[1], args.block);
    if (kind == VX_PASS_SMALL_MEDIAN)
        range.items[2] = vx_divide_up(args.size[2], VX_MEDIAN_RUN);
    if (kind == VX_PASS_WIDE_MEDIAN)
        range.items[2] = vx_divide_up(args.size[2], VX_WIDE_MEDIAN_RUN);
    return (kind == VX_PASS_PLANES ? vx_launch_groups : vx_launch)(
        kernel_for(job, run, kind, err), &range, list, list[4].size ? 5 : 4, err);
}

/* Roughly, in taps for each voxel. */
static int64_t cost_of(const vx_pass *pass) {
    if (!pass->padded)
        return ORDINARY_COST;
    int64_t window = 1;
    for (int a = 0; a < 3; a++)
        window *= 2 * (int64_t)pass->radius[a] + 1;
    const int64_t visits = pass->kind == VX_PASS_MEDIAN ? 24
                           : pass->kind == VX_PASS_BILATERAL || pass->kind == VX_PASS_WIDE_MEDIAN
                               ? 4
                               : pass->kind == VX_PASS_BALL;
    return VX_MAX(window * visits, ORDINARY_COST);
}

int64_t vx_share_of(const vx_piece *piece, int step, int steps) {
    return (vx_volume(piece->output.box.size) + step) / steps;
}

/* Halves `part` until it is one launch. Whole lines stay together where that is possible. */
static bool launch_halves(vx_job *job, const vx_pass_run *run, voxcl_box part, int64_t share,
                          voxcl_error *err) {
    const int64_t room = vx_traits(job->ctx)->launch_voxels * ORDINARY_COST / cost_of(run->pass);
    const int along = is_along_one_axis(run->pass) ? run->pass->axis : 0;
    int axis = -1;
    for (int a = 0; a < 3; a++)
        if (vx_volume(part.size) > room && part.size[a] > 1 && (a != along || axis < 0))
            axis = a;
    for (int a = 0; a < 3; a++)
        if (part.size[a] > (int64_t)LONGEST_LAUNCH * (a == 0 || a == along ? 32 : 1))
            axis = a;
    if (axis < 0)
        return launch(job, run, &part, err) && vx_job_advance(job, share, err);
    voxcl_box rest = part;
    part.size[axis] /= 2;
    rest.start[axis] += part.size[axis];
    rest.size[axis] -= part.size[axis];
    return launch_halves(job, run, part, share / 2, err) &&
           launch_halves(job, run, rest, share - share / 2, err);
}

bool vx_pass_launch(vx_job *job, const vx_pass_run *run, voxcl_error *err) {
    return launch_halves(job, run, run->output.box, run->share, err);
}
