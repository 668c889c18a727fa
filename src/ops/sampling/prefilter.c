#include "ops/sampling/prefilter.h"

#include "base/sizes.h"
#include "ops/sampling/sampling_args.h"

extern const vx_source vx_cl_poles, vx_cl_prefilter, vx_cl_smooth;

enum {
    ROW_RUN = 576,
    GROUP_ROWS = 4,
    GROUP_COLUMNS = 128,
    SMOOTHED_RUN = 4, /* values for each work item of a GPU */
    SPARE_VALUES = 8  /* for a vector that begins in the last row's margin */
};

/* The prefiltering of one box. */
typedef struct filtering {
    const vx_job *job;
    const vx_sampler *sampler;
    const voxcl_image_desc *input;
    voxcl_type real;
    bool smoothed; /* or for another reason with taps for each axis */
    bool on_cpu;
    int spline_radius;
    int column_run;         /* values for each work item */
    int radius[3];          /* with the Gaussian's */
    voxcl_box source;       /* what is read */
    voxcl_box coefficients; /* what is made; reaches outside the image */
    int64_t pitch;          /* of a row in scratch */
    int64_t rows;           /* the most that a pass writes */
    const vx_piece *piece;
    vx_program *program;
} filtering;

/* Taps to each side, an even number: the first one left out weighs under 1e-7, or 1e-11. */
static int spline_radius(int order, voxcl_type real) {
    static const int radii[][2] = {[2] = {10, 16}, {12, 20}, {18, 28}, {20, 34}};
    return radii[order][real != VOXCL_FLOAT32];
}

static bool is_spline_along(const vx_sampler *sampler, int axis) {
    return sampler->order > 1 && !((sampler->nearest_axes | sampler->linear_axes) >> axis & 1);
}

static filtering plan(const vx_job *job, const vx_sampler *sampler, const voxcl_box *box) {
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    const int64_t *length = input->grid.size, margin = VX_SPLINE_MARGIN(sampler->order);
    filtering f = {.job = job,
                   .sampler = sampler,
                   .input = input,
                   .real = vx_real_type(job->ctx, input->type),
                   .smoothed =
                       vx_is_smoothed(sampler) || sampler->nearest_axes || sampler->linear_axes,
                   .on_cpu = vx_traits(job->ctx)->cpu_shape,
                   .source = *box,
                   .coefficients = *box,
                   .rows = 1};
    f.column_run = f.on_cpu ? 32 : 24;
    f.spline_radius = spline_radius(sampler->order, f.real);
    for (int a = 0; a < 3; a++) {
        if (a > 0 && length[a] == 1)
            continue;
        f.radius[a] = (is_spline_along(sampler, a) ? f.spline_radius : 0) +
                      vx_gaussian_reach(sampler->sigma[a]);
        f.coefficients.start[a] -= margin;
        f.coefficients.size[a] += 2 * margin;
        const int64_t low = f.coefficients.start[a] - f.radius[a];
        const int64_t high = f.coefficients.start[a] + f.coefficients.size[a] - 1 + f.radius[a];
        /* An index beyond one end is mirrored to one inside, which may be further from it. */
        f.source.start[a] = VX_MAX(VX_MIN(low, 2 * (length[a] - 1) - high), 0);
        f.source.size[a] = VX_MIN(VX_MAX(high, -low), length[a] - 1) - f.source.start[a] + 1;
        if (a > 0)
            f.rows *= VX_MAX(f.source.size[a], f.coefficients.size[a]);
    }
    /* An odd number of units, so that neighbouring rows fall into different cache banks. */
    const int64_t unit = f.on_cpu ? 16 : 8;
    f.pitch = (vx_divide_up(f.coefficients.size[0], unit) | 1) * unit;
    return f;
}

/* Antialiasing keeps each axis's taps at the end of the first scratch buffer. */
static int64_t taps_offset(const filtering *f, int axis) {
    int64_t offset = f->pitch * f->rows + SPARE_VALUES;
    for (int a = 0; f->smoothed && a < axis; a++)
        offset += f->radius[a] + 1;
    return offset;
}

/* Of the copy that antialiasing begins with. */
static int64_t widened_pitch(const filtering *f) {
    return f->pitch + (f->smoothed ? 2 * f->radius[0] : 0);
}

void vx_prefilter_needs(const vx_job *job, const vx_sampler *sampler, const voxcl_box *box,
                        vx_needs *needs) {
    const filtering f = plan(job, sampler, box);
    needs->inputs[0] = f.source;
    needs->scratch_bytes[0] = (uint64_t)taps_offset(&f, 3) * voxcl_type_size(f.real);
    needs->scratch_bytes[1] =
        (uint64_t)(widened_pitch(&f) * f.rows + SPARE_VALUES) * voxcl_type_size(f.real);
}

static vx_program *program_for(const filtering *f, voxcl_error *err) {
    static const vx_source *const sources[][5] = {
        {&vx_cl_pixel_io, &vx_cl_sampling_args, &vx_cl_poles, &vx_cl_prefilter, NULL},
        {&vx_cl_pixel_io, &vx_cl_sampling_args, &vx_cl_poles, &vx_cl_smooth, NULL}};
    vx_defines defines = {0};
    vx_define_pixels(&defines, f->job, f->piece, VOXCL_ROUND_NEAREST);
    vx_define(&defines, "ORDER=%d", f->sampler->order);
    vx_define(&defines, "EDGE=%d", f->sampler->holds_edge);
    if (f->sampler->reads_float16)
        vx_define(&defines, "IN_FLOAT16=1");
    vx_define(&defines, "RADIUS=%d", f->spline_radius);
    vx_define(&defines, "ROW_RUN=%d", ROW_RUN);
    vx_define(&defines, "GROUP_COLUMNS=%d", GROUP_COLUMNS);
    vx_define(&defines, "COLUMN_RUN=%d", f->column_run);
    return vx_program_get(f->job->ctx, sources[f->smoothed], &defines, err);
}

static vx_prefilter_args args_along(const filtering *f, int axis) {
    return (vx_prefilter_args){.first = (int32_t)f->coefficients.start[axis],
                               .held_first = (int32_t)f->source.start[axis],
                               .held_last =
                                   (int32_t)(f->source.start[axis] + f->source.size[axis] - 1),
                               .length = (int32_t)f->input->grid.size[axis],
                               .radius = f->radius[axis],
                               .taps_offset = taps_offset(f, axis)};
}

static bool make_taps(const filtering *f, int axis, voxcl_error *err) {
    const int64_t offset = taps_offset(f, axis);
    const float sigma = (float)f->sampler->sigma[axis];
    const int32_t reach = vx_gaussian_reach(f->sampler->sigma[axis]),
                  is_spline = is_spline_along(f->sampler, axis);
    const vx_arg list[] = {VX_MEMORY(f->piece->scratch[0]), VX_VALUE(offset), VX_VALUE(sigma),
                           VX_VALUE(reach), VX_VALUE(is_spline)};
    return vx_launch(vx_kernel_get(f->program, "smooth_taps", err),
                     &(vx_range){{f->radius[axis] + 1, 1, 1}, {1, 1, 1}, {0}}, list, VX_COUNT(list),
                     err);
}

/* `range` is a GPU's; a CPU's work item does a whole row. */
static bool launch_pass(const filtering *f, const char *kernel, vx_range range, vx_buffer *from,
                        vx_buffer *to, const vx_prefilter_args *args, bool with_taps,
                        voxcl_error *err) {
    if (f->on_cpu)
        range = (vx_range){{1, range.items[1], range.items[2]}, {1, 1, 1}, {0}};
    const vx_arg list[] = {VX_MEMORY(from), VX_MEMORY(to), VX_VALUE(*args),
                           VX_MEMORY(f->piece->scratch[0])};
    return vx_launch(vx_kernel_get(f->program, kernel, err), &range, list, with_taps ? 4 : 3, err);
}

static void set_row_pitch(vx_prefilter_args *args, int64_t pitch) {
    args->size[0] = (int32_t)pitch;
    args->output_stride[1] = pitch;
    args->output_stride[2] = pitch * args->size[1];
}

/* Whether the pass along x does y too. */
static bool takes_slices(const filtering *f) {
    return !f->on_cpu && !f->smoothed;
}

static bool filter_slices(const filtering *f, vx_prefilter_args *rows, voxcl_error *err) {
    const vx_prefilter_args columns = args_along(f, 1);
    rows->size[1] = (int32_t)f->coefficients.size[1];
    set_row_pitch(rows, f->pitch);
    const int64_t groups = vx_divide_up(f->pitch, GROUP_COLUMNS - 2 * f->spline_radius);
    const vx_range range = {
        {groups * GROUP_COLUMNS, vx_divide_up(rows->size[1], f->column_run), rows->size[2]},
        {GROUP_COLUMNS, 1, 1},
        {0}};
    const vx_arg list[] = {VX_MEMORY(f->piece->inputs[0].buffer), VX_MEMORY(f->piece->scratch[0]),
                           VX_VALUE(*rows), VX_VALUE(columns)};
    return vx_launch(vx_kernel_get(f->program, "prefilter_slices", err), &range, list,
                     VX_COUNT(list), err);
}

/* From the input to the first scratch buffer. */
static bool filter_rows(const filtering *f, int component, voxcl_error *err) {
    const vx_view *view = &f->piece->inputs[0];
    vx_buffer *const *scratch = f->piece->scratch;
    const int64_t *size = f->source.size, pitch = widened_pitch(f);
    vx_prefilter_args args = args_along(f, 0);
    args.source_offset = vx_view_offset(view, f->source.start, f->input->components) + component;
    args.source_stride[1] = view->box.size[0] * f->input->components;
    args.source_stride[2] = args.source_stride[1] * view->box.size[1];
    args.size[1] = (int32_t)size[1];
    args.size[2] = (int32_t)size[2];
    if (takes_slices(f))
        return filter_slices(f, &args, err);
    set_row_pitch(&args, pitch);
    vx_range range = {{pitch, size[1], size[2]}, {32, GROUP_ROWS, 1}, {0}};
    if (!f->smoothed)
        return launch_pass(f, "prefilter_rows", range, view->buffer, scratch[0], &args, false, err);
    args.first -= args.radius;
    range.items[0] = vx_divide_up(pitch, SMOOTHED_RUN);
    if (!make_taps(f, 0, err) ||
        !launch_pass(f, "widen_rows", range, view->buffer, scratch[1], &args, false, err))
        return false;
    args.source_stride[1] = args.output_stride[1];
    args.source_stride[2] = args.output_stride[2];
    set_row_pitch(&args, f->pitch);
    return launch_pass(f, "smooth_rows", range, scratch[1], scratch[0], &args, true, err);
}

/* `size` is what `from` holds, and becomes what `to` holds. */
static bool filter_columns(const filtering *f, int axis, int64_t size[3], vx_buffer *from,
                           vx_buffer *to, voxcl_error *err) {
    const int across = 3 - axis;
    const int64_t from_stride[3] = {1, f->pitch, f->pitch * size[1]};
    size[axis] = f->coefficients.size[axis];
    const int64_t to_stride[3] = {1, f->pitch, f->pitch * size[1]};
    vx_prefilter_args args = args_along(f, axis);
    const int order[3] = {axis, 0, across};
    for (int a = 0; a < 3; a++) {
        args.source_stride[a] = from_stride[order[a]];
        args.output_stride[a] = to_stride[order[a]];
        args.size[a] = (int32_t)size[order[a]];
    }
    if (f->smoothed) {
        const vx_range range = {
            {vx_divide_up(f->pitch, SMOOTHED_RUN), size[axis], size[across]}, {32, 8, 1}, {0}};
        return make_taps(f, axis, err) &&
               launch_pass(f, "smooth_columns", range, from, to, &args, true, err);
    }
    const vx_range range = {
        {f->pitch, vx_divide_up(size[axis], f->column_run), size[across]}, {128, 1, 1}, {0}};
    return launch_pass(f, "prefilter_columns", range, from, to, &args, false, err);
}

bool vx_prefilter(const vx_job *job, const vx_sampler *sampler, const vx_piece *piece,
                  const voxcl_box *box, int component, vx_sampled *result, voxcl_error *err) {
    filtering f = plan(job, sampler, box);
    f.piece = piece;
    f.program = program_for(&f, err);
    const double started = vx_stage_begin(job->ctx);
    if (!filter_rows(&f, component, err))
        return false;
    int64_t size[3] = {f.pitch, f.source.size[1], f.source.size[2]};
    int current = 0;
    *result = (vx_sampled){.stride = {1}, .box = *box};
    for (int axis = 1; axis < 3; axis++) {
        if (f.coefficients.size[axis] == 1)
            continue;
        if (axis == 1 && takes_slices(&f))
            size[1] = f.coefficients.size[1];
        else if (filter_columns(&f, axis, size, piece->scratch[current], piece->scratch[!current],
                                err))
            current = !current;
        else
            return false;
        result->stride[axis] = axis == 1 ? f.pitch : f.pitch * size[1];
    }
    result->buffer = piece->scratch[current];
    result->offset = VX_SPLINE_MARGIN(sampler->order) * (1 + result->stride[1] + result->stride[2]);
    vx_stage_end(job->ctx, "prefilter", started);
    return true;
}
