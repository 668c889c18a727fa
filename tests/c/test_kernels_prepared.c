/* Prepared pipelines, fused steps and live fields give the bits of the single operations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

static int warnings;

static void count_warning(void *user, const char *message) {
    warnings++;
}

static const voxcl_listener listener = {.warning = count_warning};

static int with_own_shape(void **state) {
    *state = open_context("", 0, &listener);
    return 0;
}

static int with_gpu_shape(void **state) {
    *state = open_context("zero-copy,cpu-kernels", 0, &listener);
    return 0;
}

static voxcl_image *noise(uint64_t seed, voxcl_type type, int components, double low, double high) {
    uint64_t one_grid = 7;
    const voxcl_image_desc desc = {random_grid(&one_grid, 11, 7, 5), type,
                                   .components = components};
    return random_image(&seed, &desc, low, high);
}

typedef struct step {
    const char *name;
    const void *params;
} step;

static voxcl_pipeline *pipeline_of(const step *steps) {
    voxcl_error err = {0};
    voxcl_pipeline *pipeline = voxcl_pipeline_create(&err);
    for (; steps->name; steps++)
        voxcl_pipeline_add(pipeline, voxcl_operation_find(steps->name), steps->params, &err);
    assert_clear(err);
    return pipeline;
}

static void assert_as_single_steps(voxcl_context *ctx, const step *steps, voxcl_image *input,
                                   voxcl_image *result) {
    voxcl_error err = {0};
    voxcl_image *image = voxcl_image_retain(input);
    for (; steps->name; steps++) {
        voxcl_image *next =
            voxcl_operation_run(ctx, voxcl_operation_find(steps->name), image, steps->params, &err);
        voxcl_image_release(image);
        image = next;
    }
    assert_clear(err);
    assert_same_pixels(result, image);
    voxcl_image_release(image);
}

static void enqueue(voxcl_prepared *prepared, voxcl_image *input, voxcl_image *output) {
    voxcl_error err = {0};
    voxcl_image_release(voxcl_prepared_enqueue(prepared, input, output, &err));
    assert_clear(err);
}

static uint64_t traffic(const voxcl_context *ctx) {
    static const voxcl_counter counters[] = {VOXCL_COUNT_ALLOCATIONS, VOXCL_COUNT_UPLOADS,
                                             VOXCL_COUNT_DOWNLOADS, VOXCL_COUNT_TABLES,
                                             VOXCL_COUNT_WAITS};
    uint64_t sum = 0;
    for (size_t c = 0; c < COUNT(counters); c++)
        sum += voxcl_context_count(ctx, counters[c]);
    return sum;
}

static voxcl_transform *copy_of_field(voxcl_image *field) {
    float *vectors = calloc(value_count(field), sizeof *vectors);
    voxcl_image_read_region(field, NULL, &(voxcl_pixels){.data = vectors}, NULL, NULL);
    voxcl_transform *copy =
        voxcl_transform_field(&voxcl_image_describe(field)->grid, vectors, NULL);
    free(vectors);
    assert_non_null(copy);
    return copy;
}

static void a_hundred_rounds_need_no_allocation_transfer_or_wait(void **state) {
    voxcl_context *ctx = *state;
    voxcl_error err = {0};
    voxcl_image *start = noise(1, VOXCL_FLOAT32, 1, 0, 1),
                *source = noise(2, VOXCL_FLOAT32, 1, 0, 0.1),
                *vectors = noise(3, VOXCL_FLOAT32, 3, -1, 1);
    voxcl_arithmetic_params halve = voxcl_arithmetic_defaults(), plus = halve;
    halve.value = 0.5;
    voxcl_image *field = voxcl_multiply(ctx, vectors, &halve, &err);
    voxcl_transform *live = voxcl_transform_live_field(field, &err);
    voxcl_resample_params warp = voxcl_resample_defaults();
    warp.transform = live;
    warp.interp = VOXCL_INTERP_LINEAR;
    warp.fill = 0;
    voxcl_gaussian_params smooth = voxcl_gaussian_defaults();
    smooth.sigma[0] = smooth.sigma[1] = smooth.sigma[2] = 0.7;
    plus.other = source;
    const step steps[] = {{"resample", &warp}, {"gaussian", &smooth}, {"add", &plus}, {0}};
    voxcl_pipeline *pipeline = pipeline_of(steps);
    voxcl_prepared *prepared = voxcl_pipeline_prepare(ctx, pipeline, start, &err);
    voxcl_image *images[2] = {voxcl_prepared_enqueue(prepared, start, NULL, &err),
                              voxcl_prepared_enqueue(prepared, start, NULL, &err)};
    assert_clear(err);
    assert_true(voxcl_prepared_replays(prepared));
    const uint64_t before = traffic(ctx), launches = voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES);
    for (int round = 0; round < 100; round++)
        enqueue(prepared, images[round % 2], images[!(round % 2)]);
    assert_int_equal(traffic(ctx), before);
    assert_true(voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES) >= launches + 300);
    assert_false(voxcl_image_is_valid_in(field, VOXCL_HOST));

    /* The field and the other image are read as they are at each run. */
    for (int round = 0; round < 2; round++) {
        voxcl_transform *fixed = copy_of_field(field);
        warp.transform = fixed;
        assert_as_single_steps(ctx, steps, images[1], images[0]);
        voxcl_transform_release(fixed);
        voxcl_image_copy_region(field, NULL, vectors, NULL, &err);
        voxcl_image_copy_region(source, NULL, start, NULL, &err);
        enqueue(prepared, images[1], images[0]);
    }
    assert_true(voxcl_prepared_collect(prepared, &err));
    voxcl_prepared_release(prepared);
    voxcl_pipeline_release(pipeline);
    voxcl_transform_release(live);
    voxcl_image *all[] = {start, source, vectors, field, images[0], images[1]};
    for (size_t i = 0; i < COUNT(all); i++)
        voxcl_image_release(all[i]);
}

static void five_pointwise_steps_are_one_launch(void **state) {
    voxcl_context *ctx = *state;
    voxcl_error err = {0};
    voxcl_image *input = noise(1, VOXCL_INT16, 3, -900, 900),
                *gain = noise(2, VOXCL_FLOAT32, 3, 0, 2), *mask = noise(3, VOXCL_UINT8, 1, 0, 2);
    voxcl_arithmetic_params times = voxcl_arithmetic_defaults(), plus = times, shift = times;
    shift.value = 30000;
    times.other = plus.other = gain;
    times.type = VOXCL_FLOAT32;
    voxcl_mask_params inside = voxcl_mask_defaults();
    inside.mask = mask;
    voxcl_cast_params narrow = voxcl_cast_defaults();
    narrow.type = VOXCL_INT16;
    const step steps[] = {{"add", &shift},   {"multiply", &times}, {"add", &plus},
                          {"mask", &inside}, {"cast", &narrow},    {0}};
    voxcl_pipeline *pipeline = pipeline_of(steps);
    const uint64_t launches = voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES);
    warnings = 0;
    voxcl_image *result = voxcl_pipeline_run(ctx, pipeline, input, &err);
    assert_clear(err);
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES), launches + 1);
    assert_int_equal(warnings, 1);
    assert_as_single_steps(ctx, steps, input, result);

    voxcl_prepared *prepared = voxcl_pipeline_prepare(ctx, pipeline, input, &err);
    warnings = 0;
    for (int round = 0; round < 3; round++)
        enqueue(prepared, input, result);
    assert_int_equal(warnings, 0);
    for (int again = 0; again < 2; again++) {
        assert_true(voxcl_prepared_collect(prepared, &err));
        assert_int_equal(warnings, 1);
    }
    voxcl_prepared_release(prepared);
    voxcl_pipeline_release(pipeline);
    voxcl_image *all[] = {input, gain, mask, result};
    for (size_t i = 0; i < COUNT(all); i++)
        voxcl_image_release(all[i]);
}

/* The first image is the other one too, which a recording cannot tell apart. */
static void an_input_that_was_also_an_operand_is_replaced_alone(void **state) {
    voxcl_context *ctx = *state;
    voxcl_error err = {0};
    voxcl_image *first = noise(1, VOXCL_FLOAT32, 1, 0, 9),
                *second = noise(2, VOXCL_FLOAT32, 1, 0, 9);
    voxcl_arithmetic_params minus = voxcl_arithmetic_defaults();
    minus.other = first;
    const step steps[] = {{"subtract", &minus}, {0}};
    voxcl_pipeline *pipeline = pipeline_of(steps);
    voxcl_prepared *prepared = voxcl_pipeline_prepare(ctx, pipeline, first, &err);
    voxcl_image *result = voxcl_prepared_enqueue(prepared, second, NULL, &err);
    assert_as_single_steps(ctx, steps, second, result);
    assert_null(voxcl_prepared_enqueue(prepared, second, first, &err));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "also an image that the steps read");
    voxcl_image *narrow = noise(3, VOXCL_UINT8, 1, 0, 9);
    assert_null(voxcl_prepared_enqueue(prepared, second, narrow, &err));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "11 x 7 x 5 voxels of 1 x float32");
    assert_true(voxcl_pipeline_add_text(pipeline, "median", NULL, &err));
    assert_null(voxcl_prepared_enqueue(prepared, second, NULL, &err));
    assert_error(&err, VOXCL_ERROR_STATE, "a step was added");
    voxcl_prepared_release(prepared);
    voxcl_pipeline_release(pipeline);
    voxcl_image *all[] = {first, second, result, narrow};
    for (size_t i = 0; i < COUNT(all); i++)
        voxcl_image_release(all[i]);
}

static void a_live_field_off_the_grid_equals_its_copy(void **state) {
    voxcl_context *ctx = *state;
    voxcl_error err = {0};
    voxcl_image *input = noise(1, VOXCL_FLOAT32, 1, 0, 1),
                *field = noise(2, VOXCL_FLOAT32, 3, -1, 1);
    voxcl_transform *live = voxcl_transform_live_field(field, &err), *fixed = copy_of_field(field);
    voxcl_resample_params warp = voxcl_resample_defaults();
    warp.size[0] = warp.size[1] = warp.size[2] = 9;
    warp.transform = live;
    voxcl_image *result = voxcl_resample(ctx, input, &warp, &err);
    warp.transform = fixed;
    assert_as_single_steps(ctx, (const step[]){{"resample", &warp}, {0}}, input, result);
    voxcl_transform_release(live);
    voxcl_transform_release(fixed);
    voxcl_image_release(result);
    voxcl_image_release(field);
    voxcl_image_release(input);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_rounds_need_no_allocation_transfer_or_wait),
        cmocka_unit_test(five_pointwise_steps_are_one_launch),
        cmocka_unit_test(an_input_that_was_also_an_operand_is_replaced_alone),
        cmocka_unit_test(a_live_field_off_the_grid_equals_its_copy),
    };
    return cmocka_run_group_tests(tests, with_own_shape, without_context) +
           cmocka_run_group_tests(tests, with_gpu_shape, without_context);
}
