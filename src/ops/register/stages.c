#include "ops/register/stages.h"

#include <math.h>

#include "base/polar.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "ops/register/linear.h"
#include "ops/register/offsets.h"
#include "ops/register/search.h"

/* The least voxels of the level on which each thing is done. */
enum {
    START_VOXELS = 6000,
    CONTRAST_VOXELS = 40000,
    FIRST_FIELD_VOXELS = 4000,
    OFFSET_VOXELS = 40000,
    SMALL_LEVEL_VOXELS = 200000
};

/* Of local correlation over that of self-similarity, above which two contrasts are alike. */
#define SAME_CONTRAST 0.68
#define CLOSE_CORRELATION 0.98
#define SLIGHT_TURN 0.2 /* radians */

/* It serves any two contrasts. */
static const vx_cost general_cost = {VX_SELF_SIMILARITY, 3, 1};

int vx_level_with(const vx_matcher *matcher, double voxels) {
    const vx_levels *fixed = matcher->fixed;
    const double extent = fmin(fixed->extent, matcher->moving->extent),
                 wanted = fixed->flat ? pow(voxels, VX_FLAT_POWER) : voxels;
    int level = fixed->count - 1;
    while (level > matcher->finest && extent / vx_voxel_extent(&fixed->levels[level]) < wanted)
        level--;
    return level;
}

/* Mutual information is not greatest at a perfect match, so it gives way as correlation nears 1. */
static float information_share(const vx_registration *work) {
    return (float)fmin(fmax(1 - work->correlation, 0) / (1 - CLOSE_CORRELATION), 1);
}

/* Structure holds the edges together, and mutual information tells the tissues apart. The weights
 * are against a field's stiffness. */
vx_cost vx_cost_of(const vx_registration *work) {
    switch (work->metric) {
    case VOXCL_METRIC_NCC:
        return (vx_cost){VX_LOCAL_CONTRAST, 1.5f, 0};
    case VOXCL_METRIC_MI:
        return (vx_cost){VX_NO_FEATURES, 0, 0.25f};
    case VOXCL_METRIC_MIND:
        return (vx_cost){VX_SELF_SIMILARITY, 4, 0};
    default:
        return work->same_contrast
                   ? (vx_cost){VX_LOCAL_CONTRAST, 1, 0.06f * information_share(work)}
                   : (vx_cost){VX_SELF_SIMILARITY, 1.8f, 0.2f};
    }
}

/* Headers are seldom far off, so a pose that turns or scales much must be clearly better. Else a
 * stripped brain would be blown up to fit a head's outline. */
static double merit_of(vx_match match, const vx_affine *pose) {
    const double turn = fmin(vx_angle_of(pose) / (M_PI / 2), 1),
                 growth = log(fabs(vx_affine_determinant(pose)));
    return match.similarity * pow(match.overlap, 0.3) * (1 - 0.06 * turn) *
           exp(-0.3 * growth * growth);
}

void vx_find_start(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const bool stretches = work->model != VOXCL_MODEL_RIGID;
    vx_affine starts[VX_MOST_STARTS];
    double merits[VX_MOST_STARTS], best = 0;
    const int count = vx_search_poses(matcher->fixed, matcher->moving, stretches, starts, err);
    vx_matcher_enter(matcher, vx_level_with(matcher, START_VOXELS), general_cost, err);
    for (int s = 0; s < count; s++) {
        vx_fit_pose(matcher, (vx_fit){false, 10, 0.03}, &starts[s], err);
        if (stretches)
            vx_fit_pose(matcher, (vx_fit){true, 10, 0.03}, &starts[s], err);
        merits[s] = merit_of(vx_matcher_score(matcher, &starts[s], NULL, err), &starts[s]);
        if (merits[s] > best) {
            best = merits[s];
            work->pose = starts[s];
        }
    }
    for (int s = 0; s < count; s++)
        if (vx_angle_between(&work->pose, &starts[s]) > M_PI / 4)
            work->runner_up = fmax(work->runner_up, merits[s] / best);
}

/* Local correlation agrees nearly as well as self-similarity only if the contrasts are alike. It
 * needs the closer match of the two, so the question is put again on each level. */
static void compare_contrasts(vx_registration *work, int level, voxcl_error *err) {
    if (work->metric != VOXCL_METRIC_AUTO)
        return;
    double similarity[2] = {0};
    for (int n = work->same_contrast; n < 2; n++) {
        vx_matcher_enter(work->matcher, level,
                         (vx_cost){n ? VX_LOCAL_CONTRAST : VX_SELF_SIMILARITY, 1, 0}, err);
        similarity[n] =
            vx_matcher_score(work->matcher, &work->pose, work->deformation.field, err).similarity;
    }
    work->same_contrast |= similarity[1] > SAME_CONTRAST * similarity[0];
    work->correlation = similarity[1];
}

vx_match vx_fit_matrix(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const bool stretches = work->model != VOXCL_MODEL_RIGID;
    const int middle = vx_level_with(matcher, CONTRAST_VOXELS);
    vx_match match = {NAN, 0};
    for (int level = vx_level_with(matcher, START_VOXELS); level >= middle; level--) {
        vx_matcher_enter(matcher, level, general_cost, err);
        match = vx_fit_pose(matcher, (vx_fit){stretches, 20, 0.02}, &work->pose, err);
    }
    compare_contrasts(work, middle, err);
    vx_cost cost = vx_cost_of(work);
    /* A matrix cannot fit noise, so it can afford all the information there is. */
    if (work->metric == VOXCL_METRIC_AUTO)
        cost.information = 0.12f * cost.structure * information_share(work);
    for (int level = VX_MAX(middle - 1, matcher->finest);
         work->model != VOXCL_MODEL_DEFORMABLE && level >= matcher->finest; level--) {
        vx_matcher_enter(matcher, level, cost, err);
        match =
            vx_fit_pose(matcher, (vx_fit){stretches, 20, level > matcher->finest ? 0.01 : 0.003},
                        &work->pose, err);
    }
    return match;
}

/* Steps are cheap on a small level. */
static int steps_on(const vx_matcher *matcher, int level) {
    const int above = level - matcher->finest;
    const bool is_small = vx_volume(matcher->fixed->levels[level].size) < SMALL_LEVEL_VOXELS;
    return is_small || above > 1 ? 25 : above == 1 ? 15 : 8;
}

/* A matrix follows the largest organ, and drags the body wall along. So the search for offsets
 * begins at the start, with only the turn and the shift that are too large for it to find. */
static vx_affine pose_for_offsets(const vx_registration *work, const vx_level *level) {
    const double *centre = work->matcher->fixed->centre;
    vx_affine pose = work->start;
    const bool has_turned = vx_angle_between(&work->start, &work->pose) > SLIGHT_TURN;
    if (has_turned)
        vx_affine_rotation(&work->pose, &pose);
    double wanted[3], shift[3];
    vx_affine_apply(&work->pose, centre, wanted);
    vx_affine_apply(&pose, centre, shift);
    for (int a = 0; a < 3; a++)
        shift[a] = wanted[a] - shift[a];
    if (has_turned || vx_length(shift) > VX_OFFSET_REACH * level->scale)
        for (int a = 0; a < 3; a++)
            pose.m[a][3] += shift[a];
    return pose;
}

static int offsets_level(const vx_matcher *matcher) {
    int level = vx_level_with(matcher, OFFSET_VOXELS);
    while (level < matcher->fixed->count && !vx_offsets_fit(matcher, level))
        level++;
    return level;
}

void vx_fit_field(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    work->deformation.matcher = matcher;
    work->deformation.pose = &work->pose;
    for (int level = vx_level_with(matcher, FIRST_FIELD_VOXELS); level >= matcher->finest;
         level--) {
        vx_matcher_enter(matcher, level, vx_cost_of(work), err);
        vx_deform(&work->deformation, steps_on(matcher, level), err);
        if (level == offsets_level(matcher)) {
            const vx_affine pose = pose_for_offsets(work, &matcher->fixed->levels[level]);
            vx_deform_anew(&work->deformation, &pose, steps_on(matcher, level), err);
        }
        if (level > matcher->finest)
            compare_contrasts(work, level, err);
    }
}

double vx_expected_work(const vx_registration *work) {
    const vx_matcher *matcher = work->matcher;
    const vx_level *levels = matcher->fixed->levels;
    const int first = vx_level_with(matcher, START_VOXELS);
    double voxels = 15.0 * VX_MOST_STARTS * (double)vx_volume(levels[first].size);
    for (int level = first; level >= matcher->finest; level--)
        voxels += (double)vx_volume(levels[level].size) *
                  (work->model == VOXCL_MODEL_DEFORMABLE
                       ? steps_on(matcher, level) * (level == offsets_level(matcher) ? 2 : 1) + 3
                       : 7);
    return voxels;
}

vx_affine vx_pose_in_world(const vx_levels *fixed, const vx_levels *moving, const vx_affine *pose) {
    vx_affine whole;
    vx_affine_invert(&fixed->space_to_world, &whole);
    whole = vx_affine_compose(pose, &whole);
    return vx_affine_compose(&moving->space_to_world, &whole);
}
