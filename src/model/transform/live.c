/* Live fields, whose vectors are the pixels of an image, wherever those are. */
#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "model/transform/transform.h"
#include "voxcl/region.h"

void vx_each_live_field(const voxcl_transform *transform,
                        void (*visit)(void *user, voxcl_image *image), void *user) {
    for (int i = 0; transform && i < transform->count; i++) {
        const vx_stage *stage = &transform->stages[i];
        if (stage->lattice && stage->lattice->image)
            visit(user, stage->lattice->image);
        vx_each_live_field(stage->inner, visit, user);
    }
}

static vx_lattice *frozen(const vx_lattice *live, voxcl_error *err) {
    vx_lattice *lattice = vx_lattice_create(&live->grid, err);
    if (!lattice || !voxcl_image_read_region(
                        live->image, NULL, &(voxcl_pixels){.data = lattice->vectors}, NULL, err)) {
        vx_lattice_release(lattice);
        return NULL;
    }
    lattice->to_index = live->to_index;
    /* Backwards, since two components become three in place. */
    const int components = voxcl_image_describe(live->image)->components;
    for (int64_t point = vx_volume(live->grid.size) - 1; point >= 0; point--)
        for (int a = 2; a >= 0; a--) {
            const float value = a < components ? lattice->vectors[components * point + a] : 0;
            lattice->vectors[3 * point + a] = isfinite(value) ? value : FLT_MAX;
        }
    return lattice;
}

bool vx_transform_freeze(voxcl_transform *transform, voxcl_error *err) {
    for (vx_stage *stage = transform->stages; stage < transform->stages + transform->count;
         stage++) {
        if (stage->inner && !vx_transform_freeze(stage->inner, err))
            return false;
        if (!stage->lattice || !stage->lattice->image)
            continue;
        vx_lattice *lattice = frozen(stage->lattice, err);
        if (!lattice)
            return false;
        vx_lattice_release(stage->lattice);
        stage->lattice = lattice;
    }
    return true;
}
