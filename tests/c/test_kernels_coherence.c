/* Random sequences of every way to an image's pixels, against plain arrays. */
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

static const char source[] =
    "kernel void add(global uchar *pixels, voxcl_geometry g, uchar amount) {\n"
    "    if (voxcl_contains(g, voxcl_voxel()))\n"
    "        for (int f = 0; f < g.frames; f++)\n"
    "            for (int c = 0; c < g.components; c++)\n"
    "                pixels[voxcl_frame_offset(g, f) + voxcl_offset(g, voxcl_voxel()) + c] += "
    "amount;\n"
    "}\n"
    "kernel void paint(write_only image2d_t out, voxcl_geometry g, uchar value) {\n"
    "    if (voxcl_contains(g, voxcl_voxel()))\n"
    "        write_imageui(out, voxcl_voxel().xy, (uint4)value);\n"
    "}\n";

enum {
    MOST_BYTES = 1024,
    PADDING = 3
};

typedef struct world {
    uint64_t seed;
    voxcl_context *contexts[2];
    voxcl_program *programs[2];
    voxcl_image_desc desc;
    voxcl_image *images[2];
    unsigned char expected[2][MOST_BYTES];
    voxcl_error err;
} world;

static int pick(world *w, int64_t limit) {
    return (int)random_below(&w->seed, limit);
}

static void place_box(world *w, voxcl_box *box) {
    for (int a = 0; a < 3; a++)
        box->start[a] = pick(w, w->desc.grid.size[a] - box->size[a] + 1);
    box->frame = pick(w, w->desc.frames);
}

static voxcl_box random_box(world *w) {
    voxcl_box box;
    const bool whole = pick(w, 5) == 0;
    for (int a = 0; a < 3; a++)
        box.size[a] = whole ? w->desc.grid.size[a] : 1 + pick(w, w->desc.grid.size[a]);
    place_box(w, &box);
    return box;
}

typedef enum deed {
    CHECK,
    SCRIBBLE, /* random bytes into both */
    GATHER,
    SCATTER
} deed;

/* Between the box of a model and memory that holds just the box. */
static void each_row(world *w, unsigned char *model, const voxcl_box *box,
                     const voxcl_pixels *pixels, deed what) {
    const int64_t *size = w->desc.grid.size;
    const size_t bytes = (size_t)(box->size[0] * w->desc.components);
    for (int64_t z = 0; z < box->size[2]; z++)
        for (int64_t y = 0; y < box->size[1]; y++) {
            const int64_t row =
                (box->frame * size[2] + box->start[2] + z) * size[1] + box->start[1] + y;
            unsigned char *ours = model + (row * size[0] + box->start[0]) * w->desc.components;
            unsigned char *theirs = (unsigned char *)pixels->data +
                                    (size_t)z * pixels->slice_stride +
                                    (size_t)y * pixels->row_stride;
            for (size_t b = 0; what == SCRIBBLE && b < bytes; b++)
                ours[b] = (unsigned char)pick(w, 256);
            if (what == CHECK)
                assert_memory_equal(theirs, ours, bytes);
            else
                memcpy(what == SCATTER ? ours : theirs, what == SCATTER ? theirs : ours, bytes);
        }
}

static void map_box(world *w, int i, const voxcl_box *box) {
    const voxcl_access access = (voxcl_access)pick(w, 3);
    voxcl_pixels pixels;
    assert_true(voxcl_image_map(w->images[i], box, access, &pixels, &w->err));
    if (access != VOXCL_WRITE)
        each_row(w, w->expected[i], box, &pixels, CHECK);
    if (access != VOXCL_READ)
        each_row(w, w->expected[i], box, &pixels, SCRIBBLE);
    voxcl_image_unmap(w->images[i], access, &w->err);
}

static void transfer_box(world *w, int i, const voxcl_box *box, const voxcl_pixels *pixels) {
    const bool writing = pick(w, 2);
    voxcl_event *event = NULL, **wanted = pick(w, 2) ? &event : NULL;
    if (writing)
        each_row(w, w->expected[i], box, pixels, SCRIBBLE);
    (writing ? voxcl_image_write_region : voxcl_image_read_region)(w->images[i], box, pixels,
                                                                   wanted, &w->err);
    if (wanted)
        assert_true(voxcl_event_wait(event, &w->err) && voxcl_event_is_done(event));
    voxcl_event_release(event);
    each_row(w, w->expected[i], box, pixels, CHECK);
}

static void run_on_device(world *w, int i, int c) {
    const uint8_t value = (uint8_t)pick(w, 256);
    const bool paints = w->desc.grid.dimensions == 2 && w->desc.frames == 1 && pick(w, 2);
    run_kernel(w->programs[c], paints ? "paint" : "add", &w->err,
               voxcl_arg_image(w->images[i], paints ? VOXCL_WRITE : VOXCL_READ_WRITE),
               voxcl_arg_geometry(w->images[i]), voxcl_arg_value(VOXCL_UINT8, &value, 1));
    for (size_t b = 0; b < MOST_BYTES; b++)
        w->expected[i][b] = (unsigned char)(paints ? value : w->expected[i][b] + value);
}

static void step(world *w) {
    const int i = pick(w, 2), other = pick(w, 2), c = pick(w, 12) == 0;
    const voxcl_box box = random_box(w);
    unsigned char memory[2 * MOST_BYTES] = {0};
    const size_t row_stride = (size_t)(box.size[0] * w->desc.components) + PADDING;
    const voxcl_pixels pixels = {memory, row_stride, row_stride * (size_t)box.size[1] + 1, 0};
    voxcl_box from = box;
    switch (pick(w, 9)) {
    case 0:
        map_box(w, i, &box);
        break;
    case 1:
    case 2:
        transfer_box(w, i, &box, &pixels);
        break;
    case 3:
        for (size_t b = 0; b < sizeof memory; b++)
            memory[b] = (unsigned char)(w->seed >> (32 + 8 * (b % (size_t)w->desc.components)));
        voxcl_image_fill_region(w->images[i], &box, memory, &w->err);
        each_row(w, w->expected[i], &box, &(voxcl_pixels){.data = memory}, SCATTER);
        break;
    case 4:
        place_box(w, &from);
        voxcl_image_copy_region(w->images[i], &box, w->images[other], &from, &w->err);
        each_row(w, w->expected[other], &from, &pixels, GATHER);
        each_row(w, w->expected[i], &box, &pixels, SCATTER);
        break;
    case 5:
        run_on_device(w, i, c);
        break;
    case 6:
        if (pick(w, 4))
            voxcl_image_place(w->contexts[c], w->images[i], (voxcl_place)pick(w, 3), &w->err);
        else
            voxcl_image_evict(w->images[i], &w->err);
        break;
    case 7:
        keep_only(w->contexts[c], w->images[i], (voxcl_place)pick(w, 3));
        break;
    default: {
        const bool blank = pick(w, 2);
        voxcl_image *fresh = blank ? voxcl_image_create_like(w->images[other], &w->err)
                                   : voxcl_image_copy(w->images[other], &w->err);
        voxcl_image_release(w->images[i]);
        w->images[i] = fresh;
        for (size_t b = 0; b < MOST_BYTES; b++)
            w->expected[i][b] = blank ? 0 : w->expected[other][b];
    }
    }
    assert_clear(w->err);
}

static void no_sequence_reads_stale_pixels(void **state) {
    static const int64_t shapes[][4] = {{11, 1, 1, 1}, {7, 5, 1, 1}, {5, 4, 3, 1}, {5, 3, 1, 3}};
    world w = {.contexts = {*state, open_context("zero-copy", 0, NULL)}};
    for (int c = 0; c < 2; c++)
        w.programs[c] = must_build(w.contexts[c], source);
    for (uint64_t round = 0; round < 32; round++) {
        const int64_t *shape = shapes[round % 4];
        const voxcl_image_desc desc =
            plain_desc(VOXCL_UINT8, (int)(1 + round / 4 % 4), shape[0], shape[1], shape[2]);
        w.seed = round;
        w.desc = desc;
        w.desc.frames = shape[3];
        for (int i = 0; i < 2; i++)
            w.images[i] = voxcl_image_create(&w.desc, &w.err);
        w.desc = *voxcl_image_describe(w.images[0]);
        memset(w.expected, 0, sizeof w.expected);
        for (int s = 0; s < 150; s++)
            step(&w);
        for (int i = 0; i < 2; i++) {
            assert_pixels(w.images[i], w.expected[i]);
            voxcl_image_release(w.images[i]);
        }
        /* The second half works mostly in the context that has memory of its own. */
        if (round == 15)
            w = (world){.contexts = {w.contexts[1], w.contexts[0]},
                        .programs = {w.programs[1], w.programs[0]}};
    }
    for (int c = 0; c < 2; c++)
        voxcl_program_release(w.programs[c]);
    voxcl_context_release(w.contexts[0]);
}

static void assert_transfers(voxcl_context *ctx, uint64_t uploads, uint64_t downloads) {
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_UPLOADS), uploads);
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_DOWNLOADS), downloads);
}

static void a_chain_of_five_is_one_upload_and_one_download(void **state) {
    voxcl_error err = {0};
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_program *program = must_build(ctx, source);
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, 3, 2, 1);
    voxcl_image *image = image_of(&desc, (const uint8_t[]){1, 2, 3, 4, 5, 6});
    voxcl_image_set_meta(image, "patient", "phantom", &err);
    const voxcl_colour_model models[] = {VOXCL_COLOUR_RGB, VOXCL_COLOUR_BGRA, VOXCL_COLOUR_RGBA,
                                         VOXCL_COLOUR_GREY};
    for (size_t m = 0; m < COUNT(models); m++) {
        voxcl_colour_params params = voxcl_colour_defaults();
        params.to = models[m];
        voxcl_image *next = voxcl_colour(ctx, image, &params, &err);
        voxcl_image_release(image);
        /* Nor does a copy, or the way to a texture and back, leave the device. */
        keep_only(ctx, next, VOXCL_TEXTURE);
        image = voxcl_image_copy(next, &err);
        voxcl_image_release(next);
    }
    run_kernel(program, "add", &err, voxcl_arg_image(image, VOXCL_READ_WRITE),
               voxcl_arg_geometry(image), voxcl_arg_value(VOXCL_UINT8, &(uint8_t){10}, 1));
    assert_transfers(ctx, 1, 0);
    for (int read = 0; read < 2; read++) {
        voxcl_pixels pixels;
        assert_true(voxcl_image_map(image, NULL, VOXCL_READ, &pixels, &err));
        assert_memory_equal(pixels.data, ((const uint8_t[]){11, 12, 13, 14, 15, 16}), 6);
        voxcl_image_unmap(image, VOXCL_READ, &err);
        assert_transfers(ctx, 1, 1);
    }
    assert_string_equal(voxcl_image_meta(image, "patient"), "phantom");
    voxcl_image_release(image);
    voxcl_program_release(program);
    voxcl_context_release(ctx);
}

static void a_long_fill_of_odd_pixels_reaches_the_end(void **state) {
    enum {
        PIXELS = 50001
    };
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 3, PIXELS, 1, 1);
    voxcl_image *image = voxcl_image_create(&desc, NULL);
    static uint8_t expected[3 * PIXELS];
    for (size_t b = 3; b < sizeof expected - 3; b++)
        expected[b] = (uint8_t)(7 + b % 3);
    keep_only(*state, image, VOXCL_BUFFER);
    voxcl_image_fill_region(image, &(voxcl_box){{1}, {PIXELS - 2, 1, 1}, 0}, expected + 3, NULL);
    assert_pixels(image, expected);
    voxcl_image_release(image);
}

static void mistakes_leave_the_image_as_it_was(void **state) {
    voxcl_error err = {0};
    voxcl_program *program = must_build(*state, source);
    uint8_t values[6] = {1, 2, 3, 4, 5, 6}, nine = 9;
    voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, 3, 2, 1);
    voxcl_image *image = image_of(&desc, values);
    desc.access = VOXCL_READ;
    voxcl_image *fixed = image_of(&desc, values);
    desc.type = VOXCL_INT8;
    voxcl_image *other_type = voxcl_image_create(&desc, &err);
    keep_only(*state, image, VOXCL_TEXTURE);
    const voxcl_box outside[] = {{{2, 0, 0}, {2, 1, 1}, 0},
                                 {{-1, 0, 0}, {1, 1, 1}, 0},
                                 {{0, 0, 0}, {1, 0, 1}, 0},
                                 {{0, 0, 0}, {1, 1, 1}, 1},
                                 {{INT64_MAX, 0, 0}, {INT64_MAX, 1, 1}, 0}};
    voxcl_pixels pixels = {.data = values};
    for (size_t b = 0; b < COUNT(outside); b++) {
        voxcl_image_fill_region(image, &outside[b], &nine, &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "the box");
        voxcl_image_write_region(image, &outside[b], &pixels, NULL, &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "the box");
        voxcl_image_copy_region(image, NULL, fixed, &outside[b], &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "the box");
    }
    voxcl_image_write_region(image, NULL, &(voxcl_pixels){values, 2, 0, 0}, NULL, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "row_stride");
    voxcl_image_copy_region(image, NULL, fixed, &(voxcl_box){{0}, {2, 2, 1}, 0}, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "2 x 2 x 1");
    voxcl_image_copy_region(image, NULL, other_type, NULL, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "1 x int8");

    voxcl_image_map(image, &(voxcl_box){{0}, {1, 1, 1}, 0}, VOXCL_READ, &pixels, &err);
    voxcl_image *const targets[] = {image, fixed};
    for (int t = 0; t < 2; t++) {
        const voxcl_code code = t ? VOXCL_ERROR_ARGUMENT : VOXCL_ERROR_STATE;
        const char *cause = t ? "read-only" : "mapped";
        voxcl_image_fill_region(targets[t], NULL, &nine, &err);
        assert_error(&err, code, cause);
        voxcl_image_copy_region(targets[t], NULL, targets[!t], NULL, &err);
        assert_error(&err, code, cause);
        run_kernel(program, "paint", &err, voxcl_arg_image(targets[t], VOXCL_WRITE),
                   voxcl_arg_geometry(image), voxcl_arg_value(VOXCL_UINT8, &nine, 1));
        assert_error(&err, code, cause);
        assert_pixels(targets[t], values);
    }
    voxcl_image_release(image);
    voxcl_image_release(fixed);
    voxcl_image_release(other_type);
    voxcl_program_release(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sequence_reads_stale_pixels),
        cmocka_unit_test(a_chain_of_five_is_one_upload_and_one_download),
        cmocka_unit_test(a_long_fill_of_odd_pixels_reaches_the_end),
        cmocka_unit_test(mistakes_leave_the_image_as_it_was),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
