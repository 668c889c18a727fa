#include "ops/resample/prefilter.h"

#include "base/sizes.h"
#include "engine/pixel_io.h"
#include "ops/resample/resample_args.h"

extern const vx_source vx_cl_resample_args, vx_cl_prefilter;

enum {
    ROW_RUN = 576,
    ROW_LOADS = 6,
    GROUP_ROWS = 4,
    COLUMN_RUN = 32
};

/* Taps to each side: the first one left out weighs 4e-8, or 1e-12 in float64. */
static int radius(const vx_job *job) {
    return vx_real_type(job->ctx, voxcl_image_describe(job->inputs[0])->type) == VOXCL_FLOAT32 ? 12
                                                                                               : 20;
}

typedef struct spans {
    voxcl_box source;       /* what is read */
    voxcl_box coefficients; /* what is made; reaches outside the image */
    int64_t pitch;          /* of a row in scratch */
} spans;

static spans spans_of(const vx_job *job, const voxcl_box *box) {
    const int64_t *length = voxcl_image_describe(job->inputs[0])->grid.size;
    spans s = {*box, *box, 0};
    for (int a = 0; a < 3; a++) {
        if (a > 0 && length[a] == 1)
            continue;
        s.coefficients.start[a] -= VX_SPLINE_MARGIN;
        s.coefficients.size[a] += 2 * (int64_t)VX_SPLINE_MARGIN;
        const int64_t low = s.coefficients.start[a] - radius(job);
        const int64_t high = s.coefficients.start[a] + s.coefficients.size[a] - 1 + radius(job);
        /* An index beyond one end is mirrored to one inside, which may be further from it. */
        s.source.start[a] = VX_MAX(VX_MIN(low, 2 * (length[a] - 1) - high), 0);
        s.source.size[a] = VX_MIN(VX_MAX(high, -low), length[a] - 1) - s.source.start[a] + 1;
    }
    /* An odd number of units, so that neighbouring rows fall into different cache banks. */
    const int64_t unit = vx_traits(job->ctx)->cpu_shape ? 16 : 8;
    s.pitch = (vx_divide_up(s.coefficients.size[0], unit) | 1) * unit;
    return s;
}

void vx_prefilter_needs(const vx_job *job, const voxcl_box *box, vx_needs *needs) {
    const spans s = spans_of(job, box);
    const voxcl_type real = vx_real_type(job->ctx, voxcl_image_describe(job->inputs[0])->type);
    needs->inputs[0] = s.source;
    uint64_t bytes = (uint64_t)s.pitch * voxcl_type_size(real);
    for (int a = 1; a < 3; a++)
        bytes *= (uint64_t)VX_MAX(s.source.size[a], s.coefficients.size[a]);
    needs->scratch_bytes[0] = needs->scratch_bytes[1] = bytes;
}

static vx_prefilter_args args_along(const vx_job *job, const spans *s, int axis) {
    return (vx_prefilter_args){
        .first = (int32_t)s->coefficients.start[axis],
        .held_first = (int32_t)s->source.start[axis],
        .held_last = (int32_t)(s->source.start[axis] + s->source.size[axis] - 1),
        .length = (int32_t)voxcl_image_describe(job->inputs[0])->grid.size[axis]};
}

static bool filter_rows(const vx_job *job, vx_program *program, const vx_piece *piece,
                        const spans *s, int component, voxcl_error *err) {
    const vx_view *view = &piece->inputs[0];
    const int components = voxcl_image_describe(job->inputs[0])->components;
    const int64_t *size = s->source.size;
    vx_prefilter_args args = args_along(job, s, 0);
    args.source_offset = vx_view_offset(view, s->source.start, components) + component;
    args.source_stride[1] = view->box.size[0] * components;
    args.source_stride[2] = args.source_stride[1] * view->box.size[1];
    args.output_stride[1] = s->pitch;
    args.output_stride[2] = s->pitch * size[1];
    args.size[0] = (int32_t)s->pitch, args.size[1] = (int32_t)size[1],
    args.size[2] = (int32_t)size[2];
    const vx_range cpu = {{1, size[1], size[2]}, {1, 1, 1}, {0}};
    const vx_range gpu = {
        {vx_divide_up(s->pitch, ROW_RUN) * 32, size[1], size[2]}, {32, GROUP_ROWS, 1}, {0}};
    const vx_arg list[] = {VX_MEMORY(view->buffer), VX_MEMORY(piece->scratch[0]), VX_VALUE(args)};
    return vx_launch(vx_kernel_get(program, "prefilter_rows", err),
                     vx_traits(job->ctx)->cpu_shape ? &cpu : &gpu, list, VX_COUNT(list), err);
}

/* `size` is what `from` holds, and becomes what `to` holds. */
static bool filter_columns(const vx_job *job, vx_program *program, const spans *s, int axis,
                           int64_t size[3], vx_buffer *from, vx_buffer *to, voxcl_error *err) {
    const int across = 3 - axis;
    const int64_t from_stride[3] = {1, s->pitch, s->pitch * size[1]};
    size[axis] = s->coefficients.size[axis];
    const int64_t to_stride[3] = {1, s->pitch, s->pitch * size[1]};
    vx_prefilter_args args = args_along(job, s, axis);
    const int order[3] = {axis, 0, across};
    for (int a = 0; a < 3; a++) {
        args.source_stride[a] = from_stride[order[a]];
        args.output_stride[a] = to_stride[order[a]];
        args.size[a] = (int32_t)size[order[a]];
    }
    const int64_t runs = vx_divide_up(size[axis], COLUMN_RUN);
    const vx_range cpu = {{1, runs, size[across]}, {1, 1, 1}, {0}};
    const vx_range gpu = {{s->pitch, runs, size[across]}, {128, 1, 1}, {0}};
    const vx_arg list[] = {VX_MEMORY(from), VX_MEMORY(to), VX_VALUE(args)};
    return vx_launch(vx_kernel_get(program, "prefilter_columns", err),
                     vx_traits(job->ctx)->cpu_shape ? &cpu : &gpu, list, VX_COUNT(list), err);
}

bool vx_prefilter(const vx_job *job, const vx_piece *piece, const voxcl_box *box, int component,
                  vx_coefficients *result, voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_pixel_io, &vx_cl_resample_args,
                                               &vx_cl_prefilter, NULL};
    vx_defines defines = {0};
    vx_define_pixels(&defines, job, piece, VOXCL_ROUND_NEAREST);
    vx_define(&defines, "RADIUS=%d", radius(job));
    vx_define(&defines, "ROW_RUN=%d", ROW_RUN);
    vx_define(&defines, "ROW_LOADS=%d", ROW_LOADS);
    vx_define(&defines, "GROUP_ROWS=%d", GROUP_ROWS);
    vx_define(&defines, "COLUMN_RUN=%d", COLUMN_RUN);
    vx_program *program = vx_program_get(job->ctx, sources, &defines, err);
    const spans s = spans_of(job, box);
    const double started = vx_stage_begin(job->ctx);
    if (!filter_rows(job, program, piece, &s, component, err))
        return false;
    int64_t size[3] = {s.pitch, s.source.size[1], s.source.size[2]};
    int current = 0;
    *result = (vx_coefficients){.stride = {1}};
    for (int axis = 1; axis < 3; axis++) {
        if (s.coefficients.size[axis] == 1)
            continue;
        if (!filter_columns(job, program, &s, axis, size, piece->scratch[current],
                            piece->scratch[!current], err))
            return false;
        current = !current;
        result->stride[axis] = axis == 1 ? s.pitch : s.pitch * size[1];
    }
    result->buffer = piece->scratch[current];
    result->offset = VX_SPLINE_MARGIN * (1 + result->stride[1] + result->stride[2]);
    vx_stage_end(job->ctx, "prefilter", started);
    return true;
}
