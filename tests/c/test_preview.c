/* The preview on odd grids, where the sanitizers watch its bounds. The pictures themselves are
 * checked in tests/python. */
#include "voxcl/preview.h"

#include <stdlib.h>

#include "support.h"

static void any_grid_gives_a_picture_that_holds_the_window(void **state) {
    uint64_t seed = 4;
    for (int turn = 0; turn < 300; turn++) {
        int64_t size[3];
        for (int a = 0; a < 3; a++)
            size[a] = 1 + random_below(&seed, 6);
        voxcl_image_desc desc = {.grid = random_grid(&seed, size[0], size[1], size[2]),
                                 .type = (voxcl_type)(VOXCL_UINT8 + turn % 10),
                                 .frames = 1 + turn % 2};
        voxcl_image *image = random_image(&seed, &desc, 10, 30);
        voxcl_preview_options options = voxcl_preview_defaults();
        options.window = (const double[]){0, 255};
        options.frame = desc.frames - 1;
        options.size = 1 + random_below(&seed, 40);
        voxcl_error err = {0};
        voxcl_image *picture = voxcl_preview(image, &options, &err);
        assert_clear(err);

        /* All but the letters is grey: black, or one of the image's values. */
        double *values = values_of(picture);
        for (const double *rgb = values; rgb < values + value_count(picture); rgb += 3)
            if (rgb[0] == rgb[2] && rgb[0] != 0)
                assert_in_range((int)rgb[0], 10, 30);
        free(values);
        voxcl_image_release(picture);

        options.window = turn % 30 ? options.window : NULL;
        options.labels = image;
        voxcl_image_release(voxcl_preview(image, &options, &err));
        assert_clear(err);
        assert_false(voxcl_image_unmap(image, VOXCL_READ, NULL));
        voxcl_image_release(image);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_grid_gives_a_picture_that_holds_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
