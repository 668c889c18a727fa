#include "support_images.h"

#include <stdlib.h>

#include "voxcl/opencl.h"

int with_context(void **state) {
    *state = open_context("", 0, NULL);
    return 0;
}

int without_context(void **state) {
    voxcl_context_release(*state);
    return 0;
}

unsigned char *random_bytes(uint64_t *seed, size_t count) {
    unsigned char *bytes = malloc(count);
    for (size_t b = 0; b < count; b++)
        bytes[b] = (unsigned char)random_below(seed, 256);
    return bytes;
}

voxcl_image_desc plain_desc(voxcl_type type, int components, int64_t nx, int64_t ny, int64_t nz) {
    return (voxcl_image_desc){.grid =
                                  voxcl_grid_make((const int64_t[]){nx, ny, nz}, NULL, NULL, NULL),
                              .type = type,
                              .components = components};
}

voxcl_image *image_of(const voxcl_image_desc *desc, const void *dense) {
    voxcl_error err = {0};
    voxcl_image *image =
        voxcl_image_from_pixels(desc, &(voxcl_pixels){.data = (void *)dense}, &err);
    assert_clear(err);
    return image;
}

void assert_pixels(voxcl_image *image, const void *dense) {
    voxcl_error err = {0};
    assert_non_null(image);
    const size_t bytes = value_count(image) * voxcl_type_size(voxcl_image_describe(image)->type);
    void *found = malloc(bytes);
    voxcl_image_read_region(image, NULL, &(voxcl_pixels){.data = found}, NULL, &err);
    assert_clear(err);
    assert_memory_equal(found, dense, bytes);
    free(found);
}

void keep_only(voxcl_context *ctx, voxcl_image *image, voxcl_place place) {
    voxcl_error err = {0};
    voxcl_pixels pixels;
    if (place != VOXCL_HOST)
        voxcl_image_cl_mem(ctx, image, place, VOXCL_READ_WRITE, &err);
    else if (voxcl_image_map(image, NULL, VOXCL_READ_WRITE, &pixels, &err))
        voxcl_image_unmap(image, VOXCL_READ_WRITE, &err);
    assert_clear(err);
    for (voxcl_place other = VOXCL_HOST; other <= VOXCL_TEXTURE; other++)
        assert_int_equal(voxcl_image_is_valid_in(image, other), other == place);
}

voxcl_program *must_build(voxcl_context *ctx, const char *source) {
    voxcl_error err = {0};
    voxcl_program *program = voxcl_program_build(ctx, source, NULL, &err);
    assert_clear(err);
    return program;
}
