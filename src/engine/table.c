#include <string.h>

#include "engine/operation.h"

/* In the order of the help. `name` stands for vx_name_operation. */
// clang-format off
#define EACH_OPERATION(DO) \
    DO(resample) \
    DO(displacement) \
    DO(jacobian) \
    DO(colour) \
    DO(threshold) \
    DO(cast) \
    DO(clamp) \
    DO(rescale) \
    DO(window) \
    DO(add) \
    DO(subtract) \
    DO(multiply) \
    DO(divide) \
    DO(minimum) \
    DO(maximum) \
    DO(mask) \
    DO(crop) \
    DO(pad) \
    DO(reorient) \
    DO(shrink) \
    DO(gaussian) \
    DO(gradient) \
    DO(coefficients) \
    DO(bilateral) \
    DO(median) \
    DO(erode) \
    DO(dilate) \
    DO(open) \
    DO(close) \
    DO(render) \
    DO(voxelize) \
    DO(project) \
    DO(backproject) \
    DO(fdk)
// clang-format on

#define DECLARE(name) extern const vx_operation vx_##name##_operation;
#define POINT_TO(name) &vx_##name##_operation,

EACH_OPERATION(DECLARE)

static const vx_operation *const table[] = {EACH_OPERATION(POINT_TO)};

const voxcl_operation *voxcl_operation_at(size_t index) {
    return index < VX_COUNT(table) ? &table[index]->info : NULL;
}

const voxcl_operation *voxcl_operation_find(const char *name) {
    for (size_t o = 0; name && o < VX_COUNT(table); o++)
        if (strcmp(table[o]->info.name, name) == 0)
            return &table[o]->info;
    return NULL;
}

const voxcl_param_info *voxcl_operation_param_at(const voxcl_operation *info, size_t index) {
    const vx_operation *op = (const vx_operation *)info;
    return op && index < op->param_count ? &op->params[index] : NULL;
}
