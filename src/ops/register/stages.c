#include "ops/register/stages.h"

#include <math.h>
#include <stdio.h>

#include "base/polar.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "ops/register/linear.h"
#include "ops/register/offsets.h"
#include "ops/register/search.h"

#define TRACE(...) (vx_knob("TRACE", 0) ? dprintf(2, __VA_ARGS__) : 0)

/* The voxels of the level on which the starts are compared, on which the contrasts are, and on
 * which the field begins. */
#define START_VOXELS vx_knob("FIRST", 6000)
#define CONTRAST_VOXELS 40000
#define FIELD_VOXELS vx_knob("DEF_FIRST", 4000)

/* It serves any two contrasts. */
#define GENERAL_COST ((vx_cost){VX_SELF_SIMILARITY, (float)vx_knob("L_MIND", 3), 1})

int vx_level_with(const vx_matcher *matcher, double voxels) {
    const vx_levels *fixed = matcher->fixed;
    const double extent = fmin(fixed->extent, matcher->moving->extent),
                 wanted = fixed->flat ? pow(voxels, 0.8) : voxels;
    int level = fixed->count - 1;
    while (level > matcher->finest && extent / vx_voxel_extent(&fixed->levels[level]) < wanted)
        level--;
    return level;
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
        return work->same_contrast ? (vx_cost){VX_LOCAL_CONTRAST, (float)vx_knob("W_NCC", 1),
                                               (float)vx_knob("W_NCC_MI", 0.06)}
                                   : (vx_cost){VX_SELF_SIMILARITY, (float)vx_knob("W_MIND", 1.5),
                                               (float)vx_knob("W_MIND_MI", 0.2)};
    }
}

/* Headers are seldom far off, so a pose that turns or scales much must be clearly better. Else a
 * stripped brain would be blown up to fit a head's outline. */
static double merit_of(vx_match match, const vx_affine *pose) {
    const double turn = fmin(vx_angle_of(pose) / (M_PI / 2), 1);
    return match.similarity * pow(match.overlap, vx_knob("MERIT_POW", 0.3)) *
           (1 - vx_knob("PRIOR", 0.06) * turn) * exp(-vx_knob("VPRIOR", 0.3) * pow(log(fabs(vx_affine_determinant(pose))), 2));
}

void vx_find_start(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const bool stretches = work->model != VOXCL_MODEL_RIGID;
    vx_affine starts[VX_MOST_STARTS];
    double merits[VX_MOST_STARTS], best = 0;
    const int count = vx_search_poses(matcher->fixed, matcher->moving, stretches, starts, err);
    vx_matcher_enter(matcher, vx_level_with(matcher, START_VOXELS), GENERAL_COST, err);
    for (int s = 0; s < count; s++) {
        vx_match match = vx_fit_pose(matcher, (vx_fit){false, 10, 0.03}, &starts[s], err);
        if (stretches)
            match = vx_fit_pose(matcher, (vx_fit){true, 10, 0.03}, &starts[s], err);
        match = vx_matcher_score(matcher, &starts[s], NULL, err);
        merits[s] = merit_of(match, &starts[s]);
        TRACE(" start %d at %.1f: sim %.3f ov %.2f angle %.0f det %.2f merit %.3f\n", s,
              matcher->level->scale, match.similarity, match.overlap,
              vx_angle_of(&starts[s]) * 57.3, vx_affine_determinant(&starts[s]), merits[s]);
        if (merits[s] > best) {
            best = merits[s];
            work->pose = starts[s];
        }
    }
    for (int s = 0; s < count; s++) {
        vx_affine between;
        vx_affine_invert(&work->pose, &between);
        between = vx_affine_compose(&between, &starts[s]);
        if (vx_angle_of(&between) > M_PI / 4)
            work->runner_up = fmax(work->runner_up, merits[s] / best);
    }
}

/* Local correlation agrees nearly as well as self-similarity only if the contrasts are alike. It
 * needs the closer match of the two, so the question is put again on each level. */
static void compare_contrasts(vx_registration *work, int level, voxcl_error *err) {
    if (work->metric != VOXCL_METRIC_AUTO || work->same_contrast)
        return;
    double similarity[2];
    for (int n = 0; n < 2; n++) {
        vx_matcher_enter(work->matcher, level,
                         (vx_cost){n ? VX_LOCAL_CONTRAST : VX_SELF_SIMILARITY, 1, 0}, err);
        similarity[n] =
            vx_matcher_score(work->matcher, &work->pose, work->deformation.field, err).similarity;
    }
    TRACE("  mind %.2f ncc %.2f\n", similarity[0], similarity[1]);
    work->same_contrast = similarity[1] > vx_knob("SAME_AT", 0.68) * similarity[0];
}

vx_match vx_fit_matrix(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const bool stretches = work->model != VOXCL_MODEL_RIGID;
    const int middle = vx_level_with(matcher, CONTRAST_VOXELS);
    vx_match match = {NAN, 0};
    for (int level = vx_level_with(matcher, START_VOXELS); level >= middle; level--) {
        vx_matcher_enter(matcher, level, GENERAL_COST, err);
        match = vx_fit_pose(matcher, (vx_fit){stretches, 20, 0.02}, &work->pose, err);
    }
    compare_contrasts(work, middle, err);
    vx_cost cost = vx_cost_of(work);
    /* A matrix cannot fit noise, so it can afford all the information there is. */
    if (work->metric == VOXCL_METRIC_AUTO)
        cost.information =
            cost.structure *
            (float)(work->same_contrast ? vx_knob("L_NCC_MI", 0.12) : vx_knob("L_MIND_MI", 0.12));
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
    const bool is_small = vx_volume(matcher->fixed->levels[level].size) < 200000;
    return (int)(is_small || above > 1 ? vx_knob("N2", 25)
                 : above == 1          ? vx_knob("N1", 15)
                                       : vx_knob("N0", 8));
}

/* A matrix follows the largest organ, and drags the body wall along. So the search for offsets
 * begins with no strain, and with the headers' own axes unless the body has turned. */
static vx_affine unstrained(const vx_registration *work) {
    const double *centre = work->matcher->fixed->centre;
    vx_affine pose = vx_affine_identity();
    if (vx_angle_of(&work->pose) > vx_knob("TURNED", 0.2))
        vx_affine_rotation(&work->pose, &pose);
    double place[3];
    vx_affine_apply(&work->pose, centre, place);
    for (int r = 0; r < 3; r++)
        pose.m[r][3] = (place[r] - vx_dot(pose.m[r], centre)) * vx_knob("TSHARE", 1);
    return pose;
}

static int offsets_level(const vx_matcher *matcher) {
    int level = vx_level_with(matcher, vx_knob("SEARCH", 40000));
    while (level < matcher->fixed->count && !vx_offsets_fit(matcher, level))
        level++;
    return level;
}

void vx_fit_field(vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const vx_affine second_pose = unstrained(work);
    work->deformation.matcher = matcher;
    work->deformation.pose = &work->pose;
    for (int level = vx_level_with(matcher, FIELD_VOXELS); level >= matcher->finest; level--) {
        vx_matcher_enter(matcher, level, vx_cost_of(work), err);
        vx_deform(&work->deformation, steps_on(matcher, level), err);
        if (level == offsets_level(matcher))
            vx_deform_anew(&work->deformation, &second_pose, steps_on(matcher, level), err);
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
                  (work->model == VOXCL_MODEL_DEFORMABLE ? steps_on(matcher, level) + 3 : 7);
    return voxels;
}

vx_affine vx_pose_in_world(const vx_levels *fixed, const vx_levels *moving, const vx_affine *pose) {
    vx_affine whole;
    vx_affine_invert(&fixed->space_to_world, &whole);
    whole = vx_affine_compose(pose, &whole);
    return vx_affine_compose(&moving->space_to_world, &whole);
}
