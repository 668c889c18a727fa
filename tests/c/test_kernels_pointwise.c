/* Pointwise operations and arrangements in both shapes of kernel, against plain loops.
 * The frames have an odd size, so that the second is not aligned. */
#include <math.h>
#include <stdlib.h>

#include "support_images.h"

enum {
    NX = 9,
    NY = 5,
    NZ = 3,
    VOXELS = NX * NY * NZ,
    FRAMES = 2
};

static int with_gpu_shape(void **state) {
    *state = open_context("zero-copy,cpu-kernels", 0, NULL);
    return 0;
}

static voxcl_image *noise(uint64_t seed, voxcl_type type, int components, int frames, double high) {
    voxcl_image_desc desc = plain_desc(type, components, NX, NY, NZ);
    desc.frames = frames;
    return random_image(&seed, &desc, 0, high);
}

/* Releases the result. */
static double *take_values(voxcl_image *result) {
    assert_non_null(result);
    double *values = values_of(result);
    voxcl_image_release(result);
    return values;
}

static void formulas_of_one_image(void **state) {
    voxcl_image *image = noise(1, VOXCL_FLOAT32, 1, FRAMES, 100);
    voxcl_threshold_params bounds = voxcl_threshold_defaults();
    bounds.lower = 30;
    voxcl_window_params window = voxcl_window_defaults();
    window.level = 50;
    window.width = 40;
    voxcl_arithmetic_params third = voxcl_arithmetic_defaults();
    third.value = 3;
    double *given = values_of(image);
    double *marked = take_values(voxcl_threshold(*state, image, &bounds, NULL));
    double *shown = take_values(voxcl_window(*state, image, &window, NULL));
    double *divided = take_values(voxcl_divide(*state, image, &third, NULL));
    for (int v = 0; v < FRAMES * VOXELS; v++) {
        assert_true(marked[v] == (given[v] >= 30));
        assert_true(fabs(shown[v] - fmin(fmax((given[v] - 30) / 40, 0), 1)) < 2e-7);
        assert_true(divided[v] == (float)given[v] / 3);
    }
    free(given);
    free(marked);
    free(shown);
    free(divided);
    voxcl_image_release(image);
}

static void formulas_of_two(void **state) {
    for (int components = 1; components <= 3; components += 2) {
        const voxcl_type type = components == 1 ? VOXCL_FLOAT32 : VOXCL_UINT8;
        voxcl_image *image = noise(2, type, components, FRAMES, 100);
        voxcl_arithmetic_params params = voxcl_arithmetic_defaults();
        params.other = noise(3, type, 1, 1, 100);
        double *a = values_of(image), *b = values_of(params.other);
        double *sum = take_values(voxcl_add(*state, image, &params, NULL));
        for (int v = 0; v < FRAMES * VOXELS * components; v++)
            assert_true(sum[v] == (float)(a[v] + b[v / components % VOXELS]));
        free(a);
        free(b);
        free(sum);
        voxcl_image_release(params.other);
        voxcl_image_release(image);
    }
}

static void arrangements_undo_each_other(void **state) {
    voxcl_image *steps[5] = {noise(4, VOXCL_FLOAT32, 2, FRAMES, 100)};
    const voxcl_pad_params pad = {sizeof pad, {2, 0, 1}, {1, 3, 0}, .fill = -1};
    const voxcl_crop_params crop = {
        .struct_size = sizeof crop, .start = {2, 0, 1}, .size = {NX, NY, NZ}};
    const voxcl_reorient_params turn = {sizeof turn, "IAL"}, back = {sizeof back, "LPS"};
    steps[1] = voxcl_pad(*state, steps[0], &pad, NULL);
    steps[2] = voxcl_reorient(*state, steps[1], &turn, NULL);
    steps[3] = voxcl_reorient(*state, steps[2], &back, NULL);
    steps[4] = voxcl_crop(*state, steps[3], &crop, NULL);
    assert_same_pixels(steps[0], steps[4]);
    double *turned = values_of(steps[2]);
    size_t filled = 0;
    for (size_t v = 0; v < value_count(steps[2]); v++)
        filled += turned[v] == -1;
    assert_int_equal(filled, value_count(steps[2]) - value_count(steps[0]));
    free(turned);
    for (size_t s = 0; s < COUNT(steps); s++)
        voxcl_image_release(steps[s]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_of_one_image),
        cmocka_unit_test(formulas_of_two),
        cmocka_unit_test(arrangements_undo_each_other),
    };
    return cmocka_run_group_tests(tests, with_context, without_context) +
           cmocka_run_group_tests(tests, with_gpu_shape, without_context);
}
