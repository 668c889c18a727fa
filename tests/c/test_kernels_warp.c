/* The warp kernels on tiny inputs, against transforms evaluated in double on the host. */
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_separable_spline),         cmocka_unit_test(a_spline_after_a_matrix),
        cmocka_unit_test(a_field_on_the_output_grid), cmocka_unit_test(a_chain_of_every_kind),
        cmocka_unit_test(displacement_and_jacobian),  cmocka_unit_test(a_tabulated_spline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
