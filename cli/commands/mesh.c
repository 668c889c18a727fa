#include <math.h>

#include "cli.h"

static bool parse_within(const invocation *call, const char *name, double least, double most,
                         bool whole, double *value) {
    const char *text = flag_value(call, name);
    int count;
    return !text || (parse_numbers(call->command, name, text, value, 1, &count) &&
                     ((*value >= least && *value <= most && (!whole || *value == floor(*value))) ||
                      usage_error(call->command, "--%s takes a %snumber from %g to %g, not \"%s\"",
                                  name, whole ? "whole " : "", least, most, text)));
}

static int run(const invocation *call) {
    voxcl_mesh_options options = voxcl_mesh_defaults();
    double segments = options.segments, label = options.label;
    if (!parse_within(call, "time", 0, 1, false, &options.time) ||
        !parse_within(call, "segments", 4, 4096, true, &segments) ||
        !parse_within(call, "label", 1, UINT16_MAX, true, &label))
        return EXIT_USAGE;
    options.segments = (int32_t)segments;
    options.label = (int32_t)label;
    voxcl_error err = {0};
    voxcl_phantom *phantom = voxcl_phantom_read_with(call->operands[0], &call->read, &err);
    voxcl_context *ctx = voxcl_context_open(&call->context, &err);
    if (ctx)
        report_device(ctx);
    voxcl_mesh_write(ctx, phantom, call->operands[1], &options, &err);
    voxcl_context_release(ctx);
    voxcl_phantom_release(phantom);
    return report_end(&err);
}

const command mesh_command = {
    .name = "mesh",
    .group = VOXCL_GROUP_XRAYS,
    .operands = "PHANTOM OUT.stl",
    .operand_count = 2,
    .summary = "Write a phantom's shapes as watertight triangles",
    .help = "Each shape becomes a closed shell, cut by its clipping planes. Shells that overlap\n"
            "are not merged.",
    .flags = (const flag[]){{"time", "T", "the phantom's time, 0 to 1; default: 0", NULL},
                            {"segments", "N", "sides round a sphere, cylinder or cone; default: 96",
                             NULL},
                            {"label", "N", "write only the shapes with this label", NULL},
                            {0}},
    .run = run,
};
