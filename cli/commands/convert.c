#include "cli.h"

static int run(const invocation *call) {
    int type = VOXCL_TYPE_SAME, rounding = VOXCL_ROUND_NEAREST;
    if (!parse_choice(call->command, "type", flag_value(call, "type"), type_names, &type) ||
        !parse_choice(call->command, "rounding", flag_value(call, "rounding"), rounding_names,
                      &rounding))
        return EXIT_USAGE;
    voxcl_error err = {0};
    voxcl_image_can_write(call->operands[1], &err);
    voxcl_image *image = voxcl_image_read(call->operands[0], &call->read, &err);
    if (type != VOXCL_TYPE_SAME) {
        voxcl_image *original = image;
        image = voxcl_image_convert(original, (voxcl_type)type, (voxcl_rounding)rounding,
                                    &call->read.listener, &err);
        voxcl_image_release(original);
    }
    voxcl_image_write(image, call->operands[1], &call->write, &err);
    voxcl_image_release(image);
    return report_end(&err);
}

const command convert_command = {
    .name = "convert",
    .operands = "IN OUT",
    .operand_count = 2,
    .summary = "Change an image's file format or pixel type",
    .flags = (const flag[]){{"type", "NAME", "the output's pixel type", type_names},
                            {"rounding", "NAME",
                             "how values become integers; truncate is ITK's rule", rounding_names},
                            {0}},
    .reads_images = true,
    .run = run,
};
