/* A GPU's marching Gaussians, against one axis at a time in double. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

/* Sums only what lies within the radius, so that a NaN spreads as far as it may. */
static void smooth_along(double *values, const int64_t size[3], int axis, double sigma) {
    const int64_t count = size[0] * size[1] * size[2];
    const int64_t stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const int radius = (int)lround(4 * sigma);
    double *smoothed = calloc((size_t)count, sizeof *smoothed);
    for (int64_t v = 0; v < count; v++) {
        const int64_t index = v / stride % size[axis];
        double total = 0;
        for (int k = -radius; k <= radius; k++) {
            const int64_t held =
                (int64_t)fmin(fmax((double)(index + k), 0), (double)size[axis] - 1);
            const double weight = k ? exp(-k * k / (2 * sigma * sigma)) : 1;
            smoothed[v] += weight * values[v + (held - index) * stride];
            total += weight;
        }
        smoothed[v] /= total;
    }
    memcpy(values, smoothed, (size_t)count * sizeof *values);
    free(smoothed);
}

static void check(voxcl_context *ctx, const int64_t size[3], const double sigma[3]) {
    uint64_t seed = 3;
    const voxcl_image_desc desc = plain_desc(VOXCL_FLOAT32, 1, size[0], size[1], size[2]);
    const int64_t count = size[0] * size[1] * size[2];
    float *given = malloc((size_t)count * sizeof *given);
    for (int64_t v = 0; v < count; v++)
        given[v] = v == 2 ? NAN : v == count - 3 ? -INFINITY : (float)random_unit(&seed);
    voxcl_image *input = image_of(&desc, given);
    double *expected = values_of(input);
    voxcl_gaussian_params params = voxcl_gaussian_defaults();
    for (int a = 0; a < 3; a++)
        smooth_along(expected, size, a, params.sigma[a] = sigma[a]);
    voxcl_error err = {0};
    voxcl_image *result = voxcl_gaussian(ctx, input, &params, &err);
    assert_clear(err);
    double *got = values_of(result);
    for (int64_t v = 0; v < count; v++)
        assert_true(isnan(expected[v])
                        ? isnan(got[v])
                        : got[v] == expected[v] || fabs(got[v] - expected[v]) < 1e-6);
    free(got);
    free(expected);
    free(given);
    voxcl_image_release(result);
    voxcl_image_release(input);
}

static void along_z(void **state) {
    check(*state, (const int64_t[]){5, 2, 35}, (const double[]){0, 0, 2.7});
}

static void along_x_and_y(void **state) {
    check(*state, (const int64_t[]){131, 19, 1}, (const double[]){1.2, 0.8, 0});
}

static void along_all_axes(void **state) {
    check(*state, (const int64_t[]){11, 7, 16}, (const double[]){1.2, 0.5, 0.8});
}

static int with_gpu_kernels(void **state) {
    /* PoCL would take long to compile what the simulator checks better. */
    const char *device = getenv("VOXCL_DEVICE");
    *state = open_context(device && strcmp(device, "oclgrind") == 0 ? "cpu-kernels" : "", 0, NULL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(along_z), cmocka_unit_test(along_x_and_y),
                                       cmocka_unit_test(along_all_axes)};
    return cmocka_run_group_tests(tests, with_gpu_kernels, without_context);
}
