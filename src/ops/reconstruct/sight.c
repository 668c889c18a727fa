#include "ops/reconstruct/sight.h"

#include <math.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "model/grid.h"
#include "ops/reconstruct/reconstruct_args.h"

#define STRAIGHT 2e-4    /* pixels that u may change by along a column */
#define FURTHEST 32768.0 /* pixels: beyond, float32 is too coarse for the tiles' margin */
#define SHORTEST_COLUMN 8

/* The ranges of u, v and w over a box. Those of u and v are infinite if it reaches the source. */
typedef struct shadow {
    double low[3], high[3];
} shadow;

static shadow cast_shadow(const vx_affine *matrix, const voxcl_box *box) {
    shadow cast = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int a = 0; a < 3; a++)
            at[a] = (double)(box->start[a] + (corner >> a & 1) * (box->size[a] - 1));
        vx_affine_apply(matrix, at, at);
        for (int r = 0; r < 3; r++) {
            const double value = r < 2 ? at[r] / at[2] : at[2];
            cast.low[r] = VX_MIN(cast.low[r], value);
            cast.high[r] = VX_MAX(cast.high[r], value);
        }
    }
    for (int r = 0; r < 2 && !(cast.low[2] > 1e-3 * cast.high[2]); r++) {
        cast.low[r] = -INFINITY;
        cast.high[r] = INFINITY;
    }
    return cast;
}

/* A bound on the change of u (0) or v (1) from one voxel to the next along an axis. */
static double steepest(const vx_affine *matrix, const shadow *cast, int r, int axis) {
    const double direct = matrix->m[r][axis], deeper = matrix->m[2][axis];
    return fmax(fabs(direct - cast->low[r] * deeper), fabs(direct - cast->high[r] * deeper)) /
           cast->low[2];
}

static void put_last(vx_sight *sight, int axis) {
    sight->order[0] = axis == 0 ? 1 : 0;
    sight->order[1] = axis == 2 ? 1 : 2;
    sight->order[2] = axis;
}

static bool suits_columns(vx_sight *sight, const voxcl_grid *grid, const vx_device_traits *traits) {
    const int along = sight->order[2];
    const int64_t block[3] = {VX_BLOCK_SIDE, VX_BLOCK_SIDE, VX_BLOCK_LENGTH};
    voxcl_box box = vx_grid_box(grid);
    for (int a = 0; a < 3 && !traits->cpu_shape; a++)
        box.size[sight->order[a]] = vx_round_up(box.size[sight->order[a]], block[a]);
    double seen[2] = {0}, climb = 0;
    for (const vx_affine *matrix = sight->matrices; matrix < sight->matrices + sight->count;
         matrix++) {
        const shadow cast = cast_shadow(matrix, &box);
        const double furthest =
            fmax(fmax(-cast.low[0], cast.high[0]), fmax(-cast.low[1], cast.high[1]));
        const double lean = (fabs(matrix->m[0][along]) + furthest * fabs(matrix->m[2][along])) *
                            (double)grid->size[along] / cast.low[2];
        if (!(furthest < FURTHEST && lean < STRAIGHT))
            return false;
        climb = fmax(climb, steepest(matrix, &cast, 1, along));
        for (int r = 0; r < 2; r++) {
            double span = 0;
            for (int a = 0; a < 3; a++)
                span += steepest(matrix, &cast, r, sight->order[a]) * (double)(block[a] - 1);
            seen[r] = fmax(seen[r], fmin(span, FURTHEST));
        }
    }
    if (traits->cpu_shape)
        return climb <= VX_CPU_STEEPEST;
    if (traits->largest_group < (size_t)VX_BLOCK_SIDE * VX_BLOCK_SIDE)
        return false;
    /* An odd multiple of 8 cells, against bank conflicts between rows. */
    sight->tile[0] = (int32_t)vx_round_up((int64_t)(seen[0] + 4.1) - 8, 16) + 8;
    sight->tile[1] = (int32_t)vx_round_up((int64_t)(seen[1] + 3.1), VX_STRIP_ROWS);
    return (size_t)sight->tile[0] * (size_t)sight->tile[1] * 2 * sizeof(float) +
               sizeof(int32_t[VX_MOST_BATCH][4]) <=
           traits->local_bytes;
}

static void choose_kernel(vx_sight *sight, const voxcl_grid *grid, const vx_device_traits *traits) {
    for (int axis = 2; axis >= 0; axis--) {
        put_last(sight, axis);
        sight->by_columns =
            grid->size[axis] >= SHORTEST_COLUMN && suits_columns(sight, grid, traits);
        if (sight->by_columns)
            return;
    }
    /* A CPU's vectors lie along x. A GPU's work items do, and each has a run along another axis. */
    put_last(sight, traits->cpu_shape ? 0 : grid->size[2] >= VX_RUN_LENGTH ? 2 : 1);
}

bool vx_sight_plan(vx_sight *sight, const voxcl_scan *scan, int32_t left, const voxcl_grid *grid,
                   const vx_device_traits *traits, voxcl_error *err) {
    sight->count = scan->count;
    sight->bundle = traits->cpu_shape ? VX_CPU_BUNDLE : VX_GPU_BUNDLE;
    sight->height = (int32_t)vx_round_up(sight->height, sight->bundle);
    sight->matrices = vx_allocate(scan->count * sizeof *sight->matrices, err);
    if (!sight->matrices)
        return false;
    const vx_affine to_world = vx_grid_affine(grid);
    const vx_affine to_border = {{{1, 0, left, 0}, {0, 1, VX_BORDER_ROWS, 0}, {0, 0, 1, 0}}};
    for (size_t n = 0; n < scan->count; n++) {
        vx_affine to_pixels;
        if (!voxcl_scan_matrix(scan, n, (double *)to_pixels.m, err))
            return false;
        to_pixels = vx_affine_compose(&to_pixels, &to_world);
        sight->matrices[n] = vx_affine_compose(&to_border, &to_pixels);
    }
    choose_kernel(sight, grid, traits);
    return true;
}

bool vx_sight_rows(const vx_sight *sight, const voxcl_box *box, int32_t *first, int32_t *count) {
    const double last = sight->height - 1;
    double low = INFINITY, high = -INFINITY;
    bool seen = false;
    for (size_t n = 0; n < sight->count; n++) {
        const shadow cast = cast_shadow(&sight->matrices[n], box);
        low = fmin(low, cast.low[1]);
        high = fmax(high, cast.high[1]);
        seen |= cast.high[2] > 0 && cast.high[0] > 0 && cast.low[0] < sight->width - 1 &&
                cast.high[1] > 0 && cast.low[1] < last;
    }
    *first = (int32_t)fmax(0, fmin(low - 1, last)) / sight->bundle * sight->bundle;
    *count =
        (int32_t)vx_round_up((int64_t)fmax(0, fmin(high + 2, last)) + 1, sight->bundle) - *first;
    return seen;
}

float *vx_sight_table(const vx_sight *sight, const voxcl_grid *grid, int32_t centre[3],
                      voxcl_error *err) {
    for (int a = 0; a < 3; a++)
        centre[a] = (int32_t)(grid->size[sight->order[a]] / 2);
    float *table = vx_allocate(sight->count * 12 * sizeof *table, err);
    for (size_t r = 0; table && r < 3 * sight->count; r++) {
        const double *row = sight->matrices[r / 3].m[r % 3];
        double at_centre = row[3];
        for (size_t a = 0; a < 3; a++) {
            table[4 * r + a] = (float)row[sight->order[a]];
            at_centre += row[sight->order[a]] * centre[a];
        }
        table[4 * r + 3] = (float)at_centre;
    }
    return table;
}
