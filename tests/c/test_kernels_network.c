/* What prepares a network's input: mixed methods with limits, a crop around a mask, and z-scores.
 */
#include <math.h>
#include <stdlib.h>

#include "support.h"

enum {
    NX = 11,
    NY = 7,
    NZ = 5,
    SLICE = NX * NY,
    VOXELS = SLICE * NZ
};

static voxcl_image *noise(int components, voxcl_type type, double low, double high) {
    uint64_t seed = 3;
    const voxcl_image_desc desc = {
        .grid = random_grid(&seed, NX, NY, NZ), .type = type, .components = components};
    return random_image(&seed, &desc, low, high);
}

static double *taken(voxcl_image *result, const voxcl_error *err) {
    assert_clear(*err);
    double *values = values_of(result);
    voxcl_image_release(result);
    return values;
}

/* On the input's own slices, a spline across them changes nothing. The output reaches well beyond
 * the input along x and y. */
static void a_clamped_spline_keeps_to_its_slices_range(void **state) {
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(*state, 0, NULL);
    voxcl_image *input = noise(1, VOXCL_FLOAT32, 0, 1);
    voxcl_resample_params params = voxcl_resample_defaults();
    voxcl_grid_split(&voxcl_image_describe(input)->grid, params.spacing, NULL, NULL);
    params.spacing[0] *= 0.6;
    params.size[0] = 29;
    params.size[1] = NY + 5;
    params.size[2] = NZ;
    params.border = VOXCL_BORDER_EDGE;
    params.interp = VOXCL_INTERP_CUBIC;
    double *given = values_of(input),
           *unclamped = taken(voxcl_resample(ctx, input, &params, &err), &err);
    params.interp = VOXCL_INTERP_AXES(VOXCL_INTERP_CUBIC, VOXCL_INTERP_CUBIC, VOXCL_INTERP_LINEAR);
    params.no_overshoot = true;
    double *clamped = taken(voxcl_resample(ctx, input, &params, &err), &err);
    int overshoots = 0;
    for (int64_t z = 0, n = 0; z < NZ; z++) {
        double low = 1, high = 0;
        for (int v = 0; v < SLICE; v++) {
            low = fmin(low, given[z * SLICE + v]);
            high = fmax(high, given[z * SLICE + v]);
        }
        assert_true(fabs(unclamped[n] - given[z * SLICE]) < 1e-5);
        for (; n < (z + 1) * params.size[0] * params.size[1]; n++) {
            assert_true(fabs(clamped[n] - fmin(fmax(unclamped[n], low), high)) < 1e-5);
            overshoots += unclamped[n] > high + 1e-3;
        }
    }
    assert_true(overshoots > 0);
    free(clamped);
    free(unclamped);
    free(given);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void a_crop_finds_the_box_of_a_mask(void **state) {
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(*state, 0, NULL);
    voxcl_image *input = noise(1, VOXCL_INT16, 1, 100);
    uint8_t marks[NZ][NY][NX] = {[1][5][3] = 1, [3][2][9] = 200};
    voxcl_image_desc desc = *voxcl_image_describe(input);
    desc.type = VOXCL_UINT8;
    voxcl_crop_params around = voxcl_crop_defaults(),
                      box = {sizeof box, {3, 2, 1}, {7, 4, 3}, .around = NULL};
    around.around = voxcl_image_from_pixels(&desc, &(voxcl_pixels){.data = marks}, &err);
    voxcl_image *found = voxcl_crop(ctx, input, &around, &err),
                *expected = voxcl_crop(ctx, input, &box, &err);
    assert_clear(err);
    assert_same_pixels(found, expected);
    voxcl_image_release(expected);
    voxcl_image_release(found);
    voxcl_image_release(around.around);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void z_scores_of_each_component_within_a_mask(void **state) {
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(*state, 0, NULL);
    voxcl_image *input = noise(2, VOXCL_FLOAT32, 500, 600);
    voxcl_normalise_params params = voxcl_normalise_defaults();
    params.mask = noise(1, VOXCL_UINT8, 0, 1);
    double *given = values_of(input), *mask = values_of(params.mask),
           *scores = taken(voxcl_normalise(ctx, input, &params, &err), &err);
    for (int c = 0; c < 2; c++) {
        double count = 0, sum = 0, squares = 0;
        for (int v = 0; v < VOXELS; v++) {
            count += mask[v];
            sum += mask[v] * given[2 * v + c];
            squares += mask[v] * pow(given[2 * v + c], 2);
        }
        const double mean = sum / count, deviation = sqrt(squares / count - mean * mean);
        for (int v = 0; v < VOXELS; v++)
            assert_true(fabs(scores[2 * v + c] - (given[2 * v + c] - mean) / deviation) < 1e-5);
    }
    free(scores);
    free(mask);
    free(given);
    voxcl_image_release(params.mask);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

#define BOTH_SHAPES(test) \
    cmocka_unit_test_prestate(test, ""), cmocka_unit_test_prestate(test, "cpu-kernels,zero-copy")

int main(void) {
    const struct CMUnitTest tests[] = {
        BOTH_SHAPES(a_clamped_spline_keeps_to_its_slices_range),
        BOTH_SHAPES(a_crop_finds_the_box_of_a_mask),
        BOTH_SHAPES(z_scores_of_each_component_within_a_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
