/* Resampling: its parameters, and the plan of the output grid and the map to the input. */
#include "ops/resample/resample.h"

#include <math.h>
#include <stddef.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "engine/pixel_io.h"
#include "model/grid.h"
#include "model/pixel.h"
#include "model/transform.h"
#include "ops/warp/warp.h"

/* The most input voxels that a tile of the output may span, for fixed point to hold them. */
#define LONGEST_REACH 5e8

static bool plan_grid(vx_job *job, voxcl_error *err) {
    const voxcl_resample_params *params = job->params;
    if (params->like)
        job->output.grid = *params->like;
    else if (params->transform && params->transform->hints.present)
        job->output.grid = params->transform->hints.grid;
    return vx_grid_resize(&job->output.grid, params->spacing, params->size, err);
}

static bool is_warp(const vx_job *job) {
    return ((const vx_resampling *)job->state)->chains.chains->count > 0;
}

static vx_affine *map_of(const vx_resampling *state, int64_t frame) {
    return &state->chains.chains[state->chains.count > 1 ? frame : 0].rows[0].exact;
}

static bool settle_map(vx_affine *map, const voxcl_grid *output, voxcl_error *err) {
    for (int r = 0; r < 3; r++) {
        double reach = 0;
        for (int c = 0; c < 3; c++) {
            if (output->size[c] == 1)
                map->m[r][c] = 0;
            reach += fabs(map->m[r][c]) * (double)(VX_MIN(output->size[c], VX_TILE) + 32);
        }
        if (!(reach <= LONGEST_REACH) || !isfinite(map->m[r][3]))
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "the output's voxels are absurdly far apart in the input: check the "
                           "spacing and the transform's scale");
    }
    return true;
}

static bool row_meets_input(const vx_affine *map, const int64_t *output, const int64_t *input,
                            int64_t row) {
    const int64_t j = row % output[1], k = row / output[1];
    double start[3], first = 0, last = (double)output[0] - 1;
    vx_affine_apply(map, (const double[]){0, (double)j, (double)k}, start);
    for (int r = 0; r < 3; r++) {
        const double step = map->m[r][0], below = -0.50001 - start[r],
                     above = below + (double)input[r];
        if (step == 0 && (below > 0 || above <= 0))
            return false;
        if (step != 0) {
            first = fmax(first, (step > 0 ? below : above) / step);
            last = fmin(last, (step > 0 ? above : below) / step);
        }
    }
    return ceil(first) <= last;
}

static bool meets_input(const vx_job *job, const vx_affine *map) {
    const int64_t *output = job->output.grid.size,
                  *input = voxcl_image_describe(job->inputs[0])->grid.size;
    const int64_t rows = output[1] * output[2], middle = output[2] / 2 * output[1] + output[1] / 2;
    for (int64_t row = 0; row < rows; row++)
        if (row_meets_input(map, output, input, (middle + row) % rows))
            return true;
    return false;
}

static bool plan_matrices(vx_job *job, voxcl_error *err) {
    vx_resampling *state = job->state;
    bool on_centres = true;
    for (int64_t frame = 0; frame < state->chains.count; frame++) {
        vx_affine *map = map_of(state, frame);
        if (!settle_map(map, &job->output.grid, err))
            return false;
        on_centres = on_centres && vx_hits_centres(map, &job->output.grid, 1e-7);
        state->hit = state->hit || meets_input(job, map);
    }
    return vx_sampler_plan(job, map_of(state, 0), on_centres, &state->sampler, err);
}

static bool plan_fill(const vx_job *job, uint64_t *bits, voxcl_error *err) {
    const voxcl_resample_params *params = job->params;
    const char *type = voxcl_type_name(job->output.type);
    if (isnan(params->fill) && !vx_type(job->output.type)->is_float)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "fill is NaN, which %s cannot hold: ask for type float32", type);
    if (vx_cast(bits, job->output.type, &params->fill, VOXCL_FLOAT64, 1, params->rounding))
        vx_warn(vx_listener(job->ctx), "fill %g does not fit %s and is clamped", params->fill,
                type);
    return true;
}

static bool plan(vx_job *job, voxcl_error *err) {
    const voxcl_resample_params *params = job->params;
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    vx_resampling *state = job->state;
    if (!vx_check_mixable(input->colour, "resampled", err))
        return false;
    if (params->type != VOXCL_TYPE_SAME)
        job->output.type = params->type;
    return plan_grid(job, err) && vx_job_check_output(job, err) &&
           vx_chains_build(job, params->transform, &input->grid, &state->chains, err) &&
           plan_fill(job, &state->fill, err) &&
           (is_warp(job) ? vx_warp_plan(job, err) : plan_matrices(job, err));
}

static void needs(const vx_job *job, const voxcl_box *output, vx_needs *needed) {
    if (is_warp(job)) {
        vx_warp_needs(job, output, needed);
        return;
    }
    vx_resampling state = *(const vx_resampling *)job->state;
    state.map = *map_of(&state, output->frame);
    vx_job of_frame = *job;
    of_frame.state = &state;
    vx_resample_needs(&of_frame, output, needed);
}

static bool run(vx_job *job, const vx_piece *piece, voxcl_error *err) {
    if (is_warp(job))
        return vx_warp_piece(job, piece, err);
    vx_resampling *state = job->state;
    state->map = *map_of(state, piece->output.box.frame);
    return vx_resample_piece(job, piece, err);
}

static bool finish(vx_job *job, voxcl_error *err) {
    bool hit = ((const vx_resampling *)job->state)->hit;
    if (is_warp(job) && !vx_warp_finish(job, &hit, err))
        return false;
    if (!hit && !(is_warp(job) && job->in_parts))
        vx_warn(
            vx_listener(job->ctx),
            "the output lies entirely outside the input, so it holds only the fill value. Check "
            "that the grids overlap, and that the transform maps output points to input points");
    return true;
}

static void release(void *state) {
    vx_chains_release(&((vx_resampling *)state)->chains);
}

#define FIELD(field) .name = #field, .offset = offsetof(voxcl_resample_params, field)

static const char *const interp_names[] = {"auto", "nearest", "linear", "cubic", "label", NULL};

static const voxcl_param_info params[] = {
    {FIELD(like), .kind = VOXCL_PARAM_GRID, .help = "take the output grid from this image"},
    {FIELD(spacing), .kind = VOXCL_PARAM_NUMBERS, .unit = "mm", .minimum = 1e-9, .maximum = 1e9,
     .help = "the output's voxel spacing"},
    {FIELD(size), .kind = VOXCL_PARAM_COUNTS, .unit = "voxels", .minimum = 1,
     .maximum = VX_LONGEST_AXIS, .help = "the output's size"},
    {FIELD(transform), .kind = VOXCL_PARAM_TRANSFORM,
     .help = "maps output points to input points; of several, the first acts first"},
    {FIELD(interp), .kind = VOXCL_PARAM_CHOICE, .choices = interp_names,
     .help = "the interpolation; auto is label for files marked as label maps, else linear"},
    {FIELD(order), .kind = VOXCL_PARAM_WHOLE, .minimum = 0, .maximum = 5,
     .help = "the B-spline's order, in place of interp: 0 is nearest and 3 is cubic"},
    {FIELD(antialias), .kind = VOXCL_PARAM_SWITCH,
     .help = "smooth the input along the axes where the output is coarser"},
    {FIELD(fill), .kind = VOXCL_PARAM_NUMBER, .minimum = -INFINITY, .maximum = INFINITY,
     .help = "the value outside the input"},
    {FIELD(type), .kind = VOXCL_PARAM_CHOICE, .choices = vx_type_names,
     .help = "the output's pixel type"},
    {FIELD(rounding), .kind = VOXCL_PARAM_CHOICE, .choices = vx_rounding_names,
     .help = "how values become integers; truncate is ITK's rule"},
};

const vx_operation vx_resample_operation = {
    .info =
        {"resample", "Resample onto another grid, through a transform",
         "The output grid is that of `like`, else the one that an elastix transform names, else "
         "the\n"
         "input's. `spacing` and `size` change it about its centre; with only one of them, the\n"
         "other follows so that the extent stays.",
         sizeof(voxcl_resample_params)},
    .params = params,
    .param_count = VX_COUNT(params),
    .defaults = &(const voxcl_resample_params){.order = -1},
    .state_size = sizeof(vx_resampling),
    .check = vx_sampler_check,
    .plan = plan,
    .needs = needs,
    .run = run,
    .finish = finish,
    .release = release,
};

voxcl_image *voxcl_resample(voxcl_context *ctx, voxcl_image *input,
                            const voxcl_resample_params *given, voxcl_error *err) {
    return voxcl_operation_run(ctx, &vx_resample_operation.info, input, given, err);
}
