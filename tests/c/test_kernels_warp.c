/* The warp kernels on tiny inputs, against transforms evaluated in double on the host. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/transform/transform.h"
#include "support_warps.h"

static voxcl_image *noise_on(uint64_t *seed, const voxcl_grid *grid) {
    return random_image(seed, &(voxcl_image_desc){.grid = *grid, .type = VOXCL_FLOAT32}, 0, 1);
}

static void warp_through(const char *disabled, const char *shape) {
    uint64_t seed = 61;
    voxcl_context *ctx = open_context(disabled, 0, NULL);
    const voxcl_grid grid = random_grid(&seed, 7, 6, 8), like = grid_about(&grid, 11, 4, 11, 1.1);
    voxcl_image *input = noise_on(&seed, &grid);
    voxcl_transform *transform = random_chain(&seed, shape, &like);
    voxcl_image_release(checked_warp(ctx, input, &like, transform));
    voxcl_transform_release(transform);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void a_separable_spline(void **state) {
    warp_through("cpu-kernels", "3m");
}

static void a_spline_after_a_matrix(void **state) {
    warp_through("cpu-kernels", "m3");
}

/* Its cells hold enough voxels for a table of polynomials. */
static void a_tabulated_spline(void **state) {
    uint64_t seed = 69;
    voxcl_context *ctx = open_context("cpu-kernels", 0, NULL);
    const voxcl_grid grid = random_grid(&seed, 7, 6, 8), like = grid_about(&grid, 9, 7, 41, 1.1),
                     lattice = grid_about(&grid, 9, 8, 7, 2.5);
    voxcl_image *input = noise_on(&seed, &grid);
    voxcl_transform *transform = random_chain(&seed, "m3", &lattice);
    voxcl_image_release(checked_warp(ctx, input, &like, transform));
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES), 2);
    voxcl_transform_release(transform);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void a_field_on_the_output_grid(void **state) {
    warp_through("cpu-kernels,short-index,zero-copy", "vm");
}

static void a_chain_of_every_kind(void **state) {
    warp_through("", "2m+f-3m1");
}

static void displacement_and_jacobian(void **state) {
    uint64_t seed = 62;
    voxcl_context *ctx = open_context("cpu-kernels", 0, NULL);
    const voxcl_grid grid = random_grid(&seed, 5, 4, 6);
    voxcl_image *like = noise_on(&seed, &grid);
    voxcl_transform *transform = random_chain(&seed, "m3-3", &grid);
    check_displacement(ctx, like, transform);
    check_jacobian(ctx, like, transform, true);
    voxcl_transform_release(transform);
    voxcl_image_release(like);
    voxcl_context_release(ctx);
}

static void a_field_that_is_not_interpolated(void **state) {
    uint64_t seed = 63;
    voxcl_context *ctx = open_context("cpu-kernels", 0, NULL);
    const voxcl_grid grid = random_grid(&seed, 7, 6, 8), like = grid_about(&grid, 11, 4, 11, 1.1);
    voxcl_image *input = noise_on(&seed, &grid);
    voxcl_transform *transform = random_chain(&seed, "f", &like);
    transform->stages[0].nearest = true;
    voxcl_image_release(checked_warp(ctx, input, &like, transform));
    voxcl_transform_release(transform);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void keep_warning(void *text, const char *message) {
    snprintf(text, 200, "%s", message);
}

/* The field moves all by 2.25 along x, so nothing lands on its first two columns. They come from
 * before the field, where only the wider input has voxels. */
static void an_inverse_counts_the_failures_that_matter(void **state) {
    const voxcl_grid field = voxcl_grid_make((const int64_t[]){8, 3, 2}, NULL, NULL, NULL),
                     wider = voxcl_grid_make((const int64_t[]){12, 3, 2}, NULL,
                                             (const double[]){-4, 0, 0}, NULL);
    float vectors[8 * 3 * 2][3] = {{0}};
    for (size_t v = 0; v < COUNT(vectors); v++)
        vectors[v][0] = 2.25F;
    voxcl_error err = {0};
    voxcl_transform *forward = voxcl_transform_field(&field, vectors[0], &err),
                    *inverse = voxcl_transform_inverse(forward, &err);
    for (int n = 0; n < 4; n++) {
        uint64_t seed = 64;
        char warning[200] = "";
        const voxcl_listener listener = {.warning = keep_warning, .user = warning};
        voxcl_context *ctx = open_context(n / 2 ? "cpu-kernels" : "", 0, &listener);
        voxcl_image *input = noise_on(&seed, n % 2 ? &wider : &field);
        voxcl_resample_params params = voxcl_resample_defaults();
        params.like = &field;
        params.transform = inverse;
        params.fill = -1;
        voxcl_image *result = voxcl_resample(ctx, input, &params, &err);
        assert_clear(err);
        double *values = values_of(result);
        for (size_t v = 0; v < COUNT(vectors); v++)
            assert_int_equal(values[v] == -1, n % 2 == 0 && v % 8 < 2);
        assert_true(n % 2 ? strstr(warning, "misses 12 voxel(s)") != NULL : !warning[0]);
        free(values);
        voxcl_image_release(result);
        voxcl_image_release(input);
        voxcl_context_release(ctx);
    }
    voxcl_transform_release(inverse);
    voxcl_transform_release(forward);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_separable_spline),
        cmocka_unit_test(a_spline_after_a_matrix),
        cmocka_unit_test(a_field_on_the_output_grid),
        cmocka_unit_test(a_chain_of_every_kind),
        cmocka_unit_test(displacement_and_jacobian),
        cmocka_unit_test(a_tabulated_spline),
        cmocka_unit_test(a_field_that_is_not_interpolated),
        cmocka_unit_test(an_inverse_counts_the_failures_that_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
