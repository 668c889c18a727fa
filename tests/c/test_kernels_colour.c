/* Colour conversion against closed forms and the published colour bars. */
#include <math.h>
#include <stdlib.h>

#include "support_images.h"

static voxcl_image *convert(voxcl_context *ctx, voxcl_image *input, voxcl_colour_model source,
                            voxcl_colour_model to, voxcl_yuv yuv, voxcl_error *err) {
    const voxcl_colour_params params = {sizeof params, to, source, yuv, 0};
    return voxcl_colour(ctx, input, &params, err);
}

static void channels_move_exactly_and_grey_is_luma(void **state) {
    const struct {
        voxcl_colour_model source, to;
        int components;
        uint8_t given[4], expected[4];
    } cases[] = {{VOXCL_COLOUR_RGB, VOXCL_COLOUR_BGRA, 3, {1, 2, 3}, {3, 2, 1, 255}},
                 {VOXCL_COLOUR_BGRA, VOXCL_COLOUR_RGBA, 4, {1, 2, 3, 4}, {3, 2, 1, 4}},
                 {VOXCL_COLOUR_RGBA, VOXCL_COLOUR_BGR, 4, {1, 2, 3, 4}, {3, 2, 1}},
                 {VOXCL_COLOUR_NONE, VOXCL_COLOUR_RGB, 1, {7}, {7, 7, 7}},
                 {VOXCL_COLOUR_GREY_ALPHA, VOXCL_COLOUR_RGBA, 2, {7, 9}, {7, 7, 7, 9}},
                 {VOXCL_COLOUR_RGB, VOXCL_COLOUR_GREY, 3, {255, 0, 0}, {76}},
                 {VOXCL_COLOUR_BGR, VOXCL_COLOUR_GREY, 3, {255, 0, 0}, {29}},
                 {VOXCL_COLOUR_RGBA, VOXCL_COLOUR_GREY_ALPHA, 4, {0, 255, 0, 5}, {150, 5}}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        voxcl_image_desc desc = plain_desc(VOXCL_UINT8, cases[c].components, 1, 1, 1);
        desc.colour = cases[c].source;
        voxcl_image *input = image_of(&desc, cases[c].given);
        voxcl_image *output = convert(*state, input, VOXCL_COLOUR_NONE, cases[c].to, 0, NULL);
        assert_pixels(output, cases[c].expected);
        assert_int_equal(voxcl_image_describe(output)->colour, cases[c].to);
        voxcl_image_release(input);
        voxcl_image_release(output);
    }
    const voxcl_image_desc desc = plain_desc(VOXCL_FLOAT32, 3, 2, 1, 1);
    voxcl_image *input = image_of(&desc, (const float[]){0.3F, 0.3F, 0.3F, 1, INFINITY, 2});
    voxcl_image *output =
        convert(*state, input, VOXCL_COLOUR_RGB, VOXCL_COLOUR_GREY_ALPHA, 0, NULL);
    assert_pixels(output, (const float[]){0.3F, 1, INFINITY, 1});
    voxcl_image_release(input);
    voxcl_image_release(output);
}

/* Bilinear demosaicing is exact on planes. At an edge, the mirror gives the next value inward. */
static void bayer_recovers_planes_of_colour(void **state) {
    enum {
        NX = 7,
        NY = 5
    };
    const char *const patterns[] = {"\0\1\1\2", "\2\1\1\0", "\1\0\2\1", "\1\2\0\1"};
    const int planes[3][3] = {{200, -8, 4}, {60, 4, 12}, {10, 12, 8}};
    for (int p = 0; p < 4; p++) {
        uint8_t mosaic[NY][NX];
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++) {
                const int *plane = planes[(int)patterns[p][y % 2 * 2 + x % 2]];
                mosaic[y][x] = (uint8_t)(plane[0] + plane[1] * x + plane[2] * y);
            }
        const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, NX, NY, 1);
        voxcl_image *input = image_of(&desc, mosaic);
        voxcl_image *output =
            convert(*state, input, (voxcl_colour_model)(VOXCL_COLOUR_BAYER_RGGB + p),
                    VOXCL_COLOUR_RGB, 0, NULL);
        double *rgb = values_of(output);
        for (int v = 0; v < NX * NY * 3; v++) {
            const int x = v / 3 % NX, y = v / 3 / NX, *plane = planes[v % 3];
            const int slack =
                abs(plane[1]) * (x == 0 || x == NX - 1) + abs(plane[2]) * (y == 0 || y == NY - 1);
            assert_true(fabs(rgb[v] - (plane[0] + plane[1] * x + plane[2] * y)) <= slack);
        }
        free(rgb);
        voxcl_image_release(input);
        voxcl_image_release(output);
    }
}

static void yuv_gives_the_colour_bars(void **state) {
    /* Y, U and V of red, green and blue at full strength, then a pair of black and white. */
    const uint8_t bars[3][4][4] = {
        {{81, 90, 81, 240}, {145, 54, 145, 34}, {41, 240, 41, 110}, {16, 128, 235, 128}},
        {{63, 102, 63, 240}, {173, 42, 173, 26}, {32, 240, 32, 118}, {16, 128, 235, 128}},
        {{76, 85, 76, 255}, {150, 44, 150, 21}, {29, 255, 29, 107}, {0, 128, 255, 128}}};
    for (voxcl_yuv standard = VOXCL_YUV_BT601; standard <= VOXCL_YUV_JPEG; standard++)
        for (int swapped = 0; swapped < 2; swapped++) {
            uint8_t packed[16];
            for (int b = 0; b < 16; b++)
                packed[b ^ swapped] = bars[standard][b / 4][b % 4];
            const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 2, 4, 2, 1);
            voxcl_image *input = image_of(&desc, packed);
            voxcl_image *output =
                convert(*state, input, swapped ? VOXCL_COLOUR_UYVY : VOXCL_COLOUR_YUYV,
                        VOXCL_COLOUR_RGB, standard, NULL);
            double *rgb = values_of(output);
            /* The bars themselves are rounded to 8 bits. */
            for (int v = 0; v < 24; v++)
                assert_true(fabs(rgb[v] - 255 * (v < 18 ? v / 6 == v % 3 : v >= 21)) <= (v < 18));
            free(rgb);
            voxcl_image_release(input);
            voxcl_image_release(output);
        }
}

static void yuv_levels_scale_to_16_bits(void **state) {
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT16, 2, 2, 1, 1);
    voxcl_image *input = image_of(&desc, (const uint16_t[]){16 << 8, 128 << 8, 235 << 8, 128 << 8});
    voxcl_image *output =
        convert(*state, input, VOXCL_COLOUR_YUYV, VOXCL_COLOUR_BGRA, VOXCL_YUV_BT709, NULL);
    assert_pixels(output, (const uint16_t[]){0, 0, 0, 65535, 65535, 65535, 65535, 65535});
    voxcl_image_release(input);
    voxcl_image_release(output);
}

static void pieces_do_not_change_the_result(void **state) {
    voxcl_context *small = open_context("", 600, NULL);
    const voxcl_colour_model sources[] = {VOXCL_COLOUR_BAYER_GRBG, VOXCL_COLOUR_UYVY,
                                          VOXCL_COLOUR_BGR};
    uint64_t seed = 6;
    for (size_t s = 0; s < COUNT(sources); s++) {
        voxcl_error err = {0};
        const voxcl_image_desc desc = {random_grid(&seed, 134, 5, 1), VOXCL_UINT8, .frames = 2,
                                       .colour = sources[s]};
        voxcl_image *input = random_image(&seed, &desc, 0, 255);
        const uint64_t before = voxcl_context_count(small, VOXCL_COUNT_PIECES);
        voxcl_image *cut = convert(small, input, VOXCL_COLOUR_NONE, VOXCL_COLOUR_RGBA, 0, &err);
        voxcl_image *whole = convert(*state, input, VOXCL_COLOUR_NONE, VOXCL_COLOUR_RGBA, 0, &err);
        assert_clear(err);
        assert_true(voxcl_context_count(small, VOXCL_COUNT_PIECES) - before > 10);
        assert_same_pixels(cut, whole);
        voxcl_image_release(input);
        voxcl_image_release(cut);
        voxcl_image_release(whole);
    }
    voxcl_context_release(small);
}

static void what_cannot_be_converted_is_named(void **state) {
    const struct {
        voxcl_image_desc desc;
        voxcl_colour_model source, to;
        voxcl_code code;
        const char *message;
    } cases[] = {
#define REFUSED(type, components, nx, source, to, code, message)                       \
    {plain_desc(type, components, nx, 2, 1), VOXCL_COLOUR_##source, VOXCL_COLOUR_##to, \
     VOXCL_ERROR_##code, message}
        REFUSED(VOXCL_UINT8, 3, 2, NONE, RGB, ARGUMENT, "no colour model"),
        REFUSED(VOXCL_UINT8, 3, 2, LAB, RGB, UNSUPPORTED, "lab cannot"),
        REFUSED(VOXCL_UINT8, 3, 2, RGB, YUYV, UNSUPPORTED, "cannot be yuyv"),
        REFUSED(VOXCL_UINT8, 3, 2, RGBA, RGB, ARGUMENT, "4 component"),
        REFUSED(VOXCL_UINT8, 2, 3, YUYV, RGB, ARGUMENT, "even"),
        REFUSED(VOXCL_FLOAT32, 2, 2, YUYV, RGB, ARGUMENT, "not float32"),
        REFUSED(VOXCL_UINT8, 1, 1, BAYER_RGGB, RGB, ARGUMENT, "2 x 2")};
    for (size_t c = 0; c < COUNT(cases); c++) {
        voxcl_error err = {0};
        voxcl_image *input = voxcl_image_create(&cases[c].desc, &err);
        assert_null(convert(*state, input, cases[c].source, cases[c].to, 0, &err));
        assert_error(&err, cases[c].code, cases[c].message);
        voxcl_image_release(input);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_move_exactly_and_grey_is_luma),
        cmocka_unit_test(bayer_recovers_planes_of_colour),
        cmocka_unit_test(yuv_gives_the_colour_bars),
        cmocka_unit_test(yuv_levels_scale_to_16_bits),
        cmocka_unit_test(pieces_do_not_change_the_result),
        cmocka_unit_test(what_cannot_be_converted_is_named),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
