#include <string.h>

#include "engine/operation.h"

extern const vx_operation vx_resample_operation, vx_displacement_operation, vx_jacobian_operation,
    vx_colour_operation;

static const vx_operation *const table[] = {
    &vx_resample_operation,
    &vx_displacement_operation,
    &vx_jacobian_operation,
    &vx_colour_operation,
};

const voxcl_operation *voxcl_operation_at(size_t index) {
    return index < VX_COUNT(table) ? &table[index]->info : NULL;
}

const voxcl_operation *voxcl_operation_find(const char *name) {
    for (size_t o = 0; name && o < VX_COUNT(table); o++)
        if (strcmp(table[o]->info.name, name) == 0)
            return &table[o]->info;
    return NULL;
}

const voxcl_param_info *voxcl_operation_param(const voxcl_operation *info, size_t index) {
    const vx_operation *op = (const vx_operation *)info;
    return op && index < op->param_count ? &op->params[index] : NULL;
}
