/* The engine and the transfers beneath it, through resampling. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/match.h"
#include "model/pixel.h"
#include "reference.h"

static voxcl_image *noise(uint64_t seed, int64_t nx, int64_t ny, int64_t nz) {
    const voxcl_image_desc desc = {.grid = random_grid(&seed, nx, ny, nz), .type = VOXCL_FLOAT32};
    return random_image(&seed, &desc, 0, 1);
}

static voxcl_resample_params with_spacing(double spacing, voxcl_interp interp) {
    voxcl_resample_params params = voxcl_resample_defaults();
    params.spacing[0] = params.spacing[1] = params.spacing[2] = spacing;
    params.interp = interp;
    return params;
}

static void a_chain_moves_data_once_and_reuses_memory(void **state) {
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    voxcl_error err = {0};
    voxcl_image *image = noise(1, 21, 20, 19);
    const voxcl_grid grid = voxcl_image_describe(image)->grid;
    voxcl_resample_params params = voxcl_resample_defaults();
    voxcl_transform *shift =
        voxcl_transform_affine((const double[]){1, 0, 0, 0.3, 0, 1, 0, 0, 0, 0, 1, 0}, &err);
    params.like = &grid;
    params.transform = shift;
    for (int step = 0; step < 5; step++) {
        voxcl_image *next = voxcl_resample(ctx, image, &params, &err);
        voxcl_image_release(image);
        image = next;
    }
    assert_clear(err);
    free(values_of(image));
    free(values_of(image));
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_UPLOADS), 1);
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_DOWNLOADS), 1);
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_ALLOCATIONS), 2);
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_BUILT) +
                         voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_LOADED),
                     1);
    voxcl_transform_release(shift);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

/* More than the staging ring holds, and in pieces whose rows are not adjacent on the host. */
static void staged_transfers_keep_every_byte(void **state) {
    voxcl_error err = {0};
    voxcl_image *input = noise(2, 1201, 1003, 11);
    for (uint64_t budget = 0; budget <= 3 << 20; budget += 3 << 20) {
        voxcl_context *ctx = open_context("zero-copy", budget, NULL);
        voxcl_image *copy = voxcl_resample(ctx, input, NULL, &err);
        assert_clear(err);
        assert_same_pixels(input, copy);
        voxcl_image_release(copy);
        voxcl_context_release(ctx);
    }
    voxcl_image_release(input);
}

static void any_cut_of_any_turn_gives_the_same_bits(void **state) {
    uint64_t seed = 3;
    voxcl_error err = {0};
    for (int round = 0; round < 18; round++) {
        const char *disabled = round % 2 ? "cpu-kernels,zero-copy" : "";
        voxcl_image *input = noise(seed, 40 + random_below(&seed, 30), 40 + random_below(&seed, 30),
                                   40 + random_below(&seed, 30));
        voxcl_grid like = random_grid(&seed, 20 + random_below(&seed, 30),
                                      20 + random_below(&seed, 30), 20 + random_below(&seed, 30));
        double middle[3], centre[3];
        voxcl_grid_to_world(&voxcl_image_describe(input)->grid, (const double[]){15, 15, 15},
                            middle);
        voxcl_grid_to_world(&like, (const double[]){10, 10, 10}, centre);
        for (int a = 0; a < 3; a++)
            like.index_to_world[a][3] += middle[a] - centre[a];
        voxcl_resample_params params = voxcl_resample_defaults();
        params.like = &like;
        params.interp = (voxcl_interp)(VOXCL_INTERP_NEAREST + round % 3);
        const uint64_t budget = params.interp == VOXCL_INTERP_CUBIC
                                    ? 900000
                                    : 5000 + (uint64_t)random_below(&seed, 50000);
        voxcl_context *ctx = open_context(disabled, 0, NULL),
                      *small = open_context(disabled, budget, NULL);
        voxcl_image *whole = voxcl_resample(ctx, input, &params, &err),
                    *cut = voxcl_resample(small, input, &params, &err);
        assert_clear(err);
        assert_true(voxcl_context_count(small, VOXCL_COUNT_PIECES) > 1);
        assert_same_pixels(whole, cut);
        if (round < 6)
            assert_resampled(input, &params, whole, 3e-6);
        voxcl_image_release(input);
        voxcl_image_release(whole);
        voxcl_image_release(cut);
        voxcl_context_release(ctx);
        voxcl_context_release(small);
    }
}

/* Rows that run along the source's take a path of their own on a CPU, which a cut shifts. */
static void aligned_rows_give_the_same_bits_in_pieces(void **state) {
    voxcl_error err = {0};
    voxcl_image *input = noise(8, 701, 5, 6);
    const double steps[] = {0.37, 1.3, -0.9, 3.9, -4, 4.5};
    for (size_t round = 0; round < 2 * COUNT(steps); round++) {
        const double step = steps[round / 2];
        voxcl_grid like = voxcl_image_describe(input)->grid;
        like.size[0] = (int64_t)(708 / fabs(step));
        for (int r = 0; r < 3; r++) {
            double *row = like.index_to_world[r];
            row[3] += row[0] * (step < 0 ? 703.2 : -2.2) + row[1] * 0.3 - row[2] * 0.2;
            row[0] *= step;
        }
        voxcl_resample_params params = voxcl_resample_defaults();
        params.like = &like;
        params.interp = round % 2 ? VOXCL_INTERP_CUBIC : VOXCL_INTERP_LINEAR;
        voxcl_context *ctx = open_context("", 0, NULL),
                      *small = open_context("", round % 2 ? 100000 : 1500, NULL);
        voxcl_image *whole = voxcl_resample(ctx, input, &params, &err),
                    *cut = voxcl_resample(small, input, &params, &err);
        assert_clear(err);
        assert_resampled(input, &params, whole, 3e-6);
        assert_same_pixels(whole, cut);
        voxcl_image_release(whole);
        voxcl_image_release(cut);
        voxcl_context_release(ctx);
        voxcl_context_release(small);
    }
    voxcl_image_release(input);
}

static void the_least_budget_named_is_enough(void **state) {
    voxcl_error err = {0};
    voxcl_image *input = noise(4, 9, 8, 60);
    const voxcl_resample_params params = with_spacing(1.5, VOXCL_INTERP_CUBIC);
    voxcl_context *ctx = open_context("", 100, NULL);
    assert_null(voxcl_resample(ctx, input, &params, &err));
    const uint64_t least = strtoull(strrchr(err.message, ' '), NULL, 10) * 1024;
    assert_error(&err, VOXCL_ERROR_MEMORY, "the least that will do");
    voxcl_context_release(ctx);
    for (uint64_t budget = least - 1024; budget <= least; budget += 1024) {
        ctx = open_context("", budget, NULL);
        voxcl_image *result = voxcl_resample(ctx, input, &params, NULL);
        assert_int_equal(result != NULL, budget == least);
        voxcl_image_release(result);
        voxcl_context_release(ctx);
    }
    voxcl_image_release(input);
}

static bool cancel_at_third_call(void *user, const char *task, double done) {
    assert_true(done > 0 && done <= 1);
    return ++*(int *)user != 3;
}

static void progress_cancels_and_the_context_goes_on(void **state) {
    int calls = 0;
    voxcl_context *ctx = open_context(
        "", 20000, &(voxcl_listener){.progress = cancel_at_third_call, .user = &calls});
    voxcl_error err = {0};
    voxcl_image *input = noise(5, 30, 30, 30);
    assert_null(voxcl_resample(ctx, input, NULL, &err));
    assert_int_equal(calls, 3);
    assert_error(&err, VOXCL_ERROR_CANCELLED, "resample");
    voxcl_image *copy = voxcl_resample(ctx, input, NULL, &err);
    assert_same_pixels(input, copy);
    voxcl_image_release(copy);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void wrong_parameters_are_named_and_the_first_error_wins(void **state) {
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_error err = {0};
    voxcl_image *input = noise(6, 5, 5, 5);
    const struct {
        voxcl_resample_params params;
        const char *named;
    } wrong[] = {
        {with_spacing(-1, 0), "spacing"},
        {with_spacing(NAN, 0), "spacing"},
        {with_spacing(1, (voxcl_interp)99), "interp"},
        {{sizeof(voxcl_resample_params), .like = &(voxcl_grid){.size = {2, 2, 2}}}, "singular"},
        {{sizeof(voxcl_resample_params), .size = {4, 4}}, "no value for z"},
        {{sizeof(voxcl_resample_params), .type = VOXCL_INT16, .fill = NAN}, "fill"},
        {{0}, "struct_size"},
    };
    for (size_t w = 0; w < COUNT(wrong); w++) {
        assert_null(voxcl_resample(ctx, input, &wrong[w].params, &err));
        assert_null(voxcl_image_read("absent.nii", NULL, &err));
        assert_error(&err, VOXCL_ERROR_ARGUMENT, wrong[w].named);
    }
    assert_null(voxcl_resample(ctx, NULL, NULL, &err));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "`input` is NULL");
    assert_null(voxcl_transform_affine((const double[12]){1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1}, &err));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "singular");
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void a_shorter_struct_gets_the_defaults_for_the_rest(void **state) {
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_error err = {0};
    voxcl_image *input = noise(7, 5, 5, 5);
    voxcl_resample_params params = with_spacing(0.7, VOXCL_INTERP_LINEAR);
    params.type = VOXCL_UINT8;
    params.struct_size = offsetof(voxcl_resample_params, type);
    voxcl_image *result = voxcl_resample(ctx, input, &params, &err);
    assert_clear(err);
    assert_int_equal(voxcl_image_describe(result)->type, VOXCL_FLOAT32);
    voxcl_image_release(result);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
}

static void the_best_gpu_is_the_default_wherever_it_is_listed(void **state) {
    const voxcl_device_info devices[] = {
        {"EPYC", "Portable Computing Language", "", VOXCL_DEVICE_CPU, 256, 3000,
         .shares_host_memory = true},
        {"Iris Xe", "Intel", "", VOXCL_DEVICE_GPU, 96, 1400, .shares_host_memory = true},
        {"RTX 4060", "NVIDIA CUDA", "", VOXCL_DEVICE_GPU, 24, 2400, .shares_host_memory = false},
        {"RTX 4060 Ti", "NVIDIA CUDA", "", VOXCL_DEVICE_GPU, 34, 2500, .shares_host_memory = false},
    };
    const struct {
        const char *spec;
        size_t among, chosen;
    } cases[] = {{"auto", 4, 3}, {"auto", 3, 2}, {"auto", 2, 1}, {"auto", 1, 0},     {"GPU", 1, 1},
                 {"cpu", 4, 0},  {"pocl", 4, 0}, {"iris", 4, 1}, {"rtx 4060", 4, 2}, {"4060", 4, 3},
                 {"1", 4, 1},    {"4", 4, 4},    {"amd", 4, 4}};
    for (size_t c = 0; c < COUNT(cases); c++)
        assert_int_equal(vx_device_match(devices, cases[c].among, cases[c].spec), cases[c].chosen);
}

static void host_casts_round_and_clamp(void **state) {
    const double reals[] = {-1e30, -2.5, -0.7, 0.5, 1.5, 254.6, 0x1p63, 1e30, NAN};
    uint8_t bytes[COUNT(reals)];
    int64_t longs[COUNT(reals)];
    assert_int_equal(
        vx_cast(bytes, VOXCL_UINT8, reals, VOXCL_FLOAT64, COUNT(reals), VOXCL_ROUND_NEAREST), 6);
    assert_memory_equal(bytes, ((uint8_t[]){0, 0, 0, 0, 2, 255, 255, 255, 0}), sizeof bytes);
    vx_cast(longs, VOXCL_INT64, reals, VOXCL_FLOAT64, COUNT(reals), VOXCL_ROUND_TRUNCATE);
    assert_memory_equal(longs, ((int64_t[]){INT64_MIN, -2, 0, 0, 1, 254, INT64_MAX, INT64_MAX, 0}),
                        sizeof longs);
    const uint64_t large[] = {UINT64_MAX, (UINT64_C(1) << 60) + 1};
    assert_int_equal(vx_cast(longs, VOXCL_INT64, large, VOXCL_UINT64, 2, VOXCL_ROUND_NEAREST), 1);
    assert_memory_equal(longs, ((int64_t[]){INT64_MAX, (INT64_C(1) << 60) + 1}), sizeof large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_moves_data_once_and_reuses_memory),
        cmocka_unit_test(staged_transfers_keep_every_byte),
        cmocka_unit_test(any_cut_of_any_turn_gives_the_same_bits),
        cmocka_unit_test(aligned_rows_give_the_same_bits_in_pieces),
        cmocka_unit_test(the_least_budget_named_is_enough),
        cmocka_unit_test(progress_cancels_and_the_context_goes_on),
        cmocka_unit_test(wrong_parameters_are_named_and_the_first_error_wins),
        cmocka_unit_test(a_shorter_struct_gets_the_defaults_for_the_rest),
        cmocka_unit_test(the_best_gpu_is_the_default_wherever_it_is_listed),
        cmocka_unit_test(host_casts_round_and_clamp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
