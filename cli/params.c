/* Fills an operation's parameters from its flags. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "step.h"

bool takes_phantom(const voxcl_operation *op) {
    const voxcl_param_info *first = voxcl_operation_param(op, 0);
    return first && first->kind == VOXCL_PARAM_PHANTOM;
}

const voxcl_param_info *find_param(const voxcl_operation *op, const char *name) {
    const voxcl_param_info *param;
    for (size_t p = 0; (param = voxcl_operation_param(op, p)); p++)
        if (strcmp(param->name, name) == 0)
            break;
    return param;
}

static bool parse_axes(const command *cmd, const voxcl_param_info *param, const char *text,
                       void *field) {
    double values[3] = {0};
    int count;
    if (!parse_numbers(cmd, param->name, text, values, 3, &count))
        return false;
    memset(field, 0, sizeof values);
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
    if (!text)
        return !param->required || param->kind == VOXCL_PARAM_PHANTOM ||
               (param->kind == VOXCL_PARAM_TRANSFORM && flag_value(call, "inverse")) ||
               usage_error(call->command, "%s needs --%s: %s", call->command->name, param->name,
                           param->help);
    switch (param->kind) {
    case VOXCL_PARAM_NUMBER:
        return parse_numbers(call->command, param->name, text, field, 1, &count);
    case VOXCL_PARAM_NUMBERS:
    case VOXCL_PARAM_COUNTS:
        return parse_axes(call->command, param, text, field);
    case VOXCL_PARAM_CHOICE:
        return parse_choice(call->command, param->name, text, param->choices, field);
    case VOXCL_PARAM_WHOLE:
        return parse_whole(call->command, param, text, field);
    case VOXCL_PARAM_SWITCH:
        *(bool *)field = true;
        return true;
    case VOXCL_PARAM_TEXT:
        *(const char **)field = text;
        return true;
    default:
        return true;
    }
}

bool step_parse(const invocation *call, step *parsed) {
    const voxcl_operation *op = call->command->op;
    *parsed =
        (step){op, allocate(1, op->params_size), allocate(MOST_FLAGS, sizeof *parsed->loaded)};
    voxcl_operation_defaults(op, parsed->params, op->params_size);
    const voxcl_param_info *param;
    for (size_t p = 0; (param = voxcl_operation_param(op, p)); p++)
        if (!parse_param(call, param, parsed->params + param->offset))
            return false;
    voxcl_error err = {0};
    return voxcl_operation_check(op, parsed->params, &err) ||
           usage_error(call->command, "%s", err.message);
}

void step_aim(step *last, const char *output) {
    const voxcl_param_info *picture = find_param(last->op, "picture");
    const char *extension = strrchr(output, '.');
    if (picture && extension && strcasecmp(extension, ".png") == 0)
        *(bool *)(last->params + picture->offset) = true;
}
