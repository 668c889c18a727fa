/* The public side of attenuation, and what stands in where xraylib is left out. */
#include "model/material.h"

#include <math.h>

#include "voxcl/spectrum.h"

#if !VOXCL_WITH_XRAYLIB
static bool refuse(voxcl_error *err) {
    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                   "attenuation needs xraylib, which this build of voxcl lacks; install libxrl-dev "
                   "and build it again");
}

bool vx_material_find(const char *name, vx_material *material, voxcl_error *err) {
    return refuse(err);
}

bool vx_material_attenuation(const vx_material *material, double energy, double *per_mm,
                             voxcl_error *err) {
    return refuse(err);
}
#endif

bool voxcl_attenuation(const char *material, double density, const double *energies, size_t count,
                       double *per_mm, voxcl_error *err) {
    VX_ENTER(err, false);
    vx_material found;
    if (!vx_given(material, err) || !vx_given(energies, err) || !vx_given(per_mm, err) ||
        !vx_material_find(material, &found, err))
        return false;
    if (!(density >= 0 && isfinite(density)))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "`density` is %g; it must be above 0", density);
    if (density == 0 && found.density == 0)
        return vx_fail(
            err, VOXCL_ERROR_ARGUMENT,
            "the formula \"%.80s\" has no usual density; give one, or the material's name",
            material);
    for (size_t n = 0; n < count; n++) {
        if (!vx_material_attenuation(&found, energies[n], &per_mm[n], err))
            return false;
        per_mm[n] *= density > 0 ? density : found.density;
    }
    return true;
}
