/* The format table, negotiation, and pixels' way through every storage. */
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#include "device/driver.h"
#include "support_images.h"
#include "voxcl/opencl.h"

static voxcl_capabilities invent(const voxcl_texture_format *formats, size_t count) {
    return (voxcl_capabilities){
        formats, count, {{64, 1, 1}, {64, 64, 1}, {16, 16, 16}, {64, 64, 4}}, 1 << 15, false, {0}};
}

static voxcl_storage negotiate(const voxcl_capabilities *table, const voxcl_image_desc *desc) {
    voxcl_error err = {0};
    voxcl_storage storage = {0};
    voxcl_storage_negotiate(table, desc, false, &storage, &err);
    assert_clear(err);
    return storage;
}

static void negotiation_takes_the_nearest_lossless_format(void **state) {
#define FLAT(order, type) \
    { VOXCL_TEXTURE_2D, VOXCL_READ_WRITE, order, type }
    const voxcl_texture_format formats[] = {
        FLAT(CL_R, CL_UNSIGNED_INT16), FLAT(CL_RGBA, CL_UNSIGNED_INT16), FLAT(CL_RG, CL_FLOAT),
        FLAT(CL_R, CL_UNORM_INT8),     FLAT(CL_BGRA, CL_UNSIGNED_INT8),  FLAT(CL_R, CL_HALF_FLOAT),
        FLAT(CL_RGBA, CL_SIGNED_INT8), FLAT(CL_R, CL_SIGNED_INT16),      FLAT(0x7777, CL_FLOAT)};
    const voxcl_capabilities table = invent(formats, COUNT(formats));
    const struct {
        voxcl_type type;
        int components;
        uint32_t order, channel; /* zeros for a buffer */
    } cases[] = {{VOXCL_UINT16, 1, CL_R, CL_UNSIGNED_INT16},
                 {VOXCL_UINT16, 2, CL_RGBA, CL_UNSIGNED_INT16},
                 {VOXCL_UINT16, 3, CL_RGBA, CL_UNSIGNED_INT16},
                 {VOXCL_UINT8, 1, CL_R, CL_UNSIGNED_INT16},
                 {VOXCL_UINT8, 4, CL_RGBA, CL_UNSIGNED_INT16},
                 {VOXCL_INT8, 1, CL_RGBA, CL_SIGNED_INT8},
                 {VOXCL_FLOAT32, 1, CL_RG, CL_FLOAT},
                 {VOXCL_FLOAT32, 3, 0, 0},
                 {VOXCL_INT16, 2, 0, 0},
                 {VOXCL_INT32, 1, 0, 0},
                 {VOXCL_UINT32, 2, 0, 0},
                 {VOXCL_FLOAT64, 1, 0, 0},
                 {VOXCL_UINT16, 5, 0, 0}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        const voxcl_image_desc desc = plain_desc(cases[c].type, cases[c].components, 5, 3, 1);
        const voxcl_storage storage = negotiate(&table, &desc);
        assert_int_equal(storage.place, cases[c].order ? VOXCL_TEXTURE : VOXCL_BUFFER);
        assert_int_equal(storage.format.order, cases[c].order);
        assert_int_equal(storage.format.type, cases[c].channel);
        assert_int_equal(storage.reason != NULL, !cases[c].order);
    }
    voxcl_error err = {0};
    voxcl_storage storage;
    voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, 5, 3, 1);
    assert_true(voxcl_storage_negotiate(&table, &desc, true, &storage, &err));
    assert_int_equal(storage.format.type, CL_UNORM_INT8);
    desc.type = VOXCL_FLOAT32;
    voxcl_storage_negotiate(&table, &desc, true, &storage, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "normalised");
}

static void negotiation_heeds_kind_access_and_size(void **state) {
    const voxcl_texture_format formats[] = {{VOXCL_TEXTURE_2D, VOXCL_READ, CL_RGBA, CL_FLOAT},
                                            {VOXCL_TEXTURE_3D, VOXCL_WRITE, CL_R, CL_FLOAT},
                                            {VOXCL_TEXTURE_2D_ARRAY, VOXCL_READ, CL_R, CL_FLOAT}};
    const voxcl_capabilities table = invent(formats, COUNT(formats));
    const struct {
        int64_t size[3], frames;
        voxcl_access access;
        const char *reason;
    } cases[] = {
        {{64, 32, 1}, 1, VOXCL_READ, NULL},      {{64, 33, 1}, 1, VOXCL_READ, "allocation"},
        {{65, 2, 1}, 1, VOXCL_READ, "limits"},   {{5, 3, 1}, 1, VOXCL_WRITE, "no format"},
        {{5, 1, 1}, 1, VOXCL_READ, "no format"}, {{5, 3, 1}, 4, VOXCL_READ, NULL},
        {{5, 3, 1}, 5, VOXCL_READ, "limits"},    {{5, 3, 2}, 2, VOXCL_READ, "frames"},
        {{5, 3, 2}, 1, VOXCL_WRITE, "write 3D"}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        const int64_t *size = cases[c].size;
        voxcl_image_desc desc = plain_desc(VOXCL_FLOAT32, 1, size[0], size[1], size[2]);
        desc.frames = cases[c].frames;
        desc.access = cases[c].access;
        const char *reason = negotiate(&table, &desc).reason;
        assert_true(cases[c].reason ? reason && strstr(reason, cases[c].reason) : !reason);
    }
}

static void the_table_is_the_drivers(void **state) {
    voxcl_context *ctx = *state;
    const voxcl_capabilities *table = voxcl_context_capabilities(ctx, NULL);
    cl_image_format listed[512];
    cl_uint count = 0;
    clGetSupportedImageFormats(ctx->cl, CL_MEM_WRITE_ONLY, CL_MEM_OBJECT_IMAGE2D, COUNT(listed),
                               listed, &count);
    size_t ours = 0;
    for (size_t f = 0; f < table->format_count; f++)
        ours +=
            table->formats[f].kind == VOXCL_TEXTURE_2D && table->formats[f].access == VOXCL_WRITE;
    assert_int_equal(ours, count);
    for (cl_uint f = 0; f < count; f++)
        assert_true(voxcl_texture_supported(
            table,
            &(voxcl_texture_format){VOXCL_TEXTURE_2D, VOXCL_WRITE, listed[f].image_channel_order,
                                    listed[f].image_channel_data_type}));
    assert_string_equal(voxcl_channel_order_name(CL_RGBx), "CL_RGBx");
    assert_string_equal(voxcl_channel_type_name(CL_FLOAT), "CL_FLOAT");
    assert_null(voxcl_channel_order_name(1));
    assert_null(voxcl_channel_type_name(0x7777));
}

static void round_trip(voxcl_context *ctx, uint64_t *seed, const voxcl_image_desc *desc,
                       voxcl_place place) {
    voxcl_error err = {0};
    const int64_t *size = desc->grid.size;
    const size_t row = voxcl_type_size(desc->type) * (size_t)(desc->components * size[0]);
    const size_t rows = (size_t)size[1], slices = (size_t)(size[2] * desc->frames);
    const size_t row_stride = row + 3, slice_stride = row_stride * rows + 5;
    unsigned char *sent = random_bytes(seed, slice_stride * slices);
    unsigned char *back = memcpy(malloc(slice_stride * slices), sent, slice_stride * slices);
    voxcl_image *image = voxcl_image_wrap(desc, &(voxcl_pixels){back, row_stride, slice_stride, 0},
                                          NULL, NULL, &err);
    voxcl_storage storage = {.place = place};
    if (place == VOXCL_TEXTURE && voxcl_image_storage(ctx, image, &storage, &err))
        assert_int_equal(storage.place,
                         voxcl_type_size(desc->type) == 8 ? VOXCL_BUFFER : VOXCL_TEXTURE);
    keep_only(ctx, image, storage.place);
    /* Unless the device works in this very memory, the pixels must now come from the device. */
    if (!vx_traits(ctx)->zero_copy || rows > 1 || storage.place == VOXCL_TEXTURE)
        for (size_t r = 0; r < rows * slices; r++)
            memset(back + r / rows * slice_stride + r % rows * row_stride, 0, row);
    voxcl_image_place(NULL, image, VOXCL_HOST, &err);
    assert_clear(err);
    assert_memory_equal(back, sent, slice_stride * slices);
    voxcl_image_release(image);
    free(sent);
    free(back);
}

static void round_trips_to(voxcl_context *ctx) {
    static const int64_t shapes[][4] = {{13, 1, 1, 1}, {7, 5, 1, 1}, {5, 3, 3, 1}, {5, 3, 1, 3}};
    uint64_t seed = 1;
    for (voxcl_type type = VOXCL_UINT8; type <= VOXCL_FLOAT64; type++)
        for (int components = 1; components <= 4; components++)
            for (size_t s = 0; s < COUNT(shapes); s++) {
                voxcl_image_desc desc =
                    plain_desc(type, components, shapes[s][0], shapes[s][1], shapes[s][2]);
                desc.frames = shapes[s][3];
                round_trip(ctx, &seed, &desc, VOXCL_BUFFER);
                round_trip(ctx, &seed, &desc, VOXCL_TEXTURE);
            }
}

static void every_format_makes_the_round_trip(void **state) {
    round_trips_to(*state);
}

static void so_it_does_where_only_wide_rgba_exists(void **state) {
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    voxcl_capabilities *table = (voxcl_capabilities *)voxcl_context_capabilities(ctx, NULL);
    voxcl_texture_format *formats = (voxcl_texture_format *)table->formats;
    size_t kept = 0;
    for (size_t f = 0; f < table->format_count; f++)
        if (formats[f].order == CL_RGBA &&
            (formats[f].type == CL_FLOAT || formats[f].type == CL_SIGNED_INT32 ||
             formats[f].type == CL_UNSIGNED_INT32))
            formats[kept++] = formats[f];
    table->format_count = kept;
    round_trips_to(ctx);

    /* A round trip would also survive a wrong sign or channel, so look at the texels themselves. */
    voxcl_error err = {0};
    const voxcl_image_desc desc = plain_desc(VOXCL_INT8, 2, 2, 1, 1);
    voxcl_image *image = image_of(&desc, (const int8_t[]){-128, 127, -1, 5});
    int32_t texels[8];
    clEnqueueReadImage(ctx->queue, voxcl_image_cl_mem(ctx, image, VOXCL_TEXTURE, VOXCL_READ, &err),
                       CL_TRUE, (const size_t[3]){0}, (const size_t[]){2, 1, 1}, 0, 0, texels, 0,
                       NULL, NULL);
    assert_memory_equal(texels, ((const int32_t[]){-128, 127, 0, 1, -1, 5, 0, 1}), sizeof texels);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

static void an_impossible_texture_leaves_the_image(void **state) {
    voxcl_error err = {0};
    const double values[] = {1, 2, 3};
    voxcl_image_desc desc = plain_desc(VOXCL_FLOAT64, 1, 3, 1, 1);
    voxcl_image *image = image_of(&desc, values);
    voxcl_image_place(*state, image, VOXCL_TEXTURE, &err);
    assert_error(&err, VOXCL_ERROR_UNSUPPORTED, "64-bit");
    assert_pixels(image, values);
    voxcl_image_release(image);

    voxcl_context *bare = open_context("textures", 0, NULL);
    desc.type = VOXCL_UINT8;
    image = voxcl_image_create(&desc, &err);
    voxcl_image_place(bare, image, VOXCL_TEXTURE, &err);
    assert_error(&err, VOXCL_ERROR_UNSUPPORTED, "no textures");
    voxcl_image_release(image);
    voxcl_context_release(bare);
}

static uint64_t allocations_for(voxcl_context *ctx, voxcl_type type, int64_t nx, int64_t ny) {
    const uint64_t before = voxcl_context_count(ctx, VOXCL_COUNT_ALLOCATIONS);
    const voxcl_image_desc desc = plain_desc(type, 4, nx, ny, 1);
    voxcl_image *image = voxcl_image_create(&desc, NULL);
    assert_true(voxcl_image_place(ctx, image, VOXCL_TEXTURE, NULL));
    assert_pixels(image, (const uint32_t[6 * 4]){0});
    assert_true(voxcl_image_fill_region(image, NULL, (const uint32_t[]){1, 2, 3, 4}, NULL));
    voxcl_image_release(image);
    return voxcl_context_count(ctx, VOXCL_COUNT_ALLOCATIONS) - before;
}

static void a_texture_is_reused_only_for_its_own_description(void **state) {
    voxcl_context *ctx = open_context("", 0, NULL);
    assert_true(allocations_for(ctx, VOXCL_UINT32, 3, 2) > 0);
    assert_int_equal(allocations_for(ctx, VOXCL_UINT32, 3, 2), 0);
    assert_int_equal(allocations_for(ctx, VOXCL_INT32, 3, 2), 1);
    assert_int_equal(allocations_for(ctx, VOXCL_FLOAT32, 3, 2), 1);
    assert_int_equal(allocations_for(ctx, VOXCL_UINT32, 2, 3), 1);
    voxcl_context_release(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(negotiation_takes_the_nearest_lossless_format),
        cmocka_unit_test(negotiation_heeds_kind_access_and_size),
        cmocka_unit_test(the_table_is_the_drivers),
        cmocka_unit_test(every_format_makes_the_round_trip),
        cmocka_unit_test(so_it_does_where_only_wide_rgba_exists),
        cmocka_unit_test(an_impossible_texture_leaves_the_image),
        cmocka_unit_test(a_texture_is_reused_only_for_its_own_description),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
