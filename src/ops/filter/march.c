#include "ops/filter/march.h"

#include <math.h>

#include "base/sizes.h"

extern const vx_source vx_cl_filter_march;

enum {
    REACH_STEP = 8,        /* radii share programs in classes this wide */
    UNIT_REGISTERS = 65536 /* of a compute unit; a wrong guess only costs time */
};

static int axes_of(const vx_pass *pass) {
    return (pass->radius[0] > 0) + (pass->radius[1] > 0) + (pass->radius[2] > 0);
}

static int reach_of(const vx_pass *pass) {
    const int32_t *radius = pass->radius;
    return (int)vx_round_up(VX_MAX(radius[0], VX_MAX(radius[1], radius[2])), REACH_STEP);
}

/* Short runs fill the device, but each begins with two reaches of steps that give no result. */
static int32_t best_run(int64_t length, int reach, int64_t tiles, int64_t at_once) {
    int64_t best = length;
    double least = INFINITY;
    for (int64_t runs = 1; runs == 1 || length / runs >= reach; runs += vx_divide_up(runs, 4)) {
        const int64_t run = vx_round_up(vx_divide_up(length, runs), REACH_STEP);
        /* Past one round of groups, the last is half idle on average. */
        const double rounds =
            tiles * runs <= at_once ? 1 : (double)(tiles * runs) / (double)at_once + 0.5;
        const double steps = rounds * (double)(run + 2 * (int64_t)reach);
        if (steps < least) {
            least = steps;
            best = run;
        }
    }
    return (int32_t)best;
}

static bool launch(const vx_job *job, const vx_pass_run *run, const vx_filter_args *args,
                   voxcl_error *err) {
    static const vx_source *const sources[] = {VX_FILTER_SOURCES, &vx_cl_filter_march, NULL};
    const int axes = axes_of(run->pass), reach = reach_of(run->pass), along = axes == 3 ? 2 : 1;
    const int items = axes == 3 ? VX_BLOCK_ITEMS : VX_MARCH_WIDTH;
    const int registers = axes == 3 ? 128 : 2 * reach + (axes == 2 ? 64 : 48);
    vx_defines defines = run->defines;
    vx_define(&defines, "AXES=%d", axes);
    vx_define(&defines, "REACH=%d", reach);
    vx_define(&defines, "FROM_PIXELS=%d", args->from_pixels);
    vx_define(&defines, "TO_PIXELS=%d", args->to_pixels);
    vx_limit_registers(job->ctx, &defines, registers);

    vx_march_args march = {0};
    const double *numbers = ((const vx_filter *)job->state)->numbers;
    for (int a = 0; a < 3; a++)
        for (int k = 0; args->radius[a] && k <= args->radius[a]; k++)
            march.taps[a][k] = (float)numbers[args->table[a] + args->radius[a] + k];
    int64_t groups[3] = {vx_divide_up(args->size[0], axes == 3 ? VX_BLOCK_WIDTH : items),
                         vx_divide_up(args->size[1], VX_BLOCK_HEIGHT), args->size[2]};
    const int64_t at_once = (int64_t)voxcl_context_device(job->ctx)->compute_units *
                            (UNIT_REGISTERS / (registers * items));
    march.run = best_run(args->size[along], reach, groups[0] * groups[3 - along], at_once);
    groups[along] = vx_divide_up(args->size[along], march.run);

    vx_range range = {{groups[0] * items, groups[1], groups[2]}, {items, 1, 1}, {0}};
    const vx_arg list[] = {VX_MEMORY(run->source.buffer), VX_MEMORY(run->output.buffer),
                           VX_VALUE(*args), VX_VALUE(march)};
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(job->ctx, sources, &defines, err), "filter_march", err);
    return kernel && vx_kernel_fit(kernel, range.group, range.group, 0, err) &&
           vx_launch(kernel, &range, list, VX_COUNT(list), err);
}

bool vx_add_march(vx_job *job, vx_pass pass, int axes) {
    static const vx_pass_kind along_z = {.along_one_axis = true, .launch = launch},
                              across = {.launch = launch};
    const vx_device_traits *traits = vx_traits(job->ctx);
    const int64_t *size = voxcl_image_describe(job->inputs[0])->grid.size;
    const int reach = reach_of(&pass);
    const bool suits = !traits->cpu_shape && traits->largest_group >= VX_BLOCK_ITEMS &&
                       vx_filter_working_type(job) == VOXCL_FLOAT32 && axes_of(&pass) == axes &&
                       reach <= (axes == 3 ? VX_BLOCK_REACH : VX_MARCH_REACH) &&
                       size[axes == 2 ? 1 : 2] >= 2 * (int64_t)reach;
    pass.kind = axes == 1 ? &along_z : &across;
    if (suits)
        vx_filter_add(job, pass);
    return suits;
}
