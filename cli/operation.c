/* Makes a command of each entry in the table of operations. */
#include <pthread.h>
#include <string.h>

#include "step.h"
#include "transforms.h"

static const flag inverse_flag = INVERSE_FLAG;
static const flag scan_flags[] = {
    {"detector", "NU,NV", "the detector's columns and rows, for a scan file that lacks them", NULL},
    {"pixel", "DU,DV", "a detector pixel's size in mm, for a scan file that lacks it", NULL},
};

/* A GPU's driver takes as long over this as the writing does. */
static void *close_device(void *ctx) {
    voxcl_context_release(ctx);
    return NULL;
}

void write_and_close(const invocation *call, voxcl_context *ctx, voxcl_image *result,
                     voxcl_error *err) {
    voxcl_image_evict(result, err);
    report_transfers(ctx);
    pthread_t closer;
    const bool threaded = pthread_create(&closer, NULL, close_device, ctx) == 0;
    voxcl_image_write(result, call->operands[1], &call->write, err);
    voxcl_image_release(result);
    if (threaded)
        pthread_join(closer, NULL);
    else
        close_device(ctx);
}

static void run_on_files(const invocation *call, const step *only, voxcl_error *err) {
    opener *pending = opener_start(&call->context);
    voxcl_image *input =
        takes_phantom(only->op) ? NULL : step_read_input(call, call->operands[0], err);
    voxcl_context *ctx = opener_finish(pending, err);
    voxcl_image *output = voxcl_operation_run(ctx, only->op, input, only->params, err);
    voxcl_image_release(input);
    write_and_close(call, ctx, output, err);
}

static int run(const invocation *call) {
    step only;
    voxcl_error err = {0};
    const bool parsed = step_parse(call, &only);
    if (parsed)
        step_aim(&only, call->operands[1]);
    if (parsed && voxcl_image_can_write(call->operands[1], &err) &&
        step_load(call, &only, call->operands[0], &err))
        run_on_files(call, &only, &err);
    step_release(&only);
    return parsed ? report_end(&err) : EXIT_USAGE;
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
    case VOXCL_PARAM_NUMBERS:
        return is_on_detector(param) ? "DU,DV" : in_mm ? "MM[,MM,MM]" : "V[,V,V]";
    case VOXCL_PARAM_COUNTS:
        return is_on_detector(param) ? "NU,NV" : "N[,N,N]";
    case VOXCL_PARAM_CHOICE:
        return "NAME";
    case VOXCL_PARAM_WHOLE:
        return "N";
    case VOXCL_PARAM_SWITCH:
        return NULL;
    case VOXCL_PARAM_TEXT:
        return "TEXT";
    default:
        return "FILE";
    }
}

static const char *operands_of(const voxcl_operation *op) {
    if (takes_phantom(op))
        return "PHANTOM OUT";
    if (strcmp(op->name, "project") == 0)
        return "VOLUME OUT";
    return strcmp(op->name, "backproject") == 0 || strcmp(op->name, "fdk") == 0 ? "PROJECTIONS OUT"
                                                                                : "IN OUT";
}

command operation_command(const voxcl_operation *op, flag storage[MOST_FLAGS]) {
    flag *next = storage;
    const voxcl_param_info *param;
    for (size_t p = takes_phantom(op); (param = voxcl_operation_param_at(op, p)); p++) {
        *next++ = (flag){param->name, placeholder(param), param->help, param->choices};
        if (param->kind == VOXCL_PARAM_TRANSFORM)
            *next++ = inverse_flag;
        for (size_t f = 0; param->kind == VOXCL_PARAM_SCAN && f < COUNT(scan_flags); f++)
            if (!find_param(op, scan_flags[f].name))
                *next++ = scan_flags[f];
    }
    *next = (flag){0};
    return (command){op->name, operands_of(op), 2, op->summary, op->help, storage, true, run, op};
}
