/* The B-spline coefficients that resampling works from, as an image. */
#include "ops/filter/filter.h"
#include "ops/sampling/prefilter.h"
#include "voxcl/smooth.h"

static vx_sampler sampler_of(const vx_job *job) {
    const int32_t order = ((const voxcl_coefficients_params *)job->params)->order;
    return (vx_sampler){.order = order < 0 ? 3 : order, .prefiltered = true};
}

static bool check(const void *given, voxcl_error *err) {
    const voxcl_type type = ((const voxcl_coefficients_params *)given)->type;
    return type == VOXCL_FLOAT32 || type == VOXCL_FLOAT64 ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "coefficients go beyond the image's range: ask for type float32 or float64");
}

static bool plan(vx_job *job, voxcl_error *err) {
    vx_warn_if_imprecise(job->ctx, job->output.type);
    return vx_filter_begin(job, ((const voxcl_coefficients_params *)job->params)->type, err) &&
           vx_filter_end(job);
}

static void needs(const vx_job *job, const voxcl_box *output, vx_needs *needed) {
    const vx_sampler sampler = sampler_of(job);
    vx_prefilter_needs(job, &sampler, output, needed);
}

static bool run(vx_job *job, const vx_piece *piece, voxcl_error *err) {
    const vx_sampler sampler = sampler_of(job);
    const voxcl_box *box = &piece->output.box;
    const int components = job->output.components;
    vx_pass_run copy = {.pass = ((const vx_filter *)job->state)->passes,
                        .defines = vx_filter_defines(job, piece)};
    for (int c = 0; c < components; c++) {
        vx_sampled made;
        if (!vx_prefilter(job, &sampler, piece, box, c, &made, err))
            return false;
        copy.source = (vx_filter_side){
            made.buffer, made.offset, {1, made.stride[1], made.stride[2]}, made.box, false};
        copy.share = vx_share_of(piece, c, components);
        copy.output = vx_filter_view(&piece->output, components, c);
        if (!vx_launch_pass(job, &copy, err))
            return false;
    }
    return true;
}

static const voxcl_param_info params[] = {
    {VX_PARAM(coefficients, order, WHOLE), .minimum = 2, .maximum = 5,
     .help = "the B-spline's order; 3 is cubic"},
    {VX_TYPE_PARAM(coefficients)},
};

const vx_operation vx_coefficients_operation = {
    .info = {"coefficients", "Find the B-spline coefficients",
             "The B-spline with these coefficients passes through the image's values.\n"
             "Borders mirror, as in ITK.",
             sizeof(voxcl_coefficients_params), VOXCL_GROUP_FILTERS, VX_IMAGE_TO_IMAGE("IN", BOX)},
    .params = params,
    .param_count = VX_COUNT(params),
    .defaults = &(const voxcl_coefficients_params){.order = 3, .type = VOXCL_FLOAT32},
    .state_size = sizeof(vx_filter),
    .check = check,
    .plan = plan,
    .needs = needs,
    .run = run,
};

VX_PUBLIC_FUNCTION(coefficients, coefficients)
