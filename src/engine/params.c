#include "engine/params.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "model/grid.h"

void voxcl_operation_defaults(const voxcl_operation *info, void *params, size_t size) {
    if (!params || size < sizeof size)
        return;
    memset(params, 0, size);
    if (info)
        memcpy(params, ((const vx_operation *)info)->defaults, VX_MIN(size, info->params_size));
    memcpy(params, &size, sizeof size);
}

static bool check_number(const voxcl_param_info *param, double value, voxcl_error *err) {
    const bool unbounded = isinf(param->minimum) && isinf(param->maximum);
    return unbounded || (value >= param->minimum && value <= param->maximum) ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s is %.10g; it must be from %.10g to %.10g",
                   param->name, value, param->minimum, param->maximum);
}

static bool check_choice(const voxcl_param_info *param, int value, voxcl_error *err) {
    int count = 0;
    while (param->choices[count])
        count++;
    const int x = value & 0xff, y = value >> 8 & 0xff, z = value >> 16;
    const bool for_axes = param->role == VOXCL_ROLE_INTERPOLATION && x > 0 && y > 0 && z >= 0 &&
                          x < count && y < count && z < count;
    return for_axes || (value >= 0 && value < count) ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s is %d, which is none of its choices", param->name,
                   value);
}

static bool check_list(const voxcl_param_info *param, const vx_list *list, voxcl_error *err) {
    if (list->length > 0 && !list->values)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s is NULL, but its count is %zu", param->name,
                       list->length);
    for (size_t n = 0; n < list->length; n++)
        if (!check_number(param, list->values[n], err))
            return false;
    return true;
}

static bool check_range(const voxcl_param_info *param, const double *ends, voxcl_error *err) {
    return (isfinite(ends[0]) && isfinite(ends[1]) && ends[0] < ends[1])
               ? check_list(param, &(const vx_list){ends, 2}, err)
               : vx_fail(err, VOXCL_ERROR_ARGUMENT,
                         "%s must be two finite numbers, with the lower one first", param->name);
}

static bool check_param(const voxcl_param_info *param, const void *field, voxcl_error *err) {
    switch (param->kind) {
    case VOXCL_PARAM_NUMBER:
        return check_number(param, *(const double *)field, err);
    case VOXCL_PARAM_NUMBERS:
    case VOXCL_PARAM_COUNTS:
        for (int a = 0; a < 3; a++) {
            const double value = param->kind == VOXCL_PARAM_NUMBERS
                                     ? ((const double *)field)[a]
                                     : (double)((const int64_t *)field)[a];
            if (value != 0 && !check_number(param, value, err))
                return false;
        }
        return true;
    case VOXCL_PARAM_LIST:
        return check_list(param, field, err);
    case VOXCL_PARAM_RANGE: {
        const double *ends = *(const double *const *)field;
        return !ends || check_range(param, ends, err);
    }
    case VOXCL_PARAM_SIZE:
        return !*(const size_t *)field || check_number(param, (double)*(const size_t *)field, err);
    case VOXCL_PARAM_WHOLE:
        return (*(const int32_t *)field == -1 && param->role != VOXCL_ROLE_LEVELS) ||
               check_number(param, *(const int32_t *)field, err);
    case VOXCL_PARAM_CHOICE:
        return check_choice(param, *(const int *)field, err);
    case VOXCL_PARAM_GRID: {
        const voxcl_grid *grid = *(const voxcl_grid *const *)field;
        return !grid || vx_grid_check(grid, err) || vx_error_prefix(err, param->name);
    }
    default:
        return true;
    }
}

void *vx_params_complete(const vx_operation *op, const void *given, voxcl_error *err) {
    char *params = vx_allocate(op->info.params_size, err);
    if (!params)
        return NULL;
    voxcl_operation_defaults(&op->info, params, op->info.params_size);
    bool valid = vx_options_copy(params, op->info.params_size, given, err);
    for (size_t p = 0; valid && p < op->param_count; p++)
        valid = check_param(&op->params[p], params + op->params[p].offset, err);
    if (valid && (!op->check || op->check(params, err)))
        return params;
    free(params);
    return NULL;
}

bool vx_params_present(const vx_operation *op, const void *params, voxcl_error *err) {
    for (const voxcl_param_info *param = op->params; param < op->params + op->param_count;
         param++) {
        const bool points = param->kind == VOXCL_PARAM_GRID ||
                            param->kind == VOXCL_PARAM_TRANSFORM || param->kind >= VOXCL_PARAM_TEXT;
        if (param->required && points &&
            !*(const void *const *)((const char *)params + param->offset))
            return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s needs `%s`: %s", op->info.name,
                           param->name, param->help);
    }
    return true;
}

bool voxcl_operation_check(const voxcl_operation *op, const void *params, voxcl_error *err) {
    VX_ENTER(err, false);
    if (vx_given(op, err))
        free(vx_params_complete((const vx_operation *)op, params, err));
    return err->code == VOXCL_OK;
}
