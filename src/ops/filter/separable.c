/* Separable passes: weighted sums, or the highest key, along z and then in each plane. */
#include "base/sizes.h"
#include "ops/filter/march.h"

extern const vx_source vx_cl_filter_separable;

enum {
    PLANE_GROUP = 256,
    PLANE_COLUMNS = 512, /* that a group keeps in local memory */
};

/* Chooses the tile of a GPU's work group. */
static void fit_tile(const vx_job *job, const vx_pass *pass, vx_pass_launch *launch) {
    if (vx_traits(job->ctx)->cpu_shape)
        return;
    vx_filter_args *args = &launch->args;
    const size_t value = voxcl_type_size(vx_filter_working_type(job));
    const int64_t halo = 2 * (int64_t)args->radius[0], spare = halo + VX_TAP_CHUNK;
    const int64_t room = (int64_t)(vx_traits(job->ctx)->local_bytes / value / VX_PLANE_RUN) - 32;
    /* Columns beyond the image's edge are copied, not filtered. */
    const int64_t columns = PLANE_COLUMNS - (args->last[0] < PLANE_COLUMNS ? 0 : halo);
    const int64_t widest = VX_MAX(VX_MIN(columns, room - spare) / VX_PLANE_RUN, 1) * VX_PLANE_RUN;
    const int64_t tiles = vx_divide_up(args->size[0], widest);
    args->tile = (int32_t)vx_round_up(vx_divide_up(args->size[0], tiles), VX_PLANE_RUN);
    /* One more than a multiple of 32, which avoids bank conflicts down a column. */
    args->pitch = (int32_t)vx_round_up(args->tile + spare - 1, 32) + 1;
    launch->range.items[0] = vx_divide_up(args->size[0], args->tile) * PLANE_GROUP;
    launch->local_bytes = (size_t)args->pitch * VX_PLANE_RUN * value;
}

/* To a CPU, columns are planes with a radius of 0 along x. */
static void choose_kernel(const vx_job *job, const vx_pass *pass, vx_pass_launch *launch) {
    launch->kernel = vx_traits(job->ctx)->cpu_shape ? "filter_planes" : "filter_columns";
}

static const vx_source *const sources[] = {VX_FILTER_SOURCES, &vx_cl_filter_separable, NULL};

static const vx_pass_kind columns = {.sources = sources,
                                     .cpu_voxels = {VX_CPU_TILE, VX_CPU_TILE},
                                     .gpu_voxels = {1, VX_COLUMN_RUN},
                                     .gpu_group = {32, 4, 1},
                                     .along_one_axis = true,
                                     .adjust = choose_kernel};

static const vx_pass_kind planes = {"filter_planes",
                                    sources,
                                    .cpu_voxels = {VX_CPU_TILE, VX_CPU_TILE},
                                    .gpu_voxels = {1, VX_PLANE_RUN},
                                    .gpu_group = {PLANE_GROUP, 1, 1},
                                    .adjust = fit_tile};

/* Adds a pass over the axes from `first` to `last`, unless it would change nothing. */
static void add_axes(vx_job *job, const vx_pass_kind *kind, const vx_pass *window, int first,
                     int last) {
    vx_pass pass = {kind, .axis = first, .inverted = window->inverted};
    for (int a = first; a <= last; a++) {
        pass.radius[a] = window->radius[a];
        pass.table[a] = window->table[a];
    }
    if ((pass.radius[first] || pass.radius[last]) && !vx_add_march(job, pass, last - first + 1))
        vx_filter_add(job, pass);
}

void vx_filter_add_separable(vx_job *job, const vx_pass *window) {
    if (vx_add_march(job, *window, 3))
        return;
    add_axes(job, &columns, window, 2, 2);
    add_axes(job, &planes, window, 0, 1);
}
