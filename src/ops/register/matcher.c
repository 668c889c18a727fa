#include "ops/register/matcher.h"

#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"

enum {
    MOST_TALLIED = 1 << 18, /* voxels */
    MOST_TALLY_GROUPS = 128,
    /* Voxels over which the moving image fades out. Near its border, features see its edge values
     * in place of the anatomy, which would bias a matrix. */
    MATRIX_BORDER = 4
};

/* Differences of values from 0 to 1, below which a feature fades. */
#define CONTRAST_NOISE 0.07f
#define MIND_NOISE 0.01f

static void set_layouts(vx_matcher *matcher, const vx_level *level) {
    matcher->voxels = vx_planes_layout_of(matcher->fixed->ctx, level->size);
    matcher->nodes = vx_nodes_layout_of(matcher->fixed->ctx, level->size);
}

static size_t moment_count(const vx_matcher *matcher) {
    return (size_t)matcher->nodes.size[2] * VX_CELL_PLANES * 9;
}

bool vx_matcher_open(vx_matcher *matcher, voxcl_error *err) {
    voxcl_context *ctx = matcher->fixed->ctx;
    set_layouts(matcher, &matcher->fixed->levels[matcher->finest]);
    for (int side = 0; side < 2; side++) {
        matcher->values[side] = vx_planes_create(ctx, matcher->voxels, 2, err);
        matcher->features[side] = vx_planes_create(ctx, matcher->voxels, VX_MIND_CHANNELS, err);
    }
    matcher->cells = vx_planes_create(ctx, matcher->nodes, VX_CELL_PLANES, err);
    matcher->rows = vx_register_buffer(
        ctx, moment_count(matcher) / 3 * (size_t)matcher->nodes.pitch * sizeof(float), err);
    matcher->moments = vx_register_buffer(ctx, moment_count(matcher) * sizeof(float), err);
    matcher->table = vx_register_buffer(ctx, sizeof(float[2][VX_MI_BINS][VX_MI_BINS][2]), err);
    matcher->histogram = vx_register_buffer(ctx, sizeof(uint32_t[VX_MI_BINS][VX_MI_BINS]), err);
    return matcher->histogram && vx_buffer_zero(matcher->histogram, err);
}

void vx_matcher_close(vx_matcher *matcher) {
    vx_buffer *all[] = {matcher->values[0],   matcher->values[1], matcher->features[0],
                        matcher->features[1], matcher->cells,     matcher->rows,
                        matcher->moments,     matcher->table,     matcher->histogram};
    for (size_t b = 0; b < VX_COUNT(all); b++)
        vx_buffer_release(all[b]);
}

void vx_index_map(const vx_level *from, const vx_affine *pose, const vx_level *to,
                  float map[3][4]) {
    vx_affine whole;
    vx_affine_invert(&to->to_space, &whole);
    whole = vx_affine_compose(&whole, pose);
    whole = vx_affine_compose(&whole, &from->to_space);
    for (int n = 0; n < 12; n++)
        map[n / 4][n % 4] = (float)whole.m[n / 4][n % 4];
}

vx_affine vx_nodes_to_space(const vx_level *level) {
    vx_affine to_voxels = vx_affine_identity();
    for (int a = 0; a < 3; a++)
        if (level->size[a] > 1) {
            to_voxels.m[a][a] = 2;
            to_voxels.m[a][3] = 0.5;
        }
    return vx_affine_compose(&level->to_space, &to_voxels);
}

static void set_per_mm(const vx_level *level, float per_mm[3]) {
    for (int a = 0; a < 3; a++)
        per_mm[a] = level->size[a] > 1 ? (float)(1 / level->spacing[a]) : 0;
}

/* Brings one side's volume to the level, and finds its features. Its weights fade over `border`
 * voxels, and are multiplied by those of `other`, unless that is NULL. */
static void describe(vx_matcher *matcher, int side, const vx_affine *pose, const vx_buffer *field,
                     const vx_buffer *other, double border, voxcl_error *err) {
    voxcl_context *ctx = matcher->fixed->ctx;
    const vx_level *source =
        side ? vx_level_near(matcher->moving, matcher->level->scale) : matcher->level;
    const int32_t *size = matcher->voxels.size;
    vx_level_warp args = {.voxels = matcher->voxels, .nodes = matcher->nodes};
    vx_index_map(matcher->level, pose, source, args.map);
    set_per_mm(matcher->level, args.per_mm);
    for (int a = 0; a < 3; a++) {
        args.volume_size[a] = (int32_t)source->size[a];
        args.border_slopes[a] = (float)(1 / fmax(fmin(border, (double)source->size[a] / 4), 1));
    }
    VX_REGISTER_LAUNCH(ctx, VX_METRIC_PROGRAM, "warp",
                       vx_range_of_rows(ctx, size[0], size[1], size[2]), err,
                       VX_MEMORY(source->volume), VX_MEMORY(field), VX_MEMORY(other),
                       VX_MEMORY(matcher->values[side]), VX_VALUE(args));
    const bool by_contrast = matcher->cost.features == VX_LOCAL_CONTRAST;
    const float noise = by_contrast ? CONTRAST_NOISE * CONTRAST_NOISE : MIND_NOISE * MIND_NOISE;
    if (matcher->cost.features != VX_NO_FEATURES)
        VX_REGISTER_LAUNCH(
            ctx, VX_METRIC_PROGRAM, by_contrast ? "normalise_locally" : "describe",
            vx_range_of_rows(ctx, size[0], vx_divide_up(size[1], VX_FEATURE_ROWS), size[2]), err,
            VX_MEMORY(matcher->values[side]), VX_MEMORY(matcher->features[side]),
            VX_VALUE(matcher->voxels), VX_VALUE(noise));
}

void vx_matcher_enter(vx_matcher *matcher, int level, vx_cost cost, voxcl_error *err) {
    const vx_level *entered = &matcher->fixed->levels[level];
    const bool is_described = matcher->level == entered && matcher->cost.features == cost.features;
    matcher->level = entered;
    matcher->cost = cost;
    set_layouts(matcher, entered);
    const vx_affine identity = vx_affine_identity();
    if (!is_described)
        describe(matcher, 0, &identity, NULL, NULL, 0, err);
}

void vx_matcher_describe_moving(vx_matcher *matcher, const vx_affine *pose, voxcl_error *err) {
    describe(matcher, 1, pose, NULL, NULL, 0, err);
}

static void weigh_pairs(vx_matcher *matcher, voxcl_error *err) {
    voxcl_context *ctx = matcher->fixed->ctx;
    const int64_t *size = matcher->level->size;
    /* Odd, so that it does not meet the same rows in every slice. */
    const int32_t step = (int32_t)vx_divide_up(vx_volume(size), MOST_TALLIED) | 1;
    const int64_t groups = VX_MIN(
        vx_divide_up(size[1] * size[2], (int64_t)step * (vx_traits(ctx)->cpu_shape ? 256 : 4)),
        MOST_TALLY_GROUPS);
    VX_REGISTER_LAUNCH(ctx, VX_METRIC_PROGRAM, "tally", vx_range_of_groups(ctx, groups), err,
                       VX_MEMORY(matcher->values[0]), VX_MEMORY(matcher->values[1]),
                       VX_MEMORY(matcher->histogram), VX_VALUE(matcher->voxels), VX_VALUE(step));
    VX_REGISTER_LAUNCH(ctx, VX_METRIC_PROGRAM, "weigh_pairs", vx_range_of_groups(ctx, 1), err,
                       VX_MEMORY(matcher->histogram), VX_MEMORY(matcher->table));
}

static void compare(vx_matcher *matcher, const vx_affine *pose, const vx_buffer *field,
                    double border, voxcl_error *err) {
    static const int32_t channels[] = {
        [VX_LOCAL_CONTRAST] = 1, [VX_SELF_SIMILARITY] = VX_MIND_CHANNELS};
    voxcl_context *ctx = matcher->fixed->ctx;
    const vx_cost cost = matcher->cost;
    describe(matcher, 1, pose, field, matcher->values[0], border, err);
    if (cost.information > 0)
        weigh_pairs(matcher, err);
    vx_cell_args args = {matcher->voxels,
                         matcher->nodes,
                         .channels = channels[cost.features],
                         .structure = cost.structure,
                         .information = cost.information,
                         .outlier = cost.features == VX_SELF_SIMILARITY ? 1.0f : 0.0f};
    set_per_mm(matcher->level, args.per_mm);
    const int32_t *size = matcher->nodes.size;
    VX_REGISTER_LAUNCH(ctx, VX_METRIC_PROGRAM, "sum_cells",
                       vx_range_of_rows(ctx, size[0], size[1], size[2]), err,
                       VX_MEMORY(matcher->values[0]), VX_MEMORY(matcher->values[1]),
                       VX_MEMORY(matcher->features[0]), VX_MEMORY(matcher->features[1]),
                       VX_MEMORY(matcher->table), VX_MEMORY(matcher->cells), VX_VALUE(args));
    matcher->done += (double)vx_volume(matcher->level->size);
    /* A CPU takes long enough to be worth waiting for. */
    if (err->code == VOXCL_OK && (!vx_traits(ctx)->zero_copy || voxcl_context_finish(ctx, err)) &&
        matcher->total > 0)
        vx_progress(vx_listener(ctx), "register", fmin(matcher->done / matcher->total, 0.99), err);
}

void vx_matcher_compare(vx_matcher *matcher, const vx_affine *pose, const vx_buffer *field,
                        voxcl_error *err) {
    compare(matcher, pose, field, field ? 0 : MATRIX_BORDER, err);
}

static void add_slice(vx_moments *moments, int plane, const float *sums, size_t y_stride, double z,
                      const double spacing[3]) {
    for (int n = 0; n < 16; n++) {
        const int one = n / 4, other = n % 4;
        int powers[4] = {0};
        powers[one]++;
        powers[other]++;
        double term = sums[(size_t)powers[1] * y_stride + (size_t)powers[0]];
        for (int a = 0; a < 3; a++)
            for (int p = 0; p < powers[a]; p++)
                term *= 2 * spacing[a] * (a == 2 ? z : 1);
        moments->of[plane][one][other] += term;
    }
}

bool vx_matcher_sum(vx_matcher *matcher, vx_moments *moments, voxcl_error *err) {
    voxcl_context *ctx = matcher->fixed->ctx;
    const int32_t *size = matcher->nodes.size;
    const size_t slices = (size_t)size[2], count = moment_count(matcher);
    *moments = (vx_moments){0};
    VX_REGISTER_LAUNCH(ctx, VX_METRIC_PROGRAM, "sum_over_y",
                       vx_range_of_exact_rows(ctx, size[0], size[2], VX_CELL_PLANES), err,
                       VX_MEMORY(matcher->cells), VX_MEMORY(matcher->rows),
                       VX_VALUE(matcher->nodes));
    VX_REGISTER_LAUNCH(
        ctx, VX_METRIC_PROGRAM, "sum_over_x", vx_range_of_exact_rows(ctx, (int64_t)count / 3, 1, 1),
        err, VX_MEMORY(matcher->rows), VX_MEMORY(matcher->moments), VX_VALUE(matcher->nodes));
    float *sums = err->code == VOXCL_OK ? vx_allocate(count * sizeof *sums, err) : NULL;
    if (sums && vx_register_read(matcher->moments, sums, count * sizeof *sums, err))
        for (int plane = 0; plane < VX_CELL_PLANES; plane++)
            for (size_t z = 0; z < slices; z++)
                add_slice(moments, plane, sums + 3 * (3 * (size_t)plane * slices + z), 3 * slices,
                          (double)z - (size[2] - 1) / 2.0, matcher->level->spacing);
    free(sums);
    return err->code == VOXCL_OK;
}

vx_match vx_match_of(const vx_matcher *matcher, const vx_moments *moments) {
    const vx_affine cell = vx_nodes_to_space(matcher->level);
    const double shared = moments->of[VX_CELL_WEIGHT][3][3] * fabs(vx_affine_determinant(&cell));
    const double energy = moments->of[VX_CELL_ENERGY][3][3],
                 unit = matcher->cost.features ? 1 : M_LN2;
    return (vx_match){energy > 0 ? moments->of[VX_CELL_AGREEMENT][3][3] / energy / unit : NAN,
                      fmin(shared / fmin(matcher->fixed->extent, matcher->moving->extent), 1)};
}

vx_match vx_matcher_score(vx_matcher *matcher, const vx_affine *pose, const vx_buffer *field,
                          voxcl_error *err) {
    vx_moments moments;
    compare(matcher, pose, field, 0, err);
    vx_matcher_sum(matcher, &moments, err);
    return vx_match_of(matcher, &moments);
}
