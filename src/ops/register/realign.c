/* Registers each frame of a series to one reference, rigidly. */
#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "model/transform/transform.h"
#include "ops/register/atlas.h"
#include "ops/register/stages.h"

/* Below this, a frame's match is put to the test, and searched for anew. */
#define PLAIN_SIMILARITY 0.6

typedef struct series_work {
    vx_levels reference, frame;
    vx_matcher matcher;
    vx_affine pose; /* of the last frame that matched */
    int64_t failures, first_failure;
} series_work;

/* Motion is mostly small, so a frame begins where the one before ended. */
static bool match_frame(vx_registration *work, voxcl_error *err) {
    char why[VX_LONGEST_CAUSE];
    const vx_registration fresh = *work;
    const vx_match followed = vx_fit_matrix(work, err);
    if (followed.similarity >= PLAIN_SIMILARITY)
        return true;
    vx_registration searched = fresh;
    vx_find_start(&searched, err);
    const vx_match found = vx_fit_matrix(&searched, err);
    if (!(followed.similarity * sqrt(followed.overlap) * 1.05 >=
          found.similarity * sqrt(found.overlap)))
        *work = searched;
    return vx_is_credible(work, why, err);
}

static bool realign_frame(series_work *all, vx_levels_request request, vx_affine *matrix,
                          voxcl_error *err) {
    vx_registration work = {&all->matcher, VOXCL_MODEL_RIGID, .pose = all->pose};
    voxcl_error refusal = {0};
    const bool has_values = vx_levels_make(&all->frame, all->reference.ctx, &request, &refusal);
    /* An empty frame has no motion to find, which must not cost the others theirs. */
    if (!has_values && !all->frame.featureless)
        *err = refusal;
    if (has_values && !all->matcher.fixed)
        vx_matcher_for(&all->matcher, &all->reference, &all->frame, err);
    if (has_values && err->code == VOXCL_OK && match_frame(&work, err))
        all->pose = work.pose;
    else if (all->failures++ == 0)
        all->first_failure = request.frame;
    *matrix = vx_pose_in_world(&all->reference, &all->frame, &all->pose);
    vx_levels_release(&all->frame);
    return err->code == VOXCL_OK;
}

voxcl_transform *vx_realign(voxcl_context *ctx, voxcl_image *series, voxcl_image *reference,
                            int64_t reference_frame, voxcl_image *mask, uint64_t budget,
                            voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(series);
    const int64_t own = reference == series ? reference_frame : -1;
    series_work all = {.pose = vx_affine_identity()};
    vx_affine *matrices = vx_allocate((size_t)desc->frames * sizeof *matrices, err);
    bool going = matrices && vx_levels_of(&all.reference, ctx,
                                          (vx_levels_request){reference, mask, reference_frame,
                                                              budget, true, "the reference"},
                                          "mask", err);
    /* Outwards from the reference, if it is one of the frames. */
    for (int64_t n = 0; going && n < desc->frames; n++) {
        const int64_t frame = n <= own ? own - n : n;
        if (n == own + 1)
            all.pose = vx_affine_identity();
        matrices[frame] = all.pose;
        going =
            (frame == own ||
             realign_frame(&all,
                           (vx_levels_request){series, NULL, frame, budget, .name = "a frame"},
                           &matrices[frame], err)) &&
            vx_progress(vx_listener(ctx), "realign", (double)(n + 1) / (double)desc->frames, err);
    }
    if (going && all.failures > 0 && all.failures == desc->frames - (own >= 0))
        going = vx_fail(err, VOXCL_ERROR_ARGUMENT,
                        "found no credible match of any frame with the reference");
    else if (going && all.failures > 0)
        vx_warn(vx_listener(ctx),
                "%lld frame(s), such as frame %lld, have no credible match with the reference, and "
                "keep a neighbour's motion",
                (long long)all.failures, (long long)all.first_failure);
    const bool planar =
        desc->grid.dimensions < 3 && voxcl_image_describe(reference)->grid.dimensions < 3;
    voxcl_transform *transform =
        going ? vx_transform_of_frames(matrices, desc->frames, planar, err) : NULL;
    vx_matcher_close(&all.matcher);
    vx_levels_release(&all.reference);
    free(matrices);
    return transform;
}
