/* Registration's public functions. */
#include "device/families.h"
#include "ops/register/atlas.h"

voxcl_transform *voxcl_atlas_register(const voxcl_atlas *atlas, const voxcl_register_params *params,
                                      voxcl_register_report *report, voxcl_error *err) {
    bool outer;
    voxcl_transform *transform = vx_family_enter(atlas->levels.ctx, vx_register_family, &outer, err)
                                     ? vx_atlas_register(atlas, params, report, err)
                                     : NULL;
    vx_family_leave(outer);
    return transform;
}

voxcl_transform *voxcl_register(voxcl_context *ctx, voxcl_image *fixed,
                                const voxcl_register_params *params, voxcl_register_report *report,
                                voxcl_error *err) {
    voxcl_atlas *atlas = voxcl_atlas_create(ctx, fixed, params->fixed_mask, err);
    voxcl_transform *transform = atlas ? voxcl_atlas_register(atlas, params, report, err) : NULL;
    voxcl_atlas_release(atlas);
    return transform;
}
