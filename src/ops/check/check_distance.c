/* Distances to two boxes, which have a closed form. */
#include "ops/check/probe.h"
#include "voxcl/compare.h"
#include "voxcl/distance.h"

#define MARGIN 3.3

/* The first and last voxels of labels 1 and 2, in the usual grid. */
static const int corners[2][2][3] = {{{5, 3, 2}, {36, 17, 9}}, {{50, 8, 9}, {70, 20, 16}}};

/* To the box from outside, and to what is outside, as a negative number, from within. */
static double from_box(const vx_site *at, int box) {
    const voxcl_grid grid = vx_probe_grid();
    double spacing[3], square = 0, depth = INFINITY;
    voxcl_grid_split(&grid, spacing, NULL, NULL);
    for (int a = 0; a < 3; a++) {
        const double beyond =
            fmax(corners[box][0][a] - at->index[a], at->index[a] - corners[box][1][a]);
        square += pow(fmax(beyond, 0) * spacing[a], 2);
        depth = fmin(depth, (1 - beyond) * spacing[a]);
    }
    return square > 0 ? sqrt(square) : -depth;
}

static double signed_distance(const vx_site *at, const void *unused) {
    return fmin(from_box(at, 0), from_box(at, 1));
}

static double distance(const vx_site *at, const void *unused) {
    return fmax(signed_distance(at, NULL), 0);
}

static double with_margin(const vx_site *at, const void *by) {
    const double reach = by ? *(const double *)by : 0;
    return from_box(at, 0) <= reach ? 1 : from_box(at, 1) <= reach ? 2 : 0;
}

static double shifted(const vx_site *at, const void *unused) {
    return with_margin(&(vx_site){.index = {at->index[0] - 2, at->index[1] - 1, at->index[2] - 1}},
                       NULL);
}

/* A box and its shifted copy are farthest apart at their corners. */
static void check_comparison(voxcl_context *ctx, voxcl_image *image, voxcl_error *err) {
    voxcl_compare_params params = voxcl_compare_defaults();
    params.other = vx_probe_image(VOXCL_UINT8, shifted, err);
    voxcl_table *table = voxcl_compare(ctx, image, &params, err);
    vx_probe_expect_number("the number of labels", (double)voxcl_table_row_count(table), 2, 0, err);
    const int *first = corners[0][0];
    const vx_site corner = {.index = {first[0] - 2, first[1] - 1, first[2] - 1}};
    for (size_t box = 0; box < 2 && err->code == VOXCL_OK; box++) {
        double dice = 1;
        for (int a = 0; a < 3; a++)
            dice *=
                1 - (first[a] - corner.index[a]) / (corners[box][1][a] - corners[box][0][a] + 1);
        vx_probe_expect_number("Dice", *(const double *)voxcl_table_cell(table, box, 2), dice, 1e-9,
                               err);
        vx_probe_expect_number("a Hausdorff distance",
                               *(const double *)voxcl_table_cell(table, box, 3),
                               from_box(&corner, 0), 1e-4, err);
    }
    voxcl_table_release(table);
    voxcl_image_release(params.other);
}

void vx_check_distance_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image *image = vx_probe_image(VOXCL_UINT8, with_margin, err);
    voxcl_distance_params params = voxcl_distance_defaults();
    vx_probe_expect("a distance", voxcl_distance(ctx, image, &params, err), distance, NULL, 1e-4,
                    err);
    params.is_signed = true;
    vx_probe_expect("a signed distance", voxcl_distance(ctx, image, &params, err), signed_distance,
                    NULL, 1e-4, err);
    voxcl_margin_params margin = voxcl_margin_defaults();
    for (int sign = -1; sign <= 1; sign += 2) {
        margin.by = sign * MARGIN;
        vx_probe_expect("a margin", voxcl_margin(ctx, image, &margin, err), with_margin, &margin.by,
                        0, err);
    }
    check_comparison(ctx, image, err);
    voxcl_image_release(image);
}
