/* Makes a command of each entry in the table of operations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "transforms.h"

static const flag inverse_flag = INVERSE_FLAG;

static bool parse_axes(const command *cmd, const voxcl_param_info *param, const char *text,
                       void *field) {
    double values[3] = {0};
    int count;
    if (!parse_numbers(cmd, param->name, text, values, 3, &count))
        return false;
    for (int a = 0; a < (count == 1 ? 3 : count); a++) {
        const double value = values[count == 1 ? 0 : a];
        const bool is_count = param->kind == VOXCL_PARAM_COUNTS;
        /* The library would take 0 for a value that was not given. */
        if (!(value >= param->minimum && value <= param->maximum) ||
            (is_count && value != floor(value)))
            return usage_error(
                cmd, "--%s %s: each value must be %sfrom %.10g to %.10g%s", param->name, text,
                is_count ? "a whole number " : "", param->minimum, param->maximum,
                count > 1 && !is_count ? " (commas separate axes; write decimals with a point)"
                                       : "");
        if (is_count)
            ((int64_t *)field)[a] = (int64_t)value;
        else
            ((double *)field)[a] = value;
    }
    return true;
}

static bool parse_whole(const command *cmd, const voxcl_param_info *param, const char *text,
                        int32_t *field) {
    double value;
    int count;
    if (!parse_numbers(cmd, param->name, text, &value, 1, &count))
        return false;
    if (!(value >= param->minimum && value <= param->maximum) || value != floor(value))
        return usage_error(cmd, "--%s %s: it must be a whole number from %.10g to %.10g",
                           param->name, text, param->minimum, param->maximum);
    *field = (int32_t)value;
    return true;
}

static bool parse_param(const invocation *call, const voxcl_param_info *param, void *field) {
    const char *text = flag_value(call, param->name);
    int count;
    switch (param->kind) {
    case VOXCL_PARAM_NUMBER:
        return parse_numbers(call->command, param->name, text, field, 1, &count);
    case VOXCL_PARAM_NUMBERS:
    case VOXCL_PARAM_COUNTS:
        return parse_axes(call->command, param, text, field);
    case VOXCL_PARAM_CHOICE:
        return parse_choice(call->command, param->name, text, param->choices, field);
    case VOXCL_PARAM_WHOLE:
        return !text || parse_whole(call->command, param, text, field);
    case VOXCL_PARAM_SWITCH:
        *(bool *)field |= text != NULL;
        return true;
    default:
        return true;
    }
}

static voxcl_transform *replace(voxcl_transform *old, voxcl_transform *new) {
    voxcl_transform_release(old);
    return new;
}

voxcl_transform *read_transforms(const invocation *call, const char *name, voxcl_error *err) {
    voxcl_transform *chain = NULL;
    for (const struct flag_use *use = call->uses; use < call->uses + call->use_count; use++) {
        const bool inverse = strcmp(use->name, inverse_flag.name) == 0;
        if (!inverse && strcmp(use->name, name) != 0)
            continue;
        voxcl_transform *next = voxcl_transform_read(use->value, &call->read.listener, err);
        if (inverse)
            next = replace(next, voxcl_transform_invert(next, err));
        chain =
            chain ? replace(chain, replace(next, voxcl_transform_chain(chain, next, err))) : next;
    }
    return chain;
}

/* What the parameters that name files point to. */
typedef struct loaded {
    voxcl_grid grid;
    voxcl_transform *transform;
} loaded;

static void load_param(const invocation *call, const voxcl_param_info *param, void *field,
                       loaded *store, voxcl_error *err) {
    const char *path = flag_value(call, param->name);
    if (param->kind == VOXCL_PARAM_GRID && path &&
        voxcl_grid_read(path, &call->read, &store->grid, err))
        *(const voxcl_grid **)field = &store->grid;
    if (param->kind == VOXCL_PARAM_TRANSFORM)
        *(const voxcl_transform **)field = store->transform =
            read_transforms(call, param->name, err);
}

static void run_on_files(const invocation *call, const void *params, voxcl_error *err) {
    opener *pending = opener_start(&call->context);
    voxcl_image *input = voxcl_image_read(call->operands[0], &call->read, err);
    voxcl_context *ctx = opener_finish(pending, err);
    voxcl_image *output = voxcl_operation_run(ctx, call->command->op, input, params, err);
    voxcl_image_release(input);
    voxcl_image_write(output, call->operands[1], &call->write, err);
    voxcl_image_release(output);
    voxcl_context_release(ctx);
}

static int run_with(const invocation *call, char *params) {
    const voxcl_operation *op = call->command->op;
    const voxcl_param_info *param;
    voxcl_error err = {0};
    voxcl_operation_defaults(op, params, op->params_size);
    for (size_t p = 0; (param = voxcl_operation_param(op, p)); p++)
        if (!parse_param(call, param, params + param->offset))
            return EXIT_USAGE;
    if (!voxcl_operation_check(op, params, &err)) {
        usage_error(call->command, "%s", err.message);
        return EXIT_USAGE;
    }
    loaded stores[MOST_FLAGS] = {0};
    voxcl_can_write(call->operands[1], &err);
    for (size_t p = 0; (param = voxcl_operation_param(op, p)); p++)
        load_param(call, param, params + param->offset, &stores[p], &err);
    if (err.code == VOXCL_OK)
        run_on_files(call, params, &err);
    for (size_t p = 0; p < MOST_FLAGS; p++)
        voxcl_transform_release(stores[p].transform);
    return report_end(&err);
}

static int run(const invocation *call) {
    char *params = malloc(call->command->op->params_size);
    if (!params) {
        perror("voxcl: error");
        return EXIT_FAILED;
    }
    const int status = run_with(call, params);
    free(params);
    return status;
}

static const char *placeholder(const voxcl_param_info *param) {
    const bool in_mm = param->unit && strcmp(param->unit, "mm") == 0;
    switch (param->kind) {
    case VOXCL_PARAM_NUMBER:
        return in_mm ? "MM" : "V";
    case VOXCL_PARAM_NUMBERS:
        return in_mm ? "MM[,MM,MM]" : "V[,V,V]";
    case VOXCL_PARAM_COUNTS:
        return "N[,N,N]";
    case VOXCL_PARAM_CHOICE:
        return "NAME";
    case VOXCL_PARAM_WHOLE:
        return "N";
    case VOXCL_PARAM_SWITCH:
        return NULL;
    default:
        return "FILE";
    }
}

command operation_command(const voxcl_operation *op, flag storage[MOST_FLAGS]) {
    flag *next = storage;
    const voxcl_param_info *param;
    for (size_t p = 0; (param = voxcl_operation_param(op, p)); p++) {
        *next++ = (flag){param->name, placeholder(param), param->help, param->choices};
        if (param->kind == VOXCL_PARAM_TRANSFORM)
            *next++ = inverse_flag;
    }
    *next = (flag){0};
    return (command){op->name, "IN OUT", 2, op->summary, op->help, storage, true, run, op};
}
