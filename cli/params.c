/* Fills an operation's parameters from its flags. */
#include <math.h>
#include <string.h>

#include "step.h"

bool takes_phantom(const voxcl_operation *op) {
    const voxcl_param_info *first = voxcl_operation_param_at(op, 0);
    return first && first->kind == VOXCL_PARAM_PHANTOM;
}

const voxcl_param_info *find_param(const voxcl_operation *op, const char *name) {
    const voxcl_param_info *param;
    for (size_t p = 0; (param = voxcl_operation_param_at(op, p)); p++)
        if (strcmp(param->name, name) == 0)
            break;
    return param;
}

bool is_on_detector(const voxcl_param_info *param) {
    return strcmp(param->name, "detector") == 0 || strcmp(param->name, "pixel") == 0;
}

static bool parse_axes(const command *cmd, const voxcl_param_info *param, const char *text,
                       void *field) {
    double values[3] = {0};
    int count;
    if (!parse_numbers(cmd, param->name, text, values, is_on_detector(param) ? 2 : 3, &count))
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

bool parse_whole(const command *cmd, const voxcl_param_info *param, const char *text,
                 int32_t *field) {
    if (!text)
        return true;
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
    case VOXCL_PARAM_LIST: {
        static double values[256];
        const bool parsed = parse_numbers(call->command, param->name, text, values, 256, &count);
        *(const double **)field = values;
        ((size_t *)field)[1] = (size_t)count;
        return parsed;
    }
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

static bool parse_scan_options(const invocation *call, voxcl_scan_options *options) {
    static const voxcl_param_info detector = {.name = "detector",
                                              .kind = VOXCL_PARAM_COUNTS,
                                              .minimum = 1,
                                              .maximum = INT32_MAX},
                                  pixel = {.name = "pixel",
                                           .kind = VOXCL_PARAM_NUMBERS,
                                           .minimum = 1e-9,
                                           .maximum = 1e9};
    int64_t counts[3] = {0};
    double sizes[3] = {0};
    if (!parse_param(call, &detector, counts) || !parse_param(call, &pixel, sizes))
        return false;
    memcpy(options->detector, counts, sizeof options->detector);
    memcpy(options->pixel, sizes, sizeof options->pixel);
    return true;
}

/* The library's check cannot tell an image that is left out from one that is not read yet. */
static bool check_operand(const invocation *call) {
    const command *cmd = call->command;
    return !find_param(cmd->op, "other") ||
           !flag_value(call, "other") != !flag_value(call, "value") ||
           usage_error(cmd, "%s needs either --other FILE or --value V", cmd->name);
}

bool step_parse(const invocation *call, step *parsed) {
    const voxcl_operation *op = call->command->op;
    *parsed = (step){op, allocate(1, op->params_size), voxcl_scan_defaults(),
                     allocate(MOST_FLAGS, sizeof *parsed->loaded)};
    voxcl_operation_defaults(op, parsed->params, op->params_size);
    const voxcl_param_info *param;
    for (size_t p = 0; (param = voxcl_operation_param_at(op, p)); p++)
        if (!parse_param(call, param, parsed->params + param->offset) ||
            (param->kind == VOXCL_PARAM_SCAN && !parse_scan_options(call, &parsed->scan_options)))
            return false;
    voxcl_error err = {0};
    return check_operand(call) && (voxcl_operation_check(op, parsed->params, &err) ||
                                   usage_error(call->command, "%s", err.message));
}

bool step_can_aim(const step *last) {
    return find_param(last->op, "picture") != NULL;
}

void step_aim(step *last, const char *output) {
    if (step_can_aim(last) && has_ending(output, ".png"))
        *(bool *)(last->params + find_param(last->op, "picture")->offset) = true;
}
