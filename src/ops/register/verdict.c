/* Whether a matrix has found a match. Any two outlines can be brought together, and two images
 * with thick slices are alike wherever they lie. So the test is how much better the images agree
 * at the pose than a few voxels beside it. */
#include <math.h>

#include "base/text.h"
#include "ops/register/stages.h"

#define JUDGED_VOXELS 6000
#define BESIDE_VOXELS 3

/* Unrelated scans stay below both, and an MR and a CT of two people's abdomens have twice as much.
 */
#define LEAST_SIMILARITY 0.33
#define LEAST_PEAK 0.17

#define MOST_VOLUME_RATIO 4.0

static double ramp(double value, double from, double to) {
    return fmin(fmax((value - from) / (to - from), 0), 1);
}

/* A move that leaves a slab's overlap counts as no agreement. */
static double similarity_beside(const vx_registration *work, voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    const int moves = matcher->fixed->flat ? 4 : 6;
    double sum = 0;
    for (int m = 0; m < moves; m++) {
        vx_affine moved = work->pose;
        moved.m[m / 2][3] += (m % 2 ? BESIDE_VOXELS : -BESIDE_VOXELS) * matcher->level->scale;
        sum += fmax(vx_matcher_score(matcher, &moved, NULL, err).similarity, 0);
    }
    return sum / moves;
}

bool vx_is_credible(vx_registration *work, char why[VX_LONGEST_CAUSE], voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    vx_matcher_enter(matcher, vx_level_with(matcher, JUDGED_VOXELS),
                     (vx_cost){VX_SELF_SIMILARITY, 1, 0}, err);
    const vx_match match = vx_matcher_score(matcher, &work->pose, NULL, err);
    const double beside = similarity_beside(work, err),
                 peak = (match.similarity - beside) / (1 - beside);
    const double shared = match.overlap * fmin(matcher->fixed->extent, matcher->moving->extent) /
                          vx_voxel_extent(matcher->level);
    const double volume = fabs(vx_affine_determinant(&work->pose));
    /* Chance gives more where few voxels overlap, and seldom gives one pose alone. */
    const double few =
        ramp(log(shared) / (matcher->fixed->flat ? 0.8 : 1), log(JUDGED_VOXELS / 2), log(300));
    const double needed = LEAST_PEAK + 0.45 * few + 0.15 * ramp(work->runner_up, 0.93, 0.99);
    if (!(match.overlap > 0.02))
        vx_format(why, VX_LONGEST_CAUSE, "the images hardly overlap in any pose that fits");
    else if (!(match.similarity >= LEAST_SIMILARITY))
        vx_format(why, VX_LONGEST_CAUSE,
                  "in the best pose their structures correlate by only %.2f, where a match has "
                  "%.2f or more",
                  match.similarity, LEAST_SIMILARITY);
    else if (!(peak >= needed))
        vx_format(why, VX_LONGEST_CAUSE,
                  "their structures agree about as well beside the best pose (%.2f) as in it "
                  "(%.2f), so they seem to show different things",
                  beside, match.similarity);
    else if (volume > MOST_VOLUME_RATIO || volume < 1 / MOST_VOLUME_RATIO)
        vx_format(why, VX_LONGEST_CAUSE,
                  "the best matrix changes volumes by a factor of %.2g: check the spacings",
                  volume);
    else
        return true;
    return false;
}
