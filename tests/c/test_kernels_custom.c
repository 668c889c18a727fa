/* Users' kernels: the prelude, arguments and launches. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/log.h"
#include "ops/custom/geometry_args.h"
#include "support_images.h"

static const char source[] =
    "typedef short sample;\n"
    "typedef struct { float a; int b, c; } triple;\n"
    "kernel void layout(voxcl_geometry g, global voxcl_geometry *copy, global int *facts) {\n"
    "    if (get_global_id(0) || get_global_id(1) || get_global_id(2)) return;\n"
    "    *copy = g;\n"
    "    facts[0] = sizeof g;\n"
    "    facts[1] = (char *)&g.spacing - (char *)&g;\n"
    "    facts[2] = (char *)&g.to_index - (char *)&g;\n"
    "}\n"
    "kernel void warp(global const float *in, global const float *spline, voxcl_geometry from,\n"
    "                 global float *out, voxcl_geometry to, int order) {\n"
    "    const int3 v = voxcl_voxel();\n"
    "    if (!voxcl_contains(to, v)) return;\n"
    "    const float3 p = voxcl_to_index(from, voxcl_to_world(to, v));\n"
    "#define SAMPLE(p) (order == 0 ? voxcl_nearest(in, from, p, c) : order == 1 ? \\\n"
    "                   voxcl_linear(in, from, p, c) : voxcl_cubic(spline, from, p, c))\n"
    "    for (int c = 0; c < to.components; c++)\n"
    "        out[voxcl_offset(to, v) + c] = !voxcl_contains(from, p) ? 0 :\n"
    "            to.dimensions == 1 ? SAMPLE(p.x) : to.dimensions == 2 ? SAMPLE(p.xy) : "
    "SAMPLE(p);\n"
    "}\n"
    "kernel void mix_all(global sample *pixels, constant short *table, short3 weights, triple t,\n"
    "                    local int *scratch, global long *total, int count) {\n"
    "    const int i = get_global_id(0);\n"
    "    if (i >= count) return;\n"
    "    scratch[get_local_id(0)] = table[i] * weights.z + t.c;\n"
    "    pixels[i] += scratch[get_local_id(0)];\n"
    "    if (i == 0) *total += count;\n"
    "}\n"
    "kernel void count(global int *visits, voxcl_geometry g) {\n"
    "    if (voxcl_contains(g, voxcl_voxel())) visits[voxcl_offset(g, voxcl_voxel())]++;\n"
    "}\n"
    "kernel void look(read_only image3d_t in, global float4 *out, voxcl_geometry g) {\n"
    "    const int3 v = voxcl_voxel();\n"
    "    if (voxcl_contains(g, v)) out[voxcl_offset(g, v) / 4] = read_imagef(in, (int4)(v, 0));\n"
    "}\n";

static voxcl_program *program;

static void the_kernel_sees_the_hosts_geometry(void **state) {
    voxcl_error err = {0};
    uint64_t seed = 3;
    const voxcl_image_desc desc = {random_grid(&seed, 5, 4, 3), VOXCL_UINT8, 2, .frames = 6};
    voxcl_image *image = voxcl_image_create(&desc, &err);
    voxcl_geometry g = {0};
    int32_t facts[3] = {0};
    run_kernel(program, "layout", &err, voxcl_arg_geometry(image),
               voxcl_arg_array(VOXCL_TYPE_SAME, &g, sizeof g, VOXCL_WRITE),
               voxcl_arg_array(VOXCL_INT32, facts, 3, VOXCL_WRITE));
    assert_clear(err);
    assert_int_equal(facts[0], sizeof g);
    assert_int_equal(facts[1], offsetof(voxcl_geometry, spacing));
    assert_int_equal(facts[2], offsetof(voxcl_geometry, to_index));
    assert_memory_equal(&g, ((const int[]){5, 4, 3, 2, 6, 3}), 6 * sizeof(int));
    double spacing[3], origin[3], direction[9];
    voxcl_grid_split(&desc.grid, spacing, origin, direction);
    for (int r = 0; r < 3; r++) {
        assert_true(g.spacing[r] == (float)spacing[r] && g.origin[r] == (float)origin[r]);
        for (int c = 0; c < 3; c++)
            assert_true(g.direction[r][c] == (float)direction[3 * r + c]);
    }
    voxcl_image_release(image);
}

static void compare_with_resample(voxcl_context *ctx, voxcl_image *input, voxcl_image *spline,
                                  int32_t order) {
    voxcl_error err = {0};
    /* The input's grid, stretched and shifted in its own indices so that no point is near a tie. */
    voxcl_grid grid = voxcl_image_describe(input)->grid;
    for (int a = 0; a < grid.dimensions; a++)
        for (int r = 0; r < 3; r++) {
            grid.index_to_world[r][3] -= 0.73 * grid.index_to_world[r][a];
            grid.index_to_world[r][a] *= 0.7;
            grid.size[a] += r == 0 ? 4 : 0;
        }
    voxcl_resample_params params = voxcl_resample_defaults();
    params.like = &grid;
    params.interp = (voxcl_interp)(VOXCL_INTERP_NEAREST + order);
    voxcl_image *expected = voxcl_resample(ctx, input, &params, &err);
    voxcl_image *found = voxcl_image_create_like(expected, &err);
    run_kernel(program, "warp", &err, voxcl_arg_image(input, VOXCL_READ),
               voxcl_arg_image(spline, VOXCL_READ), voxcl_arg_geometry(input),
               voxcl_arg_image(found, VOXCL_WRITE), voxcl_arg_geometry(found),
               voxcl_arg_value(VOXCL_INT32, &order, 1));
    assert_clear(err);
    double *a = values_of(expected), *b = values_of(found);
    /* A float resolves 1.2e-4 mm this far from the origin, and the noise climbs 2 per mm. */
    for (size_t v = 0; v < value_count(found); v++)
        assert_true(fabs(a[v] - b[v]) <= (order ? 1e-3 : 0));
    free(a);
    free(b);
    voxcl_image_release(expected);
    voxcl_image_release(found);
}

static void the_interpolators_agree_with_resample(void **state) {
    static const int64_t shapes[][3] = {{9, 1, 1}, {7, 5, 1}, {5, 4, 3}};
    uint64_t seed = 4;
    for (size_t s = 0; s < COUNT(shapes); s++) {
        const voxcl_image_desc desc = {random_grid(&seed, shapes[s][0], shapes[s][1], shapes[s][2]),
                                       VOXCL_FLOAT32, .components = 2};
        voxcl_image *input = random_image(&seed, &desc, 0, 1);
        voxcl_image *spline = voxcl_coefficients(*state, input, NULL, NULL);
        for (int32_t order = 0; order < 3; order++)
            compare_with_resample(*state, input, spline, order);
        voxcl_image_release(input);
        voxcl_image_release(spline);
    }
}

static void parameters_are_described(void **state) {
    const voxcl_kernel *kernel = voxcl_program_kernel(program, "mix_all", NULL);
    const voxcl_kernel_param expected[] = {
        {"pixels", NULL, VOXCL_ARG_ARRAY, VOXCL_READ_WRITE, VOXCL_INT16, 1, 2},
        {"table", NULL, VOXCL_ARG_ARRAY, VOXCL_READ, VOXCL_INT16, 1, 2},
        {"weights", NULL, VOXCL_ARG_VALUE, VOXCL_READ, VOXCL_INT16, 3, 8},
        {"t", NULL, VOXCL_ARG_VALUE, VOXCL_READ, VOXCL_TYPE_SAME, 1, 12},
        {"scratch", NULL, VOXCL_ARG_LOCAL, VOXCL_READ_WRITE, VOXCL_INT32, 1, 4}};
    assert_int_equal(voxcl_kernel_param_count(kernel), 7);
    assert_null(voxcl_kernel_param_at(kernel, 7));
    for (size_t p = 0; p < COUNT(expected); p++) {
        const voxcl_kernel_param *param = voxcl_kernel_param_at(kernel, p);
        assert_string_equal(param->name, expected[p].name);
        assert_int_equal(param->kind, expected[p].kind);
        assert_int_equal(param->access, expected[p].access);
        assert_int_equal(param->type, expected[p].type);
        assert_int_equal(param->components, expected[p].components);
        assert_int_equal(param->size, expected[p].size);
    }
    voxcl_error err = {0};
    voxcl_program_kernel(program, "absent", &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "mix_all");
}

static void every_kind_of_argument_arrives_and_a_wrong_one_is_named(void **state) {
    voxcl_error err = {0};
    int16_t values[] = {1, 2, 3}, table[] = {10, 20, 30}, weights[] = {0, 0, -2};
    int32_t triple[] = {0, 0, 5}, count = 3;
    int64_t total = 100;
    voxcl_image_desc desc = plain_desc(VOXCL_INT16, 1, 3, 1, 1);
    voxcl_image *image = image_of(&desc, values);
    desc.type = VOXCL_UINT16;
    voxcl_image *unsigned_image = voxcl_image_create(&desc, &err);
    voxcl_kernel *kernel = voxcl_program_kernel(program, "mix_all", &err);
    const voxcl_arg right[] = {voxcl_arg_image(image, VOXCL_READ_WRITE),
                               voxcl_arg_array(VOXCL_INT16, table, 3, VOXCL_READ),
                               voxcl_arg_value(VOXCL_INT16, weights, 3),
                               voxcl_arg_value(VOXCL_TYPE_SAME, triple, sizeof triple),
                               voxcl_arg_local(VOXCL_INT32, 64),
                               voxcl_arg_array(VOXCL_INT64, &total, 1, VOXCL_READ_WRITE),
                               voxcl_arg_value(VOXCL_INT32, &count, 1)};
    const struct {
        size_t at;
        voxcl_arg arg;
        const char *message;
    } wrong[] = {
        {0, voxcl_arg_image(unsigned_image, VOXCL_WRITE), "int16, but the image holds uint16"},
        {0, voxcl_arg_image(image, VOXCL_READ), "declare it const"},
        {0, voxcl_arg_image(NULL, VOXCL_WRITE), "NULL"},
        {0, voxcl_arg_geometry(image), "an image or an array, not an image's geometry"},
        {1, voxcl_arg_image(image, VOXCL_WRITE), "can only read"},
        {1, voxcl_arg_array(VOXCL_INT16, table, SIZE_MAX, VOXCL_READ), "too large"},
        {2, voxcl_arg_value(VOXCL_INT16, weights, 2), "3 value(s), not 2"},
        {3, voxcl_arg_value(VOXCL_TYPE_SAME, triple, 8), "12 bytes, not 8"},
        {4, voxcl_arg_local(VOXCL_INT32, 1 << 30), "local memory"},
        {6, voxcl_arg_value(VOXCL_FLOAT32, &count, 1), "(int count): it takes int32, not float32"},
        {6, voxcl_arg_value(VOXCL_INT64, &total, 1), "not int64"}};
    for (size_t w = 0; w < COUNT(wrong); w++) {
        voxcl_arg args[COUNT(right)];
        memcpy(args, right, sizeof args);
        args[0].access = VOXCL_WRITE;
        args[wrong[w].at] = wrong[w].arg;
        voxcl_kernel_run(kernel, args, COUNT(args), NULL, &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, wrong[w].message);
    }
    voxcl_kernel_run(kernel, right, 6, NULL, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "takes 7 argument(s), not 6");
    voxcl_launch launch = voxcl_launch_defaults();
    launch.group[1] = 1 << 20;
    voxcl_kernel_run(kernel, right, COUNT(right), &launch, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "too large");
    assert_true(voxcl_image_is_valid_in(image, VOXCL_HOST));

    voxcl_kernel_run(kernel, right, COUNT(right), NULL, &err);
    assert_clear(err);
    assert_pixels(image, (const int16_t[]){-14, -33, -52});
    assert_int_equal(total, 103);
    voxcl_image_release(image);
    voxcl_image_release(unsigned_image);
}

static bool go_on(void *limit, const char *task, double done) {
    return done < *(double *)limit;
}

static void chunks_visit_each_voxel_once_and_can_be_cancelled(void **state) {
    voxcl_error err = {0};
    double limit = 2;
    voxcl_context *ctx = open_context("", 0, &(voxcl_listener){.progress = go_on, .user = &limit});
    voxcl_program *own = must_build(ctx, source);
    voxcl_kernel *kernel = voxcl_program_kernel(own, "count", &err);
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 9, 5, 3);
    voxcl_image *image = voxcl_image_create(&desc, &err);
    const voxcl_arg args[] = {voxcl_arg_image(image, VOXCL_READ_WRITE), voxcl_arg_geometry(image)};
    voxcl_launch launch = {sizeof launch, .group = {4, 2}};
    const int64_t chunks[] = {1, 16, 50, 150, 1000}, launches[] = {27, 18, 6, 2, 1};
    int32_t expected[9 * 5 * 3] = {0};
    for (size_t c = 0; c < COUNT(chunks); c++) {
        const uint64_t before = voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES);
        launch.chunk = chunks[c];
        voxcl_kernel_run(kernel, args, 2, &launch, &err);
        assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_LAUNCHES) - before, launches[c]);
        for (size_t v = 0; v < COUNT(expected); v++)
            expected[v]++;
        assert_pixels(image, expected);
    }
    limit = 0.3;
    launch.chunk = 72;
    voxcl_kernel_run(kernel, args, 2, &launch, &err);
    assert_error(&err, VOXCL_ERROR_CANCELLED, "");
    for (size_t v = 0; v < COUNT(expected) / 3; v++)
        expected[v]++;
    assert_pixels(image, expected);
    voxcl_image_release(image);
    voxcl_program_release(own);
    voxcl_context_release(ctx);
}

static void a_kernel_reads_a_padded_normalised_texture(void **state) {
    voxcl_error err = {0};
    uint64_t seed = 5;
    unsigned char *bytes = random_bytes(&seed, (size_t)3 * 3 * 2 * 2);
    voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 3, 3, 2, 2);
    voxcl_image *input = image_of(&desc, bytes);
    desc = plain_desc(VOXCL_FLOAT32, 4, 3, 2, 2);
    voxcl_image *output = voxcl_image_create(&desc, &err);
    desc.grid.size[2] = 1;
    voxcl_image *flat = voxcl_image_create(&desc, &err);
    run_kernel(program, "look", &err, voxcl_arg_image(flat, VOXCL_READ),
               voxcl_arg_image(output, VOXCL_WRITE), voxcl_arg_geometry(output));
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "is an image2d_t");
    voxcl_image_normalise_textures(input, &err);
    run_kernel(program, "look", &err, voxcl_arg_image(input, VOXCL_READ),
               voxcl_arg_image(output, VOXCL_WRITE), voxcl_arg_geometry(output));
    assert_clear(err);
    double *seen = values_of(output);
    for (size_t v = 0, next = 0; v < value_count(output); v++)
        assert_true(fabs(seen[v] - (v % 4 == 3 ? 1 : bytes[next++] / 255.0)) < 1e-6);
    free(seen);
    free(bytes);
    voxcl_image_release(input);
    voxcl_image_release(output);
    voxcl_image_release(flat);
}

static uint64_t builds_for(voxcl_context *ctx, int variant) {
    const uint64_t before = voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_BUILT) +
                            voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_LOADED);
    char text[64];
    snprintf(text, sizeof text, "kernel void k%d(global int *p) {}", variant);
    voxcl_program_release(must_build(ctx, text));
    return voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_BUILT) +
           voxcl_context_count(ctx, VOXCL_COUNT_PROGRAMS_LOADED) - before;
}

static void a_context_keeps_the_latest_released_programs(void **state) {
    assert_int_equal(builds_for(*state, 0), 1);
    assert_int_equal(builds_for(*state, 0), 0);
    /* Only a simulator compiles quickly enough for the rest. */
    if (voxcl_context_device(*state)->kind != VOXCL_DEVICE_OTHER)
        return;
    for (int variant = 1; variant <= 32; variant++)
        assert_int_equal(builds_for(*state, variant), 1);
    assert_int_equal(builds_for(*state, 1), 0);
    assert_int_equal(builds_for(*state, 0), 1);
    the_kernel_sees_the_hosts_geometry(state);
}

static void a_log_that_ignores_line_directives_is_put_right(void **state) {
    char *log = vx_log_with_true_lines("<kernel>:4:7: error: x\n<kernel>:6:1: note <kernel>: y",
                                       "a\n#line 10 \"my.cl\"\nb\nc\n#line 1 \"b.h\"\nd\n");
    assert_string_equal(log, "my.cl:11:7: error: x\nb.h:1:1: note <kernel>: y");
    free(log);
}

static int set_up(void **state) {
    with_context(state);
    program = must_build(*state, source);
    return 0;
}

static int tear_down(void **state) {
    voxcl_program_release(program);
    return without_context(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_sees_the_hosts_geometry),
        cmocka_unit_test(the_interpolators_agree_with_resample),
        cmocka_unit_test(parameters_are_described),
        cmocka_unit_test(every_kind_of_argument_arrives_and_a_wrong_one_is_named),
        cmocka_unit_test(chunks_visit_each_voxel_once_and_can_be_cancelled),
        cmocka_unit_test(a_kernel_reads_a_padded_normalised_texture),
        cmocka_unit_test(a_context_keeps_the_latest_released_programs),
        cmocka_unit_test(a_log_that_ignores_line_directives_is_put_right),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
