/* Each of argmax's kernel paths, against the best of the scores that `resample` gives. */
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "support_warps.h"

#define GPU_PATHS "cpu-kernels,zero-copy"

typedef struct scenario {
    const char *disabled;
    const char *chain; /* as for random_chain, or NULL */
    voxcl_interp interp;
    int components, frames;
    uint64_t memory;
} scenario;

static void check_against_resampling(void **state) {
    const scenario *how = *state;
    uint64_t seed = 5;
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(how->disabled, how->memory, NULL),
                  *roomy = open_context(how->disabled, 0, NULL);
    const voxcl_image_desc desc = {.grid = random_grid(&seed, 7, 5, 6),
                                   .type = VOXCL_FLOAT32,
                                   .components = how->components,
                                   .frames = how->frames};
    const voxcl_grid like = grid_about(&desc.grid, 9, 5, 11, 1.23);
    voxcl_image *scores = random_image(&seed, &desc, 1, 2);
    voxcl_transform *transform = how->chain ? random_chain(&seed, how->chain, &like) : NULL;
    voxcl_argmax_params params = voxcl_argmax_defaults();
    voxcl_resample_params each = voxcl_resample_defaults();
    params.like = each.like = &like;
    params.transform = each.transform = transform;
    params.interp = each.interp = how->interp;
    voxcl_image *result = voxcl_argmax(ctx, scores, &params, &err),
                *resampled = voxcl_resample(roomy, scores, &each, &err);
    assert_clear(err);
    double *labels = values_of(result), *values = values_of(resampled), highest_label = 0;
    const int64_t voxels = vx_volume(like.size), stride = how->frames > 1 ? voxels : 1;
    for (int64_t voxel = 0; voxel < voxels; voxel++) {
        const double *own = values + voxel * how->components;
        for (int rival = 0; rival < how->frames * how->components; rival++)
            assert_true(own[(int64_t)labels[voxel] * stride] > own[rival * stride] - 1e-4);
        assert_true(own[0] != 0 || labels[voxel] == 0);
        highest_label = fmax(highest_label, labels[voxel]);
    }
    assert_true(highest_label == how->frames * how->components - 1);
    free(values);
    free(labels);
    voxcl_image_release(resampled);
    voxcl_image_release(result);
    voxcl_image_release(scores);
    voxcl_transform_release(transform);
    voxcl_context_release(roomy);
    voxcl_context_release(ctx);
}

static void half_floats_are_numbers_and_nan_is_refused(void **state) {
    /* -2 and 1; -1 and the least subnormal; -infinity and 0. */
    uint16_t bits[] = {0xc000, 0x3c00, 0xbc00, 0x0001, 0xfc00, 0x0000};
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make((const int64_t[]){2, 1, 1}, NULL, NULL, NULL),
        .type = VOXCL_UINT16,
        .frames = 3};
    voxcl_argmax_params params = voxcl_argmax_defaults();
    params.float16 = true;
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(GPU_PATHS, 0, NULL);
    voxcl_image *scores = voxcl_image_from_pixels(&desc, &(voxcl_pixels){.data = bits}, &err),
                *result = voxcl_argmax(ctx, scores, &params, &err);
    assert_clear(err);
    double *labels = values_of(result);
    assert_true(labels[0] == 1 && labels[1] == 0);
    free(labels);
    voxcl_image_release(result);
    voxcl_image_release(scores);
    bits[3] = 0x7e00;
    scores = voxcl_image_from_pixels(&desc, &(voxcl_pixels){.data = bits}, &err);
    assert_null(voxcl_argmax(ctx, scores, &params, &err));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "NaN");
    voxcl_image_release(scores);
    voxcl_context_release(ctx);
}

#define CASE(name, ...)                                                \
    {                                                                  \
        name, check_against_resampling, .initial_state = &(scenario) { \
            __VA_ARGS__                                                \
        }                                                              \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE("along the axes", "", NULL, VOXCL_INTERP_LINEAR, 1, 5, 0),
        CASE("along the axes on a GPU", GPU_PATHS, NULL, VOXCL_INTERP_LINEAR, 1, 5, 0),
        CASE("components through a matrix", "", "m", VOXCL_INTERP_NEAREST, 3, 1, 0),
        CASE("through a field on a GPU", GPU_PATHS, "vm", VOXCL_INTERP_LINEAR, 1, 6, 0),
        CASE("streamed on a GPU", GPU_PATHS, NULL, VOXCL_INTERP_LINEAR, 1, 5, 3000),
        CASE("cubic on a GPU", GPU_PATHS, NULL, VOXCL_INTERP_CUBIC, 1, 2, 0),
        cmocka_unit_test(half_floats_are_numbers_and_nan_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
