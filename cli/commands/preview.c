#include "voxcl/preview.h"

#include "cli.h"

/* Sets `given` to `values` if the flag is there. */
static bool parse_list(const invocation *call, const char *name, const char *form, double *values,
                       int length, const double **given) {
    const char *text = flag_value(call, name);
    int count;
    if (!parse_numbers(call->command, name, text, values, length, &count))
        return false;
    *given = text ? values : NULL;
    return !text || count == length ||
           usage_error(call->command, "--%s takes %s, not \"%s\"", name, form, text);
}

static int run(const invocation *call) {
    voxcl_preview_options options = voxcl_preview_defaults();
    double window[2] = {0, 1}, at[3];
    int32_t frame = 0, size = 0;
    if (!parse_list(call, "window", "LOW,HIGH", window, 2, &options.window) ||
        !parse_list(call, "at", "X,Y,Z", at, 3, &options.at) ||
        !parse_whole(call, "frame", 0, INT32_MAX, &frame) ||
        !parse_whole(call, "size", 1, INT32_MAX, &size))
        return EXIT_USAGE;
    options.frame = frame;
    options.size = size;
    if (!(window[0] < window[1])) {
        usage_error(call->command,
                    "--window takes the value for black, then a higher one for white");
        return EXIT_USAGE;
    }
    voxcl_error err = {0};
    voxcl_image_can_write(call->operands[1], &err);
    voxcl_image *image = voxcl_image_read(call->operands[0], &call->read, &err);
    const char *labels = flag_value(call, "labels");
    options.labels = labels ? read_like(call, labels, call->operands[0], &err) : NULL;
    options.listener = call->read.listener;
    voxcl_image *picture = voxcl_preview(image, &options, &err);
    voxcl_image_write(picture, call->operands[1], &call->write, &err);
    voxcl_image_release(picture);
    voxcl_image_release(options.labels);
    voxcl_image_release(image);
    return report_end(&err);
}

const command preview_command = {
    .name = "preview",
    .group = VOXCL_GROUP_FILES,
    .operands = "IN OUT.png",
    .operand_count = 2,
    .summary = "Draw three orthogonal slices as a picture",
    .help =
        "The axial, coronal and sagittal slices share one scale, and letters name their sides.\n"
        "A single slice is drawn in its own plane. Of projections it draws three views, or with\n"
        "--at 0,0,K view K. It needs no device.",
    .flags =
        (const flag[]){
            {"window", "LOW,HIGH", "the values shown as black and white; default: from the slices",
             NULL},
            {"labels", "FILE", "a label image to draw in colour, on any grid", NULL},
            {"at", "X,Y,Z", "the point that the slices share, in LPS mm; default: the centre",
             NULL},
            {"frame", "N", "the frame to show, from 0", NULL},
            {"size", "PIXELS", "the length of the image's longest extent; default: 320", NULL},
            {0}},
    .reads_images = true,
    .run = run,
};
