/* The filter of docs/architecture.md, which Example.cmake takes from that page. */
#include <stdlib.h>

#include "base/sizes.h"
#include "mean.h"
#include "support.h"

enum {
    NX = 37,
    NY = 13,
    NZ = 7,
    COMPONENTS = 2,
    FRAME = NX * NY * NZ * COMPONENTS,
    FRAMES = 2
};

/* Along one axis, in place. Three of these make the mean of a box. */
static void average_lines(double *values, int stride, int length, int radius) {
    for (int v = 0; v < FRAME * FRAMES; v++) {
        if (v / stride % length)
            continue;
        double line[NX] = {0};
        for (int i = 0; i < length; i++)
            for (int k = i - radius; k <= i + radius; k++)
                line[i] += values[v + VX_MIN(VX_MAX(k, 0), length - 1) * stride];
        for (int i = 0; i < length; i++)
            values[v + i * stride] = line[i] / (2 * radius + 1);
    }
}

static void it_gives_the_mean_whole_and_in_pieces(void **state) {
    voxcl_context *ctx = open_context(*state, 0, NULL),
                  *small = open_context(*state, 16 << 10, NULL);
    voxcl_error err = {0};
    uint64_t seed = 5;
    const voxcl_image_desc desc = {.grid = random_grid(&seed, NX, NY, NZ),
                                   .type = VOXCL_INT16,
                                   .components = COMPONENTS,
                                   .frames = FRAMES};
    voxcl_image *input = random_image(&seed, &desc, -1000, 1000);
    double *expected = values_of(input);
    voxcl_mean_params params = voxcl_mean_defaults();
    params.radius[0] = 3;
    params.radius[1] = 2;
    average_lines(expected, COMPONENTS, NX, 3);
    average_lines(expected, COMPONENTS * NX, NY, 2);
    average_lines(expected, COMPONENTS * NX * NY, NZ, 1);

    voxcl_image *pieces =
        voxcl_operation_run(small, voxcl_operation_find("mean"), input, &params, &err);
    voxcl_image *whole = voxcl_mean(ctx, input, &params, &err);
    assert_clear(err);
    assert_true(voxcl_context_count(small, VOXCL_COUNT_PIECES) > (uint64_t)2 * FRAMES);
    assert_int_equal(voxcl_image_describe(whole)->type, VOXCL_FLOAT32);
    double *got = values_of(whole);
    for (int v = 0; v < FRAME * FRAMES; v++)
        assert_float_equal(got[v], expected[v], 1e-3);
    assert_same_pixels(whole, pieces);

    free(got);
    free(expected);
    voxcl_image_release(pieces);
    voxcl_image_release(whole);
    voxcl_image_release(input);
    voxcl_context_release(small);
    voxcl_context_release(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(it_gives_the_mean_whole_and_in_pieces, ""),
        cmocka_unit_test_prestate(it_gives_the_mean_whole_and_in_pieces, "zero-copy,cpu-kernels"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
