/* Pyramids: a shrunk image for each level. */
#include "engine/operation.h"
#include "voxcl/smooth.h"

static voxcl_shrink_params level_params(const voxcl_pyramid_params *pyramid, voxcl_image *input,
                                        bool labels, int level) {
    voxcl_shrink_params shrink = voxcl_shrink_defaults();
    shrink.type = pyramid->type;
    shrink.pick = pyramid->pick;
    const bool last = level == pyramid->levels - 1;
    double spacing[3];
    voxcl_grid_split(&voxcl_image_describe(input)->grid, spacing, NULL, NULL);
    for (int a = 0; a < 3; a++) {
        shrink.factor[a] = pyramid->factors ? pyramid->factors[3 * level + a]
                                            : INT64_C(1) << (pyramid->levels - 1 - level);
        if (pyramid->sigmas)
            shrink.sigma[a] = pyramid->sigmas[3 * level + a];
        else if (shrink.factor[a] == 1 && !last && !shrink.pick && !labels)
            shrink.sigma[a] = spacing[a] / 2;
    }
    return shrink;
}

bool voxcl_pyramid(voxcl_context *ctx, voxcl_image *input, const voxcl_pyramid_params *given,
                   voxcl_image **levels, voxcl_error *err) {
    VX_ENTER(err, false);
    voxcl_pyramid_params pyramid = voxcl_pyramid_defaults();
    if (!vx_given(input, err) || !vx_given(levels, err) ||
        !vx_options_copy(&pyramid, sizeof pyramid, given, err))
        return false;
    if (pyramid.levels < 1 || pyramid.levels > VOXCL_PYRAMID_MOST_LEVELS)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "levels is %d; it must be from 1 to %d",
                       pyramid.levels, VOXCL_PYRAMID_MOST_LEVELS);
    voxcl_content content = VOXCL_CONTENT_OTHER;
    if (!pyramid.pick && !pyramid.sigmas)
        voxcl_image_content(input, &content, err);
    for (int level = 0; level < pyramid.levels; level++) {
        const voxcl_shrink_params shrink =
            level_params(&pyramid, input, content == VOXCL_CONTENT_LABELS, level);
        voxcl_operation_check(voxcl_operation_find("shrink"), &shrink, err);
    }
    for (int level = 0; level < pyramid.levels; level++) {
        const voxcl_shrink_params shrink =
            level_params(&pyramid, input, content == VOXCL_CONTENT_LABELS, level);
        levels[level] = voxcl_shrink(ctx, input, &shrink, err);
    }
    for (int level = 0; err->code != VOXCL_OK && level < pyramid.levels; level++) {
        voxcl_image_release(levels[level]);
        levels[level] = NULL;
    }
    return err->code == VOXCL_OK;
}
