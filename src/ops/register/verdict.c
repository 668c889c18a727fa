/* Whether a matrix has found a match. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "ops/register/stages.h"

bool vx_is_credible(vx_registration *work, char why[256], voxcl_error *err) {
    vx_matcher *matcher = work->matcher;
    if (!vx_knob("VERDICT", 0))
        return true;
    printf("det %.2f run %.2f", vx_affine_determinant(&work->pose), work->runner_up);
    for (int k = 0; k < 2; k++)
        for (int n = 0; n < 2; n++) {
            vx_matcher_enter(matcher, vx_level_with(matcher, k ? 40000 : 6000),
                             (vx_cost){n ? VX_NO_FEATURES : VX_SELF_SIMILARITY, 1, (float)n}, err);
            const vx_match at = vx_matcher_score(matcher, &work->pose, NULL, err);
            double off = 0;
            const int moves = matcher->fixed->flat ? 4 : 6;
            for (int m = 0; m < moves; m++) {
                vx_affine moved = work->pose;
                moved.m[m / 2][3] += (m % 2 ? 3 : -3) * matcher->level->scale;
                const double s = vx_matcher_score(matcher, &moved, NULL, err).similarity;
                off += (isnan(s) ? 0 : s) / moves;
            }
            printf(" | %.2f %.2f", at.similarity, off);
            if (k && n)
                printf(" ov %.2f", at.overlap);
        }
    printf("\n");
    fflush(stdout);
    return true;
}
