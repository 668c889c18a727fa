/* Boxes that are computed from parts of the input, and streams of boxes. */
#include <stdlib.h>

#include "engine/stream.h"
#include "support.h"

static voxcl_image *part_of(voxcl_image *image, const voxcl_box *box) {
    voxcl_error err = {0};
    voxcl_image_desc desc = *voxcl_image_describe(image);
    desc.grid = voxcl_grid_make(box->size, NULL, NULL, NULL);
    desc.frames = 1;
    voxcl_pixels pixels;
    voxcl_image_map(image, box, VOXCL_READ, &pixels, &err);
    voxcl_image *part = voxcl_image_from_pixels(&desc, &pixels, &err);
    voxcl_image_unmap(image, VOXCL_READ, &err);
    assert_clear(err);
    return part;
}

static voxcl_box random_box(uint64_t *seed, const voxcl_image_desc *desc) {
    voxcl_box box = {.frame = random_below(seed, desc->frames)};
    for (int a = 0; a < 3; a++) {
        box.start[a] = random_below(seed, desc->grid.size[a]);
        box.size[a] = 1 + random_below(seed, desc->grid.size[a] - box.start[a]);
    }
    return box;
}

static void boxes_equal_the_whole_result(void **state) {
    uint64_t seed = 7;
    voxcl_error err = {0};
    const voxcl_image_desc desc = {
        .grid = random_grid(&seed, 13, 9, 7), .type = VOXCL_FLOAT32, .frames = 2};
    voxcl_image *input = random_image(&seed, &desc, 0, 1);
    voxcl_resample_params params = voxcl_resample_defaults();
    params.size[0] = params.size[1] = params.size[2] = 11;
    voxcl_context *ctx = open_context("zero-copy", 2000, NULL);
    voxcl_image *whole = voxcl_resample(ctx, input, &params, &err);
    voxcl_plan *plan =
        voxcl_plan_create(ctx, voxcl_operation_find("resample"), input, &params, &err);
    assert_clear(err);
    for (int trial = 0; trial < 6; trial++) {
        const voxcl_box box = random_box(&seed, voxcl_image_describe(voxcl_plan_output(plan)));
        voxcl_box needed;
        assert_true(voxcl_plan_needs(plan, &box, &needed, &err));
        voxcl_image *part = part_of(input, &needed), *expected = part_of(whole, &box);
        voxcl_image *got = voxcl_plan_run(plan, &box, part, &err);
        assert_clear(err);
        assert_same_pixels(got, expected);
        assert_null(voxcl_plan_run(plan, &box, input, &err));
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "one frame of");
        voxcl_image_release(got);
        voxcl_image_release(expected);
        voxcl_image_release(part);
    }
    assert_true(voxcl_context_count(ctx, VOXCL_COUNT_BYTES_PEAK) <= 2000);
    voxcl_plan_release(plan);
    voxcl_image_release(whole);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void a_plan_holds_no_pixels(void **state) {
    voxcl_error err = {0};
    const int64_t size[3] = {20000, 20000, 20000};
    const voxcl_image_desc desc = {.grid = voxcl_grid_make(size, NULL, NULL, NULL),
                                   .type = VOXCL_UINT16};
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_image *blank = voxcl_image_create(&desc, &err);
    voxcl_plan *plan = voxcl_plan_create(ctx, voxcl_operation_find("resample"), blank, NULL, &err);
    voxcl_plan *inputless =
        voxcl_plan_create(ctx, voxcl_operation_find("jacobian"), blank, NULL, &err);
    const voxcl_box far = {{19000, 19000, 19000}, {10, 10, 10}, 0};
    voxcl_box needed = {0};
    voxcl_plan_needs(plan, &far, &needed, &err);
    assert_clear(err);
    for (int a = 0; a < 3; a++) {
        assert_in_range(needed.start[a], 18996, 19000);
        assert_in_range(needed.start[a] + needed.size[a], 19010, 19014);
    }
    assert_false(voxcl_plan_needs(inputless, &far, &needed, &err));
    assert_error(&err, VOXCL_ERROR_UNSUPPORTED, "whole image");
    voxcl_plan_release(inputless);
    voxcl_plan_release(plan);
    voxcl_image_release(blank);
    voxcl_context_release(ctx);
}

static void a_stream_brings_each_box(void **state) {
    uint64_t seed = 8;
    voxcl_error err = {0};
    const voxcl_image_desc desc = {
        .grid = random_grid(&seed, 9, 5, 7), .type = VOXCL_FLOAT32, .frames = 2};
    voxcl_image *image = random_image(&seed, &desc, 0, 1);
    double *values = values_of(image);
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    vx_stream stream = {.ctx = ctx, .image = image};
    for (int trial = 0; trial < 12; trial++) {
        if (trial == 9)
            voxcl_image_place(ctx, image, VOXCL_BUFFER, &err);
        const voxcl_box box = random_box(&seed, &desc);
        const int64_t last[3] = {box.start[0] + box.size[0] - 1, box.start[1] + box.size[1] - 1,
                                 box.start[2] + box.size[2] - 1};
        vx_view view;
        float held[2 * 7 * 5 * 9];
        assert_true(vx_stream_next(&stream, &box, &view, &err));
        assert_true(vx_buffer_to_table(view.buffer, held, &err));
        assert_true(held[vx_view_offset(&view, last, 1)] ==
                    values[((box.frame * 7 + last[2]) * 5 + last[1]) * 9 + last[0]]);
    }
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_UPLOADS), 10);
    vx_stream_end(&stream);
    free(values);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_equal_the_whole_result),
        cmocka_unit_test(a_plan_holds_no_pixels),
        cmocka_unit_test(a_stream_brings_each_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
