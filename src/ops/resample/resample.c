/* Resampling: its parameters, and the plan of the output grid and the map to the input. */
#include "ops/resample/resample.h"

#include <math.h>
#include <stddef.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "model/grid.h"
#include "model/pixel.h"
#include "model/transform.h"

/* The most input voxels that a tile of the output may span, for fixed point to hold them. */
#define LONGEST_REACH 5e8

static bool plan_grid(vx_job *job, voxcl_error *err) {
    const voxcl_resample_params *params = job->params;
    if (params->like)
        job->output.grid = *params->like;
    return vx_grid_resize(&job->output.grid, params->spacing, params->size, err);
}

static bool plan_map(const vx_job *job, vx_affine *map, voxcl_error *err) {
    const voxcl_transform *transform = ((const voxcl_resample_params *)job->params)->transform;
    const voxcl_grid *input = &voxcl_image_describe(job->inputs[0])->grid,
                     *output = &job->output.grid;
    if (transform && transform->planar && (input->size[2] > 1 || output->size[2] > 1))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the transform is 2D, but the image is 3D");
    vx_affine to_input = vx_grid_affine(input);
    vx_affine_invert(&to_input, &to_input);
    *map = vx_grid_affine(output);
    vx_affine matrix = vx_affine_identity();
    if (transform && !voxcl_transform_matrix(transform, (double *)matrix.m))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "the transform is not one matrix");
    *map = vx_affine_compose(&matrix, map);
    *map = vx_affine_compose(&to_input, map);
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

/* Where every sample falls on a voxel centre, each interpolation gives that voxel's value. */
static bool hits_centres(const vx_affine *map, const voxcl_grid *output) {
    for (int r = 0; r < 3; r++) {
        double worst = fabs(map->m[r][3] - rint(map->m[r][3]));
        for (int c = 0; c < 3; c++)
            worst += fabs(map->m[r][c] - rint(map->m[r][c])) * (double)output->size[c];
        if (worst > 1e-7)
            return false;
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

static void warn_if_missed(const vx_job *job, const vx_affine *map) {
    const int64_t *output = job->output.grid.size,
                  *input = voxcl_image_describe(job->inputs[0])->grid.size;
    const int64_t rows = output[1] * output[2], middle = output[2] / 2 * output[1] + output[1] / 2;
    for (int64_t row = 0; row < rows; row++)
        if (row_meets_input(map, output, input, (middle + row) % rows))
            return;
    vx_warn(
        vx_listener(job->ctx),
        "the output lies entirely outside the input, so it holds only the fill value. Check that "
        "the grids overlap, and that the transform maps output points to input points");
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
    if (vx_colour_is_mosaic(input->colour) || input->colour == VOXCL_COLOUR_RGBE)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "%s pixels cannot be resampled: convert them to rgb first",
                       voxcl_colour_name(input->colour));
    if (params->type != VOXCL_TYPE_SAME)
        job->output.type = params->type;
    if (!plan_grid(job, err) || !vx_job_check_output(job, err) ||
        !plan_map(job, &state->map, err) || !plan_fill(job, &state->fill, err))
        return false;
    if (!vx_sampler_plan(job, &state->map, hits_centres(&state->map, &job->output.grid),
                         &state->sampler, err))
        return false;
    warn_if_missed(job, &state->map);
    return true;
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
     .help = "the B-spline's order, in place of interp: 0 is nearest, 1 linear, 3 cubic"},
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
         "The output grid is the input's, or that of `like`. `spacing` and `size` change it about\n"
         "its centre; with only one of them, the other follows so that the extent stays.",
         sizeof(voxcl_resample_params)},
    .params = params,
    .param_count = VX_COUNT(params),
    .defaults = &(const voxcl_resample_params){.order = -1},
    .state_size = sizeof(vx_resampling),
    .plan = plan,
    .needs = vx_resample_needs,
    .run = vx_resample_piece,
};

voxcl_image *voxcl_resample(voxcl_context *ctx, voxcl_image *input,
                            const voxcl_resample_params *given, voxcl_error *err) {
    return voxcl_operation_run(ctx, &vx_resample_operation.info, input, given, err);
}
