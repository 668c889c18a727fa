/* Each kernel that phantoms use, on tiny inputs, in a CPU's and a GPU's shape. */
#include <math.h>
#include <stdlib.h>

#include "support_images.h"

/* A ball of 2 g/cm3, with a mesh of a tetrahedron in it that a plane halves along y. */
static const char nested[] =
    "{\"voxcl_scene\": 1, \"shapes\": ["
    "{\"shape\": \"sphere\", \"radius\": 30, \"density\": 2},"
    "{\"shape\": \"mesh\", \"material\": \"Al\", \"density\": 5, \"clips\": [[0, 1, 0, 2]],"
    " \"vertices\": [[-8, -8, -8], [16, -8, -8], [-8, 16, -8], [-8, -8, 16]],"
    " \"triangles\": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}]}";

/* A prism whose top rises from z = 2 to z = 6. */
static const char rising[] =
    "{\"voxcl_scene\": 1, \"shapes\": [{\"shape\": \"surface\", \"periodic\": [\"u\"],"
    " \"samples\": [4, 2], \"points\": ["
    "[[[9, 0, 0], [0, 9, 0], [-9, 0, 0], [0, -9, 0]], [[9, 0, 2], [0, 9, 2], [-9, 0, 2], [0, -9, "
    "2]]],"
    "[[[9, 0, 0], [0, 9, 0], [-9, 0, 0], [0, -9, 0]], [[9, 0, 6], [0, 9, 6], [-9, 0, 6], [0, -9, "
    "6]]]"
    "]}]}";

static void assert_near(double value, double expected) {
    if (!(fabs(value - expected) <= 1e-5 * fmax(fabs(expected), 10)))
        fail_msg("%.9g is not %.9g", value, expected);
}

static double *values_and_release(voxcl_image *image, const voxcl_error *err) {
    assert_clear(*err);
    double *values = values_of(image);
    voxcl_image_release(image);
    return values;
}

static double *rendered(voxcl_context *ctx, const char *scene, const voxcl_view *view, int64_t nu,
                        int64_t nv, voxcl_render_result result) {
    voxcl_error err = {0};
    voxcl_phantom *phantom = voxcl_phantom_parse(scene, &err);
    voxcl_scan *scan =
        voxcl_scan_create(VOXCL_BEAM_PARALLEL, (const int64_t[]){nu, nv}, view, 1, &err);
    voxcl_render_params params = voxcl_render_defaults();
    params.phantom = phantom;
    params.scan = scan;
    params.result = result;
    double *values = values_and_release(voxcl_render(ctx, &params, &err), &err);
    voxcl_scan_release(scan);
    voxcl_phantom_release(phantom);
    return values;
}

static void a_clipped_mesh_displaces_a_ball(void **state) {
    enum {
        NU = 15,
        NV = 13
    };
    const voxcl_view view = {{0, 1, 0}, {0.25, 0, 0.25}, {2, 0, 0}, {0, 0, 2}, 0};
    double *sums = rendered(*state, nested, &view, NU, NV, VOXCL_RENDER_INTEGRAL);
    double *lengths = rendered(*state, nested, &view, NU, NV, VOXCL_RENDER_LENGTHS);
    for (int j = 0; j < NV; j++)
        for (int i = 0; i < NU; i++) {
            const double x = 2 * i - (NU - 1) + 0.25, z = 2 * j - (NV - 1) + 0.25;
            const double metal = x > -8 && z > -8 ? fmax(fmin(-x - z, 2) + 8, 0) : 0;
            const double water = 2 * sqrt(900 - x * x - z * z) - metal;
            assert_near(sums[j * NU + i], 2 * water + 5 * metal);
            assert_near(lengths[2 * (j * NU + i)], water);
            assert_near(lengths[2 * (j * NU + i) + 1], metal);
        }
    free(sums);
    free(lengths);
}

static void a_surface_is_seen_at_the_views_time(void **state) {
    const voxcl_view view = {{0, 0, -1}, {0, 0, 10}, {1, 0, 0}, {0, 1, 0}, 0.25};
    double *sums = rendered(*state, rising, &view, 3, 3, VOXCL_RENDER_INTEGRAL);
    double *depths = rendered(*state, rising, &view, 3, 3, VOXCL_RENDER_DEPTH);
    for (int n = 0; n < 9; n++) {
        assert_near(sums[n], 3);
        assert_near(depths[n], 7);
    }
    free(sums);
    free(depths);
}

static void voxels_hold_means_and_labels(void **state) {
    voxcl_error err = {0};
    voxcl_phantom *phantom = voxcl_phantom_parse(nested, &err);
    const voxcl_grid grid = voxcl_grid_make((const int64_t[]){9, 3, 1}, (const double[]){0.2, 4, 1},
                                            (const double[]){-7, -2, -6}, NULL);
    voxcl_voxelize_params params = voxcl_voxelize_defaults();
    params.phantom = phantom;
    params.like = &grid;
    params.supersample = 2;
    double *means = values_and_release(voxcl_voxelize(*state, &params, &err), &err);
    params.supersample = 1;
    params.labels = true;
    double *labels = values_and_release(voxcl_voxelize(*state, &params, &err), &err);
    for (int n = 0; n < 27; n++) {
        assert_near(means[n], ((const double[]){5, 3.5, 2})[n / 9]);
        assert_near(labels[n], n < 9 ? 2 : 1);
    }
    free(means);
    free(labels);
    voxcl_phantom_release(phantom);
}

static void points_are_evaluated_moved_and_projected(void **state) {
    voxcl_error err = {0};
    voxcl_phantom *phantom = voxcl_phantom_parse(rising, &err);
    voxcl_image *grid = voxcl_sampling_grid(*state, 5, 2, &err);
    voxcl_image *points = voxcl_shape_points(*state, phantom, 0, grid, 1, &err);
    const double shift[16] = {1, 0, 0, 3, 0, 1, 0, 0, 0, 0, 1, 2, 0, 0, 0, 1};
    const double pinhole[12] = {8, 0, 0, 0, 0, 8, 0, 0, 0, 0, 1, 0};
    voxcl_image *moved = voxcl_apply_matrix(*state, points, shift, &err);
    double *pixels = values_and_release(voxcl_project_points(*state, moved, pinhole, &err), &err);
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 5; i++) {
            const double zoom = j == 0 ? 4 : 1;
            assert_near(pixels[2 * (5 * j + i)], zoom * (6 * cos(i * M_PI / 2) + 3));
            assert_near(pixels[2 * (5 * j + i) + 1], zoom * 6 * sin(i * M_PI / 2));
        }
    free(pixels);
    voxcl_image_release(moved);
    voxcl_image_release(points);
    voxcl_image_release(grid);
    voxcl_phantom_release(phantom);
}

static int as_a_gpu(void **state) {
    *state = open_context("zero-copy,cpu-kernels", 0, NULL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clipped_mesh_displaces_a_ball),
        cmocka_unit_test(a_surface_is_seen_at_the_views_time),
        cmocka_unit_test(voxels_hold_means_and_labels),
    };
    const struct CMUnitTest points[] = {cmocka_unit_test(points_are_evaluated_moved_and_projected)};
    return cmocka_run_group_tests(tests, with_context, without_context) +
           cmocka_run_group_tests(tests, as_a_gpu, without_context) +
           cmocka_run_group_tests(points, with_context, without_context);
}
