/* Projection: its parameters, and the plan of the result. */
#include "ops/project/project.h"

#include <stddef.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "engine/pixel_io.h"
#include "model/pixel.h"
#include "ops/project/shared_params.h"

static bool is_picture(const vx_job *job) {
    return ((const voxcl_project_params *)job->params)->picture;
}

static bool check(const void *given, voxcl_error *err) {
    const voxcl_project_params *params = given;
    return vx_check_mu_water(params->hu, params->mu_water, err);
}

static bool plan(vx_job *job, voxcl_error *err) {
    vx_projection *state = job->state;
    state->volume = voxcl_image_retain(job->inputs[0]);
    job->inputs[0] = NULL;
    const voxcl_image_desc *volume = voxcl_image_describe(state->volume);
    if (!vx_check_mixable(volume->colour, "projected", err))
        return false;
    if (!vx_setup_build(&state->setup, job->params, volume, err))
        return false;
    if (((const voxcl_project_params *)job->params)->hu && vx_type(volume->type)->lowest == 0 &&
        !is_picture(job))
        vx_warn(vx_listener(job->ctx),
                "%s cannot hold Hounsfield units, in which air is -1000: with `hu`, its 0 counts "
                "as water. Rescale the volume first",
                voxcl_type_name(volume->type));
    job->output.grid = vx_scan_grid(state->setup.scan);
    job->output.type = VOXCL_FLOAT32;
    job->output.frames = VX_MAX(volume->frames, state->setup.pose_count);
    if (!is_picture(job))
        return vx_job_check_output(job, err) && vx_sweep_plan(job, err);
    vx_picture_plan(job);
    return true;
}

static void find_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs) {
    if (is_picture(job))
        needs->inputs[0] = vx_picture_source(job, output);
}

static bool run(vx_job *job, const vx_piece *piece, voxcl_error *err) {
    return (is_picture(job) ? vx_picture_piece : vx_sweep_piece)(job, piece, err);
}

static bool finish(vx_job *job, voxcl_error *err) {
    if (!is_picture(job))
        vx_warn_if_all_miss(job);
    return true;
}

static void release(void *given) {
    vx_projection *state = given;
    vx_stream_end(&state->slabs.stream);
    vx_buffer_release(state->hit_flag);
    vx_setup_release(&state->setup);
    voxcl_image_release(state->picture.integrals);
    voxcl_image_release(state->volume);
}

#define FIELD(field) .name = #field, .offset = offsetof(voxcl_project_params, field)

static const voxcl_param_info params[] = {
    {FIELD(scan), .kind = VOXCL_PARAM_SCAN,
     .help = "the views; without it, one frontal view of the whole volume"},
    {FIELD(transform), .kind = VOXCL_PARAM_TRANSFORM,
     .help = "the pose: a matrix that maps points of the scan to points of the volume"},
    {FIELD(hu), .kind = VOXCL_PARAM_SWITCH,
     .help = "turn the volume's Hounsfield units into attenuation"},
    {VX_MU_WATER_PARAM(voxcl_project_params)},
    {FIELD(step), .kind = VOXCL_PARAM_NUMBER, .unit = "mm", .minimum = 0, .maximum = 1e9,
     .help = "the distance between the planes in which rays are sampled; 0 is one voxel"},
    {FIELD(precision), .kind = VOXCL_PARAM_CHOICE, .choices = vx_precision_names,
     .help = "fast lets a GPU interpolate with 8-bit weights"},
    {FIELD(picture), .kind = VOXCL_PARAM_SWITCH,
     .help = "give a radiograph to look at: 8 bits, windowed, head up"},
};

const vx_operation vx_project_operation = {
    .info = {"project", "Project a volume: line integrals, or a radiograph",
             "Each pixel of each view is the integral of the volume along its ray: the voxels'\n"
             "unit times millimetres, as float32. A transform with a matrix for each frame gives\n"
             "a frame for each pose.",
             sizeof(voxcl_project_params)},
    .params = params,
    .param_count = VX_COUNT(params),
    .defaults = &(const voxcl_project_params){.mu_water = VOXCL_MU_WATER},
    .state_size = sizeof(vx_projection),
    .check = check,
    .plan = plan,
    .needs = find_needs,
    .run = run,
    .finish = finish,
    .release = release,
};

voxcl_image *voxcl_project(voxcl_context *ctx, voxcl_image *volume,
                           const voxcl_project_params *given, voxcl_error *err) {
    return voxcl_operation_run(ctx, &vx_project_operation.info, volume, given, err);
}
