/* Registration's kernels in both shapes, against known motion. A whole registration would take the
 * simulator too long, so these run its stages on their own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/register/deform.h"
#include "ops/register/linear.h"
#include "ops/register/offsets.h"
#include "support_images.h"

typedef struct pair {
    vx_levels fixed, moving;
    vx_matcher matcher;
    vx_affine pose;
} pair;

typedef void motion(const double point[3], double shift[3]);

static void no_motion(const double point[3], double shift[3]) {
}

static void small_shift(const double point[3], double shift[3]) {
    memcpy(shift, (const double[3]){0.4, -0.3, 0.2}, sizeof(double[3]));
}

/* The two halves slide past each other along y. */
static void sliding(const double point[3], double shift[3]) {
    shift[1] = point[0] < 21.5 ? 6 : -4;
}

static double texture(const double point[3]) {
    uint64_t seed = 5;
    double value = 0;
    for (int wave = 0; wave < 12; wave++) {
        double phase = 7 * random_unit(&seed);
        for (int a = 0; a < 3; a++)
            phase += (1.8 * random_unit(&seed) - 0.9) * point[a];
        value += sin(phase);
    }
    return value;
}

static void make_levels(vx_levels *levels, voxcl_context *ctx, const int64_t size[3], motion *move,
                        double contrast) {
    const voxcl_image_desc desc = plain_desc(VOXCL_FLOAT32, 1, size[0], size[1], size[2]);
    float *values = malloc((size_t)(size[0] * size[1] * size[2]) * sizeof *values);
    for (int64_t n = 0; n < size[0] * size[1] * size[2]; n++) {
        const int64_t index[3] = {n % size[0], n / size[0] % size[1], n / size[0] / size[1]};
        double point[3] = {(double)index[0], (double)index[1], (double)index[2]}, shift[3] = {0};
        move(point, shift);
        for (int a = 0; a < 3; a++)
            point[a] -= size[a] > 1 ? shift[a] : 0;
        values[n] = (float)(contrast * texture(point));
    }
    voxcl_error err = {0};
    const vx_levels_request request = {image_of(&desc, values), .budget = 1 << 28, .name = "it"};
    vx_levels_make(levels, ctx, &request, &err);
    assert_clear(err);
    voxcl_image_release(request.image);
    free(values);
}

static void open_pair(pair *both, voxcl_context *ctx, const int64_t size[3], motion *move,
                      double contrast) {
    voxcl_error err = {0};
    make_levels(&both->fixed, ctx, size, no_motion, 1);
    make_levels(&both->moving, ctx, size, move, contrast);
    both->matcher = (vx_matcher){.fixed = &both->fixed, .moving = &both->moving};
    both->pose = vx_affine_identity();
    vx_matcher_open(&both->matcher, &err);
    assert_clear(err);
}

static void close_pair(pair *both) {
    vx_matcher_close(&both->matcher);
    vx_levels_release(&both->fixed);
    vx_levels_release(&both->moving);
}

static float node_value(const vx_matcher *matcher, vx_buffer *field, int component,
                        const int node[3]) {
    const vx_planes_layout nodes = matcher->nodes;
    const size_t bytes = 3 * (size_t)nodes.plane * sizeof(float);
    float *planes = malloc(bytes);
    voxcl_error err = {0};
    assert_true(vx_register_read(field, planes, bytes, &err));
    const float value = planes[component * nodes.plane + VX_APRON + node[0] +
                               (int64_t)(node[2] * nodes.size[1] + node[1]) * nodes.pitch];
    free(planes);
    return value;
}

static void a_matrix_finds_a_shift_across_contrasts(void **state) {
    pair both;
    voxcl_error err = {0};
    open_pair(&both, *state, (const int64_t[]){11, 9, 7}, small_shift, -1);
    vx_matcher_enter(&both.matcher, 0, (vx_cost){VX_SELF_SIMILARITY, 3, 0.3f}, &err);
    vx_fit_pose(&both.matcher, (vx_fit){false, 4, 0}, &both.pose, &err);
    assert_clear(err);
    double middle[3] = {5, 4, 3}, wanted[3], found[3];
    small_shift(middle, wanted);
    vx_affine_apply(&both.pose, middle, found);
    for (int a = 0; a < 3; a++)
        assert_float_equal(found[a], (middle[a] + wanted[a]), 0.08);
    close_pair(&both);
}

static void a_field_finds_it_too(void **state) {
    pair both;
    voxcl_error err = {0};
    open_pair(&both, *state, (const int64_t[]){11, 9, 7}, small_shift, 1);
    vx_deformation deformation = {&both.matcher, &both.pose, .smoothness = 1};
    vx_matcher_enter(&both.matcher, 0, (vx_cost){VX_LOCAL_CONTRAST, 1, 0}, &err);
    vx_deform(&deformation, 3, &err);
    assert_clear(err);
    double wanted[3];
    small_shift((const double[3]){0}, wanted);
    for (int a = 0; a < 3; a++)
        assert_float_equal(node_value(&both.matcher, deformation.field, a, (const int[]){2, 2, 1}),
                           wanted[a], 0.1);
    assert_true(deformation.jacobians[0] > 0.7 && deformation.jacobians[1] < 1.4);
    vx_deformation_release(&deformation);
    close_pair(&both);
}

static void offsets_jump_where_two_halves_slide(void **state) {
    pair both;
    voxcl_error err = {0};
    open_pair(&both, *state, (const int64_t[]){44, 34, 1}, sliding, 1);
    assert_true(vx_offsets_fit(&both.matcher, 1));
    vx_buffer *field = vx_planes_create(*state, both.matcher.nodes, 3, &err);
    vx_search_offsets(&both.matcher, 1, &both.pose, field, &err);
    assert_clear(err);
    for (int x = 1; x < 10; x++)
        if (x != 5) {
            const int node[3] = {x, 4, 0};
            assert_float_equal(node_value(&both.matcher, field, 0, node), 0, 0);
            assert_float_equal(node_value(&both.matcher, field, 1, node), (x < 5 ? 6 : -4), 1e-5);
        }
    vx_buffer_release(field);
    close_pair(&both);
}

/* Two values, each in half of the samples, share ln 2 with themselves and nothing with a constant.
 */
static void a_pose_scores_its_mutual_information(void **state) {
    float samples[5][16] = {0}, volume[2][16][2] = {0}, scores[3][2];
    for (int n = 0; n < 16; n++) {
        samples[0][n] = (float)n;
        samples[3][n] = volume[0][n][0] = (float)(n % 2);
        samples[4][n] = volume[0][n][1] = volume[1][n][1] = 1;
    }
    const float poses[3][3][4] = {{{1}}, {{1}, {0, 0, 0, 1}}, {{1, 0, 0, 4}}};
    const int32_t count = 16, size[4] = {16, 2, 1};
    voxcl_error err = {0};
    vx_buffer *buffers[] = {vx_buffer_from_table(*state, samples, sizeof samples, &err),
                            vx_buffer_from_table(*state, volume, sizeof volume, &err),
                            vx_buffer_from_table(*state, poses, sizeof poses, &err),
                            vx_register_buffer(*state, sizeof scores, &err)};
    VX_REGISTER_LAUNCH(*state, VX_SEARCH_PROGRAM, "score_poses", vx_range_of_groups(*state, 3),
                       &err, VX_MEMORY(buffers[0]), VX_VALUE(count), VX_MEMORY(buffers[1]),
                       VX_VALUE(size), VX_MEMORY(buffers[2]), VX_MEMORY(buffers[3]));
    assert_true(vx_register_read(buffers[3], scores, sizeof scores, &err));
    for (int p = 0; p < 3; p++) {
        assert_float_equal(scores[p][0], (p == 1 ? 0 : M_LN2), 1e-3);
        assert_float_equal(scores[p][1], (p == 2 ? 12 : 16), 0.01);
    }
    for (size_t b = 0; b < COUNT(buffers); b++)
        vx_buffer_release(buffers[b]);
}

static int with_gpu_kernels(void **state) {
    *state = open_context("zero-copy,cpu-kernels", 0, NULL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_finds_a_shift_across_contrasts),
        cmocka_unit_test(a_field_finds_it_too),
        cmocka_unit_test(offsets_jump_where_two_halves_slide),
        cmocka_unit_test(a_pose_scores_its_mutual_information),
    };
    return cmocka_run_group_tests(tests, with_context, without_context) +
           cmocka_run_group_tests(tests, with_gpu_kernels, without_context);
}
