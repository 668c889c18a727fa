#include "ops/register/deform.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "ops/register/offsets.h"

/* Of the Jacobian determinant. Below the first, a node is smoothed; a result stays above the
 * second. */
#define SAFE_JACOBIAN 0.25f
#define LEAST_JACOBIAN 0.04

#define STIFFNESS 1.65
#define FLAT_STIFFNESS \
    3.3 /* times that, since a flat window has few voxels, and matches by chance */
#define SPECTRAL_RADIUS 0.98 /* of the Jacobi matrix, as far as it is worth reaching */

enum {
    SWEEPS = 12,
    REFERENCE_SMOOTHINGS = 2,
    LOCAL_UNFOLDINGS = 40, /* rounds, after which the whole field is smoothed */
    MOST_UNFOLDINGS = 10000
};

static void swap(vx_buffer **a, vx_buffer **b) {
    vx_buffer *first = *a;
    *a = *b;
    *b = first;
}

static voxcl_context *context_of(const vx_deformation *work) {
    return work->matcher->fixed->ctx;
}

static vx_range range_of(const vx_deformation *work) {
    const int32_t *size = work->nodes.size;
    return vx_range_of_rows(context_of(work), size[0], size[1], size[2]);
}

static vx_field_args args_of(const vx_deformation *work) {
    const vx_level *level = work->level;
    const double stiffness = STIFFNESS * (work->matcher->fixed->flat ? FLAT_STIFFNESS : 1);
    vx_field_args args = {work->nodes, .stiffness = (float)(work->smoothness * stiffness),
                          .longest = (float)level->scale};
    for (int a = 0; a < 3; a++)
        args.per_mm[a] = level->size[a] > 1 ? (float)(0.5 / level->spacing[a]) : 0;
    return args;
}

static void allocate(vx_deformation *work, voxcl_error *err) {
    const vx_planes_layout largest = vx_nodes_layout_of(
        context_of(work), work->matcher->fixed->levels[work->matcher->finest].size);
    vx_buffer **fields[] = {&work->field,       &work->spare,       &work->reference,
                            &work->iterates[0], &work->iterates[1], &work->set_aside};
    for (size_t f = 0; f < VX_COUNT(fields); f++)
        *fields[f] = vx_planes_create(context_of(work), largest, 3, err);
    work->excess = vx_planes_create(context_of(work), largest, 4, err);
    if (work->excess)
        vx_buffer_zero(work->field, err);
}

static void enter_level(vx_deformation *work, voxcl_error *err) {
    const vx_level *level = work->matcher->level, *before = work->level ? work->level : level;
    const vx_planes_layout old = work->level ? work->nodes : work->matcher->nodes;
    if (!work->level)
        allocate(work, err);
    vx_affine to_old = vx_nodes_to_space(before), to_space = vx_nodes_to_space(level);
    vx_affine_invert(&to_old, &to_old);
    to_old = vx_affine_compose(&to_old, &to_space);
    float scale[4] = {0}, shift[4] = {0};
    for (int a = 0; a < 3; a++) {
        scale[a] = (float)to_old.m[a][a];
        shift[a] = (float)to_old.m[a][3];
    }
    work->level = level;
    work->nodes = work->matcher->nodes;
    VX_REGISTER_LAUNCH(context_of(work), VX_FIELD_PROGRAM, "refine_field", range_of(work), err,
                       VX_MEMORY(work->field), VX_MEMORY(work->spare), VX_VALUE(old),
                       VX_VALUE(work->nodes), VX_VALUE(scale), VX_VALUE(shift));
    swap(&work->field, &work->spare);
}

/* Into `spare`. With `jacobians`, only near folds. */
static void smooth(vx_deformation *work, const vx_buffer *field, const vx_buffer *jacobians,
                   voxcl_error *err) {
    const float safe = SAFE_JACOBIAN;
    VX_REGISTER_LAUNCH(context_of(work), VX_FIELD_PROGRAM, "smooth_field", range_of(work), err,
                       VX_MEMORY(field), VX_MEMORY(jacobians), VX_MEMORY(work->spare),
                       VX_VALUE(work->nodes), VX_VALUE(safe));
}

/* Into `excess`, which is free between steps. */
static void find_jacobians(vx_deformation *work, voxcl_error *err) {
    const vx_field_args args = args_of(work);
    VX_REGISTER_LAUNCH(context_of(work), VX_FIELD_PROGRAM, "find_jacobians", range_of(work), err,
                       VX_MEMORY(work->field), VX_MEMORY(work->excess), VX_VALUE(args));
}

static bool bound_jacobians(vx_deformation *work, voxcl_error *err) {
    const int32_t *size = work->nodes.size;
    const size_t pitch = (size_t)work->nodes.pitch, rows = 2 * (size_t)size[2];
    VX_REGISTER_LAUNCH(context_of(work), VX_FIELD_PROGRAM, "bound_jacobians",
                       vx_range_of_exact_rows(context_of(work), size[0], size[2], 2), err,
                       VX_MEMORY(work->excess), VX_MEMORY(work->matcher->rows),
                       VX_VALUE(work->nodes));
    float *bounds = err->code == VOXCL_OK ? vx_allocate(rows * pitch * sizeof *bounds, err) : NULL;
    work->jacobians[0] = INFINITY;
    work->jacobians[1] = -INFINITY;
    if (bounds && vx_register_read(work->matcher->rows, bounds, rows * pitch * sizeof *bounds, err))
        for (size_t r = 0; r < rows; r++)
            for (size_t x = 0; x < (size_t)size[0]; x++) {
                work->jacobians[0] = VX_MIN(work->jacobians[0], bounds[r * pitch + x]);
                work->jacobians[1] = VX_MAX(work->jacobians[1], bounds[r * pitch + x]);
            }
    free(bounds);
    return err->code == VOXCL_OK;
}

/* Smoothing all over ends in a constant field, so this ends too. */
static void unfold(vx_deformation *work, voxcl_error *err) {
    for (int round = 0; round < MOST_UNFOLDINGS; round++) {
        find_jacobians(work, err);
        if (!bound_jacobians(work, err) || work->jacobians[0] >= LEAST_JACOBIAN)
            return;
        smooth(work, work->field, round < LOCAL_UNFOLDINGS || round % 8 ? work->excess : NULL, err);
        swap(&work->field, &work->spare);
    }
    vx_fail(err, VOXCL_ERROR_DEVICE, "the displacement field could not be freed of folds");
}

static void solve(vx_deformation *work, const vx_field_args *args, voxcl_error *err) {
    voxcl_context *ctx = context_of(work);
    const vx_buffer *system = work->matcher->cells;
    VX_REGISTER_LAUNCH(ctx, VX_FIELD_PROGRAM, "set_up_system", range_of(work), err,
                       VX_MEMORY(system), VX_MEMORY(work->excess), VX_MEMORY(work->iterates[0]),
                       VX_VALUE(*args));
    double share = 2;
    for (int n = 0; n < SWEEPS; n++) {
        share = 1 / (1 - SPECTRAL_RADIUS * SPECTRAL_RADIUS * share / 4);
        const float shares[2] = {(float)share, n ? (float)(1 - share) : 0};
        VX_REGISTER_LAUNCH(ctx, VX_FIELD_PROGRAM, "sweep", range_of(work), err, VX_MEMORY(system),
                           VX_MEMORY(work->iterates[0]), VX_MEMORY(work->iterates[1]),
                           VX_VALUE(*args), VX_VALUE(shares[0]), VX_VALUE(shares[1]));
        swap(&work->iterates[0], &work->iterates[1]);
    }
}

static void take_step(vx_deformation *work, voxcl_error *err) {
    voxcl_context *ctx = context_of(work);
    const vx_field_args args = args_of(work);
    vx_matcher_compare(work->matcher, work->pose, work->field, err);
    for (int n = 0; n < REFERENCE_SMOOTHINGS; n++) {
        smooth(work, n ? work->reference : work->field, NULL, err);
        swap(&work->reference, &work->spare);
    }
    VX_REGISTER_LAUNCH(ctx, VX_FIELD_PROGRAM, "find_excess", range_of(work), err,
                       VX_MEMORY(work->field), VX_MEMORY(work->reference), VX_MEMORY(work->excess),
                       VX_VALUE(args));
    solve(work, &args, err);
    VX_REGISTER_LAUNCH(ctx, VX_FIELD_PROGRAM, "advance", range_of(work), err,
                       VX_MEMORY(work->field), VX_MEMORY(work->iterates[0]),
                       VX_MEMORY(work->excess), VX_MEMORY(work->spare), VX_VALUE(args));
    swap(&work->field, &work->spare);
    find_jacobians(work, err);
    smooth(work, work->field, work->excess, err);
    swap(&work->field, &work->spare);
}

static void improve(vx_deformation *work, int steps, voxcl_error *err) {
    for (int n = 0; n < steps && err->code == VOXCL_OK; n++)
        take_step(work, err);
    unfold(work, err);
}

void vx_deform(vx_deformation *work, int steps, voxcl_error *err) {
    enter_level(work, err);
    improve(work, steps, err);
}

void vx_deform_anew(vx_deformation *work, const vx_affine *pose, int steps, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const vx_cost cost = matcher->cost;
    const int level = (int)(work->level - matcher->fixed->levels);
    const vx_match first = vx_matcher_score(matcher, work->pose, work->field, err);
    const vx_affine first_pose = *work->pose;
    *work->pose = *pose;
    swap(&work->field, &work->set_aside);
    vx_search_offsets(matcher, level, pose, work->field, err);
    smooth(work, work->field, NULL, err);
    swap(&work->field, &work->spare);
    vx_matcher_enter(matcher, level, cost, err);
    improve(work, steps, err);
    const vx_match second = vx_matcher_score(matcher, pose, work->field, err);
    if (!(second.similarity > first.similarity)) {
        *work->pose = first_pose;
        swap(&work->field, &work->set_aside);
        unfold(work, err);
    }
}

void vx_deformation_release(vx_deformation *work) {
    vx_buffer *all[] = {work->field,       work->spare,       work->reference, work->excess,
                        work->iterates[0], work->iterates[1], work->set_aside};
    for (size_t b = 0; b < VX_COUNT(all); b++)
        vx_buffer_release(all[b]);
}
