#include "ops/resample/matrix.h"

#include <math.h>

#include "base/sizes.h"
#include "model/grid.h"
#include "model/pixel.h"
#include "ops/resample/resample_args.h"
#include "ops/sampling/limits.h"
#include "ops/sampling/sampling_args.h"

extern const vx_source vx_cl_resample_args, vx_cl_runs, vx_cl_run_nearest, vx_cl_run_linear,
    vx_cl_run_label, vx_cl_run_linear_cpu, vx_cl_run_label_cpu, vx_cl_aligned_cpu,
    vx_cl_resample_cpu, vx_cl_resample_gpu;

enum {
    CPU_BUNDLE = 8,
    SKEWS = 4,
    LEAST_SKEWED_SIZE = 64,
    MOST_STAGED_BYTES = 64 << 10
};

/* In voxels; far more than fixed point is off by. */
#define POSITION_SLACK 1e-3

/* Rows that cross those of the source more often gain nothing from a skew. */
#define STEEPEST_SKEW 0.25

typedef struct launch_shape {
    int run;
    int group[3];
    int skew[2][SKEWS]; /* voxels along y and z by which each eight work items go back */
} launch_shape;

/* What the launches of one piece share. */
typedef struct sampling {
    const vx_sampler *sampler;
    const vx_affine *map;
    vx_kernel *kernel;
    launch_shape shape;
    vx_sampled source;
    vx_buffer *limits;
    int component;
    size_t
        staged_bytes; /* of local memory for a group; 0 if the kernel reads the source directly */
    vx_resample_args args; /* as far as all launches share them */
} sampling;

/* The output voxels of one work group. */
static voxcl_box group_box(const launch_shape *shape) {
    return (voxcl_box){.size = {shape->group[0], shape->group[1], shape->group[2] * shape->run}};
}

static int64_t to_fixed(double value, float *error) {
    const int64_t fixed = llrint(value * (double)VX_ONE_VOXEL);
    *error = (float)(value - (double)fixed / (double)VX_ONE_VOXEL);
    return fixed;
}

/* Rounds at the corner of the box's tile, and goes on from there in whole numbers, so that no
 * position depends on where the box begins. */
static void set_positions(const voxcl_box *box, const sampling *s, vx_resample_args *args) {
    const voxcl_box *source = &s->source.box;
    const vx_affine *map = s->map;
    double corner[3], low[3], high[3];
    vx_box_bounds(box, map, low, high);
    for (int a = 0; a < 3; a++) {
        args->in_tile[a] = (int32_t)(box->start[a] % VX_TILE);
        corner[a] = (double)(box->start[a] - args->in_tile[a]);
    }
    vx_affine_apply(map, corner, corner);
    for (int r = 0; r < 3; r++) {
        /* A box that misses the source may be too far off for fixed point. */
        const bool is_before = high[r] < (double)source->start[r] - 1;
        if (is_before || low[r] > (double)(source->start[r] + source->size[r])) {
            args->position[r] = (is_before ? -2 : source->size[r] + 1) * VX_ONE_VOXEL;
            continue;
        }
        args->position[r] =
            to_fixed(corner[r], &args->step_error[3][r]) - source->start[r] * VX_ONE_VOXEL;
        for (int c = 0; c < 3; c++) {
            args->step[c][r] = to_fixed(map->m[r][c], &args->step_error[c][r]);
            args->position[r] += args->in_tile[c] * args->step[c][r];
        }
    }
}

/* Gives how far the skews go back, along y and z. */
static void set_group(const launch_shape *shape, vx_resample_args *args, int64_t back[2]) {
    voxcl_box eight = group_box(shape);
    eight.size[0] = VX_MIN(eight.size[0], VX_SKEW_ITEMS);
    for (int n = 0; n * VX_SKEW_ITEMS < shape->group[0]; n++) {
        eight.start[0] = (int64_t)n * VX_SKEW_ITEMS;
        for (int a = 0; a < 2; a++) {
            eight.start[a + 1] = -shape->skew[a][n];
            args->skew[a] |= shape->skew[a][n] << 8 * n;
            back[a] = VX_MAX(back[a], shape->skew[a][n]);
        }
        for (int r = 0; r < 3; r++) {
            int64_t low = 0, high = 0;
            for (int c = 0; c < 3; c++) {
                const int64_t first = eight.start[c] * args->step[c][r];
                const int64_t last = first + (eight.size[c] - 1) * args->step[c][r];
                low += VX_MIN(first, last);
                high += VX_MAX(first, last);
            }
            args->group_low[r] = n ? VX_MIN(args->group_low[r], low) : low;
            args->group_high[r] = n ? VX_MAX(args->group_high[r], high) : high;
        }
    }
}

static uint64_t interior_end(int order, int axis, int64_t size) {
    if ((order == 1 || order == VX_LABEL_ORDER) && (size > 1 || axis == 0))
        return (uint64_t)((size - 1) * VX_ONE_VOXEL);
    return (uint64_t)(size * VX_ONE_VOXEL - VX_HALF_VOXEL);
}

static bool launch_box(vx_job *job, const vx_piece *piece, const voxcl_box *box, void *user,
                       voxcl_error *err) {
    const sampling *s = user;
    const vx_view *output = &piece->output;
    vx_resample_args args = s->args;
    args.source_offset = s->source.offset;
    args.output_offset = vx_view_offset(output, box->start, job->output.components) + s->component;
    args.fill = s->sampler->fill;
    for (int a = 0; a < 3; a++) {
        args.interior[a] = interior_end(s->sampler->order, a, s->source.box.size[a]);
        args.source_stride[a] = s->source.stride[a];
        args.output_stride[a] =
            a ? args.output_stride[a - 1] * output->box.size[a - 1] : job->output.components;
        args.source_size[a] = (int32_t)s->source.box.size[a];
        args.size[a] = (int32_t)box->size[a];
    }
    set_positions(box, s, &args);
    int64_t back[2] = {0};
    set_group(&s->shape, &args, back);
    const int64_t *size = box->size;
    const int *group = s->shape.group;
    const vx_range cpu = {
        {1, vx_divide_up(size[1], CPU_BUNDLE), vx_divide_up(size[2], CPU_BUNDLE)}, {1, 1, 1}, {0}};
    const vx_range gpu = {
        {size[0], size[1] + back[0], vx_divide_up(size[2] + back[1], s->shape.run)},
        {group[0], group[1], group[2]},
        {0}};
    const vx_arg list[] = {VX_MEMORY(s->source.buffer),
                           VX_MEMORY(output->buffer),
                           VX_MEMORY(s->limits),
                           VX_VALUE(args),
                           {s->staged_bytes, NULL}};
    return vx_launch(s->kernel, vx_traits(job->ctx)->cpu_shape ? &cpu : &gpu, list,
                     s->staged_bytes ? 5 : 4, err);
}

/* A GPU stages spline coefficients if those that a group reads fit its local memory. They do unless
 * the output is coarser than the input. */
static void plan_staging(const vx_job *job, sampling *s) {
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    if (vx_traits(job->ctx)->cpu_shape || s->sampler->order < 2 || input->grid.size[1] == 1 ||
        input->grid.size[2] == 1)
        return;
    const voxcl_box covered = group_box(&s->shape);
    double low[3], high[3];
    vx_box_bounds(&covered, s->map, low, high);
    vx_resample_args *args = &s->args;
    for (int a = 0; a < 3; a++) {
        /* The cells that it can cross, the other taps, and along x the alignment of a quad. */
        args->staged_size[a] = (int32_t)VX_MIN(ceil(high[a] - low[a] + 2 * POSITION_SLACK), 1000) +
                               s->sampler->order + 1 + (a ? 0 : 3);
    }
    /* Half a row of padding avoids bank conflicts between the two rows of a warp. */
    args->staged_stride = args->staged_size[2] * VX_STAGED_ROW + VX_STAGED_ROW / 2;
    const size_t bytes = (size_t)args->staged_stride * (size_t)args->staged_size[1] *
                         voxcl_type_size(vx_real_type(job->ctx, input->type));
    if (args->staged_size[0] <= VX_STAGED_ROW &&
        bytes <= VX_MIN(vx_traits(job->ctx)->local_bytes, MOST_STAGED_BYTES))
        s->staged_bytes = bytes;
}

/* Lays a GPU's row of work items along a row of the source, so that its loads coalesce. */
static void plan_skew(const vx_job *job, const voxcl_box *output, sampling *s) {
    vx_affine inverse;
    if (vx_traits(job->ctx)->cpu_shape || s->sampler->order != 1 || s->sampler->prefiltered ||
        VX_MIN(output->size[1], output->size[2]) < LEAST_SKEWED_SIZE ||
        !vx_affine_invert(s->map, &inverse))
        return;
    const double slopes[2] = {inverse.m[1][0] / inverse.m[0][0], inverse.m[2][0] / inverse.m[0][0]};
    if (!(fabs(slopes[0]) <= STEEPEST_SKEW && fabs(slopes[1]) <= STEEPEST_SKEW))
        return;
    for (int a = 0; a < 2; a++)
        for (int n = 0; n < SKEWS; n++)
            s->shape.skew[a][n] =
                (int)lround(VX_SKEW_ITEMS * slopes[a] * (slopes[a] > 0 ? SKEWS - 1 - n : -n));
}

static launch_shape shape_for(const vx_job *job, const vx_sampler *sampler) {
    if (vx_traits(job->ctx)->cpu_shape)
        return (launch_shape){8, .group = {1, 1, 1}};
    if (job->output.grid.size[2] == 1)
        return (launch_shape){1, .group = {32, 8, 1}};
    if (sampler->prefiltered)
        return (launch_shape){8, .group = {16, 16, 1}};
    return sampler->order == 1 ? (launch_shape){6, .group = {32, 4, 1}}
                               : (launch_shape){8, .group = {32, 8, 1}};
}

static vx_kernel *kernel_for(const vx_job *job, const vx_piece *piece, const sampling *s,
                             voxcl_error *err) {
#define RUN_SOURCES \
    &vx_cl_resample_args, &vx_cl_runs, &vx_cl_run_nearest, &vx_cl_run_linear, &vx_cl_run_label
    static const vx_source *const for_cpu[] = {
        VX_SAMPLER_SOURCES,   &vx_cl_sample_simd, RUN_SOURCES,         &vx_cl_run_linear_cpu,
        &vx_cl_run_label_cpu, &vx_cl_aligned_cpu, &vx_cl_resample_cpu, NULL};
    static const vx_source *const for_gpu[] = {VX_SAMPLER_SOURCES, RUN_SOURCES, &vx_cl_resample_gpu,
                                               NULL};
    const vx_sampler *sampler = s->sampler;
    vx_defines defines = {0};
    vx_sampler_define(job, sampler, piece, &defines);
    vx_define(&defines, "RUN=%d", s->shape.run);
    vx_define(&defines, "STAGED=%d", s->staged_bytes > 0);
    vx_define(&defines, "BUNDLE=%d", CPU_BUNDLE);
    /* Linear runs wait for memory, and gain more from occupancy than they lose by spills. */
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    if (sampler->order == 1 && !sampler->prefiltered && input->components == 1 &&
        vx_type_fits_float(input->type))
        vx_limit_registers(job->ctx, &defines, 32);
    return vx_kernel_get(
        vx_program_get(job->ctx, vx_traits(job->ctx)->cpu_shape ? for_cpu : for_gpu, &defines, err),
        "resample", err);
}

static bool sample_all(vx_job *job, const vx_piece *piece, sampling *s, voxcl_error *err) {
    s->limits =
        vx_limits_table(job, s->sampler, &s->source, piece->output.box.frame, s->component, err);
    const double started = vx_stage_begin(job->ctx);
    const bool launched = err->code == VOXCL_OK && vx_each_launch(job, piece, launch_box, s, err);
    vx_buffer_release(s->limits);
    vx_stage_end(job->ctx, "resample", started);
    return launched;
}

bool vx_matrix_piece(vx_job *job, const vx_sampler *sampler, const vx_affine *map,
                     const vx_piece *piece, voxcl_error *err) {
    sampling s = {sampler, map, .shape = shape_for(job, sampler)};
    plan_skew(job, &piece->output.box, &s);
    plan_staging(job, &s);
    if (!s.staged_bytes && s.shape.group[1] == 16) {
        /* Half the group may fit, though it stages more for each voxel. */
        s.shape.group[1] = 8;
        plan_staging(job, &s);
    }
    s.kernel = kernel_for(job, piece, &s, err);
    if (!s.kernel)
        return false;
    double low[3], high[3];
    vx_box_bounds(&piece->output.box, map, low, high);
    job->passes = vx_sampler_passes(job, sampler);
    for (; s.component < job->passes; s.component++)
        if (!vx_sampler_source(job, sampler, piece, low, high, s.component, &s.source, err) ||
            !sample_all(job, piece, &s, err))
            return false;
    return true;
}
