/* Boxes large enough for pinned staging and threaded copies, which small tests never reach. */
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

static void a_large_box_moves_through_every_place(void **state) {
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT16, 3, 211, 157, 61);
    const size_t row = (size_t)211 * 6, slice = row * 157, bytes = slice * 61;
    const voxcl_box from = {{3, 1, 2}, {199, 151, 57}, 0}, to = {{9, 5, 0}, {199, 151, 57}, 0};
    const size_t from_at = 2 * slice + row + (size_t)3 * 6, to_at = 5 * row + (size_t)9 * 6;
    uint64_t seed = 7;
    unsigned char *given = random_bytes(&seed, bytes), *found = malloc(bytes);
    unsigned char *expected = memcpy(malloc(bytes), given, bytes);
    for (size_t z = 0; z < 57; z++)
        for (size_t y = 0; y < 151; y++)
            memcpy(expected + to_at + z * slice + y * row, given + from_at + z * slice + y * row,
                   (size_t)199 * 6);
    for (voxcl_place place = VOXCL_HOST; place <= VOXCL_TEXTURE; place++) {
        voxcl_error err = {0};
        voxcl_image *copied = image_of(&desc, given), *written = image_of(&desc, given);
        keep_only(ctx, copied, place);
        keep_only(ctx, written, place);
        voxcl_image_copy_region(copied, &to, copied, &from, &err);
        voxcl_image_write_region(written, &to, &(voxcl_pixels){given + from_at, row, slice, 0},
                                 NULL, &err);
        voxcl_image_read_region(
            written, &to,
            &(voxcl_pixels){(char *)memcpy(found, given, bytes) + to_at, row, slice, 0}, NULL,
            &err);
        assert_clear(err);
        assert_int_equal(memcmp(found, expected, bytes), 0);
        assert_pixels(copied, expected);
        assert_pixels(written, expected);
        voxcl_image_release(copied);
        voxcl_image_release(written);
    }
    free(given);
    free(found);
    free(expected);
    voxcl_context_release(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_large_box_moves_through_every_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
