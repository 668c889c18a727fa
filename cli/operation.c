/* Makes a command of each entry in the table of operations. */
#include <pthread.h>
#include <string.h>

#include "cli.h"

/* A GPU's driver takes as long over this as the writing does. */
static void *close_device(void *ctx) {
    voxcl_context_release(ctx);
    return NULL;
}

void write_and_close(const invocation *call, voxcl_context *ctx, voxcl_image *result,
                     voxcl_error *err) {
    if (result)
        voxcl_image_evict(result, err);
    report_transfers(ctx);
    pthread_t closer;
    const bool threaded = pthread_create(&closer, NULL, close_device, ctx) == 0;
    if (result)
        voxcl_image_write(result, call->operands[1], &call->write, err);
    voxcl_image_release(result);
    if (threaded)
        pthread_join(closer, NULL);
    else
        close_device(ctx);
}

const voxcl_param_info *find_flag(const voxcl_operation *op, const char *name) {
    const voxcl_param_info *param;
    for (size_t f = 0; (param = voxcl_operation_flag_at(op, f)); f++)
        if (strcmp(param->name, name) == 0)
            break;
    return param;
}

static bool takes_phantom(const voxcl_operation *op) {
    return op->input.kind == VOXCL_PORT_PHANTOM;
}

/* NULL after a usage error. */
static voxcl_step *parse_own_flags(const invocation *call) {
    const voxcl_operation *op = call->command->op;
    voxcl_flag own[MOST_USES + 1] = {0};
    size_t count = 0;
    if (takes_phantom(op))
        own[count++] = (voxcl_flag){voxcl_operation_param_at(op, 0)->name, call->operands[0]};
    for (int u = 0; u < call->use_count; u++)
        if (find_flag(op, call->uses[u].name))
            own[count++] = call->uses[u];
    voxcl_error err = {0};
    voxcl_step *step = voxcl_step_create(op, own, count, &call->read.listener, &err);
    if (!step)
        usage_error(call->command, "%s", err.message);
    return step;
}

static void run_on_files(const invocation *call, const voxcl_step *step, voxcl_error *err) {
    const voxcl_operation *op = call->command->op;
    opener *pending = opener_start(&call->context);
    voxcl_image *input = takes_phantom(op)
                             ? NULL
                             : read_like(call, call->operands[0], voxcl_step_input_like(step), err);
    voxcl_context *ctx = opener_finish(pending, err);
    voxcl_result *result = voxcl_operation_make(ctx, op, input, voxcl_step_params(step), err);
    voxcl_image_release(input);
    if (result && op->output.kind == VOXCL_PORT_IMAGES)
        write_image_list(call, result, err);
    if (result && op->output.kind == VOXCL_PORT_TABLE)
        print_table(call, result->table);
    voxcl_image *image = result && op->output.kind == VOXCL_PORT_IMAGE
                             ? voxcl_image_retain(result->images[0])
                             : NULL;
    voxcl_result_release(result);
    write_and_close(call, ctx, image, err);
}

static bool can_write_output(const invocation *call, voxcl_error *err) {
    const voxcl_port *output = &call->command->op->output;
    if (output->kind == VOXCL_PORT_IMAGES)
        return can_write_image_list(call, 1, err);
    return !output->name || voxcl_image_can_write(call->operands[1], err);
}

static int run(const invocation *call) {
    if (flag_value(call, "csv") && flag_value(call, "json")) {
        usage_error(call->command, "give --csv or --json, not both");
        return EXIT_USAGE;
    }
    voxcl_step *step = parse_own_flags(call);
    if (!step)
        return EXIT_USAGE;
    aim_step(step, call->operands[1]);
    voxcl_error err = {0};
    if (can_write_output(call, &err) && load_step(call, step, call->operands[0], &err))
        run_on_files(call, step, &err);
    voxcl_step_release(step);
    return report_end(&err);
}

static bool has_unit(const voxcl_param_info *param, const char *unit) {
    return param->unit && strcmp(param->unit, unit) == 0;
}

static const char *placeholder(const voxcl_param_info *param) {
    const bool in_mm = has_unit(param, "mm");
    if (param->placeholder)
        return param->placeholder;
    switch (param->kind) {
    case VOXCL_PARAM_LIST:
        return "V[,V...]";
    case VOXCL_PARAM_NUMBER:
        return in_mm                     ? "MM"
               : has_unit(param, "keV")  ? "KEV"
               : has_unit(param, "1/mm") ? "PER_MM"
                                         : "V";
    case VOXCL_PARAM_RANGE:
        return "LOW,HIGH";
    case VOXCL_PARAM_NUMBERS:
    case VOXCL_PARAM_LEVEL_NUMBERS:
        return in_mm ? "MM[,MM,MM]" : "V[,V,V]";
    case VOXCL_PARAM_COUNTS:
    case VOXCL_PARAM_LEVEL_COUNTS:
        return "N[,N,N]";
    case VOXCL_PARAM_CHOICE:
        return "NAME";
    case VOXCL_PARAM_WHOLE:
    case VOXCL_PARAM_SIZE:
        return "N";
    case VOXCL_PARAM_SWITCH:
        return NULL;
    case VOXCL_PARAM_TEXT:
        return "TEXT";
    default:
        return "FILE";
    }
}

command operation_command(const voxcl_operation *op, command_texts *storage) {
    flag *next = storage->flags;
    const voxcl_param_info *param;
    for (size_t f = takes_phantom(op); (param = voxcl_operation_flag_at(op, f)); f++)
        *next++ = (flag){param->name, placeholder(param), param->help, param->choices};
    for (const flag *form = table_flags; op->output.kind == VOXCL_PORT_TABLE && form->name; form++)
        *next++ = *form;
    *next = (flag){0};
    const char *output = op->output.name;
    snprintf(storage->operands, sizeof storage->operands, "%s%s%s", op->input.name,
             output ? " " : "", output ? output : "");
    return (command){op->name,    op->group, storage->operands, output ? 2 : 1,
                     op->summary, op->help,  storage->flags,    true,
                     run,         op};
}
