/* The filters that choose one of the values in a window: the median, and morphology. */
#include <math.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "ops/filter/filter.h"
#include "voxcl/neighbourhood.h"

/* ITK's ball: the voxels whose centres lie in an ellipsoid half a voxel wider than the radius. */
static bool make_ball(vx_filter *filter, const int32_t radius[3], voxcl_error *err) {
    filter->table_bytes = (size_t)(radius[1] + 1) * (size_t)(radius[2] + 1) * sizeof *filter->ball;
    int16_t *next = filter->ball = vx_allocate(filter->table_bytes, err);
    for (int z = 0; next && z <= radius[2]; z++) {
        for (int y = 0; y <= radius[1]; y++) {
            const double left = 1 - pow(y / (radius[1] + 0.5), 2) - pow(z / (radius[2] + 0.5), 2);
            *next++ = (int16_t)(left < 0 ? -1 : sqrt(left) * (radius[0] + 0.5));
        }
    }
    return filter->ball != NULL;
}

/* Sets the radius and the shape of `window`. */
static bool begin(vx_job *job, vx_pass *window, voxcl_error *err) {
    const voxcl_rank_params *params = job->params;
    vx_filter *filter = job->state;
    filter->compares = job->copies_values = true;
    int long_axes = 0;
    int32_t total = 0;
    for (int a = 0; a < 3; a++) {
        window->radius[a] = job->output.grid.size[a] > 1 ? (int32_t)params->radius[a] : 0;
        long_axes += window->radius[a] > 0;
        total += window->radius[a];
    }
    /* The ball of a line, or of 3 x 3, is the box. */
    window->ball = params->shape == VOXCL_RANK_BALL && long_axes > 1 && total > 2;
    return vx_filter_begin(job, VOXCL_TYPE_SAME, err) &&
           (!window->ball ||
            (vx_filter_check_window(window->radius, "use a smaller radius or a box", err) &&
             make_ball(filter, window->radius, err)));
}

static bool plan_median(vx_job *job, voxcl_error *err) {
    vx_pass pass = {VX_PASS_MEDIAN, .inverted = true};
    if (!begin(job, &pass, err) ||
        !vx_filter_check_window(pass.radius, "use a smaller radius, or shrink first", err))
        return false;
    if (!pass.ball && pass.radius[0] == 1 && pass.radius[1] == 1 && pass.radius[2] <= 1)
        pass.kind = VX_PASS_SMALL_MEDIAN;
    /* Keys of 8 bytes would not fit a GPU's registers. */
    if (!pass.ball && pass.radius[0] == 2 && pass.radius[1] == 2 && pass.radius[2] <= 2 &&
        voxcl_type_size(job->output.type) < 8)
        pass.kind = VX_PASS_WIDE_MEDIAN;
    vx_filter_add(job, pass);
    return vx_filter_end(job);
}

/* A box is separable, and a wide one is the sum of narrower ones. */
static void add_box(vx_job *job, const vx_pass *window) {
    int32_t left[3];
    for (int a = 0; a < 3; a++)
        left[a] = (int32_t)VX_MIN(window->radius[a], job->output.grid.size[a] - 1);
    while (left[0] || left[1] || left[2]) {
        vx_pass columns = {VX_PASS_COLUMNS, .axis = 2, .inverted = window->inverted};
        vx_pass planes = {VX_PASS_PLANES, .inverted = window->inverted};
        for (int a = 0; a < 3; a++)
            left[a] -= (a < 2 ? &planes : &columns)->radius[a] = VX_MIN(left[a], VX_WIDEST_TAPS);
        if (columns.radius[2])
            vx_filter_add(job, columns);
        if (planes.radius[0] || planes.radius[1])
            vx_filter_add(job, planes);
    }
}

/* Erosion and dilation take turns. */
static bool plan_morphology(vx_job *job, bool erodes_first, int steps, voxcl_error *err) {
    vx_pass window = {VX_PASS_BALL, .inverted = erodes_first};
    if (!begin(job, &window, err))
        return false;
    for (int step = 0; step < steps; step++, window.inverted = !window.inverted) {
        if (window.ball)
            vx_filter_add(job, window);
        else
            add_box(job, &window);
    }
    return vx_filter_end(job);
}

static bool plan_erode(vx_job *job, voxcl_error *err) {
    return plan_morphology(job, true, 1, err);
}

static bool plan_dilate(vx_job *job, voxcl_error *err) {
    return plan_morphology(job, false, 1, err);
}

static bool plan_open(vx_job *job, voxcl_error *err) {
    return plan_morphology(job, true, 2, err);
}

static bool plan_close(vx_job *job, voxcl_error *err) {
    return plan_morphology(job, false, 2, err);
}

#define FIELD(field) .name = #field, .offset = offsetof(voxcl_rank_params, field)

static const char *const shape_names[] = {"box", "ball", NULL};

static const voxcl_param_info params[] = {
    {FIELD(radius), .kind = VOXCL_PARAM_COUNTS, .unit = "voxels", .maximum = VX_WIDEST_BOX,
     .help = "how far the window reaches to each side; default: 1"},
    {FIELD(shape), .kind = VOXCL_PARAM_CHOICE, .choices = shape_names, .help = "of the window"},
};

static const voxcl_rank_params defaults = {.radius = {1, 1, 1}};

#define OPERATION(name, summary, help)                                                  \
    const vx_operation vx_##name##_operation = {                                        \
        .info = {#name, summary, help " Borders hold the edge value.", sizeof defaults, \
                 VOXCL_GROUP_FILTERS, VX_IMAGE_TO_IMAGE("IN", BOX)},                    \
        .defaults = &defaults,                                                          \
        VX_FILTER_OPERATION(params, plan_##name)};                                      \
    VX_PUBLIC_FUNCTION(name, rank)

OPERATION(median, "Take the median of a window", "NaN counts as the highest value.")
OPERATION(erode, "Take the lowest value in a window", "NaN is skipped.")
OPERATION(dilate, "Take the highest value in a window", "NaN is skipped.")
OPERATION(open, "Erode, then dilate", "Removes bright specks that the window does not fit in.")
OPERATION(close, "Dilate, then erode", "Fills dark gaps that the window does not fit in.")
