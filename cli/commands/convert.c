#include <string.h>
#include <sys/stat.h>

#include "cli.h"

static const char *const dicom_kinds[] = {"auto", "series", "seg", "rtstruct", NULL};

/* Only segmentations are read onto another grid. */
static void check_like(const invocation *call, const voxcl_image *image, voxcl_error *err) {
    const char *modality = voxcl_image_meta(image, "dicom.modality");
    const bool was_drawn = modality && (!strcmp(modality, "SEG") || !strcmp(modality, "RTSTRUCT"));
    /* Another format may have kept that metadata. */
    voxcl_series_list *list =
        was_drawn ? voxcl_series_list_read(call->operands[0], NULL, err) : NULL;
    if (err->code == VOXCL_OK && !voxcl_series_at(list, 0)) {
        fail(err, VOXCL_ERROR_ARGUMENT,
             "%s: --like is for a DICOM SEG or structure set; use resample for an image",
             call->operands[0]);
    }
    voxcl_series_list_release(list);
}

/* --series is the input's, if that is another folder. */
static const char *series_to_join(const invocation *call) {
    const char *own = flag_value(call, "dicom-series"), *like = flag_value(call, "dicom-like");
    struct stat input, joined;
    if (own || !like || stat(call->operands[0], &input) != 0 || stat(like, &joined) != 0)
        return own;
    const bool is_same = input.st_dev == joined.st_dev && input.st_ino == joined.st_ino;
    return is_same || !S_ISDIR(input.st_mode) ? call->read.series : NULL;
}

static int run(const invocation *call) {
    int type = VOXCL_TYPE_SAME, rounding = VOXCL_ROUND_NEAREST, kind = VOXCL_DICOM_AUTO;
    if (!parse_choice(call, "type", type_names, &type) ||
        !parse_choice(call, "rounding", rounding_names, &rounding) ||
        !parse_choice(call, "dicom-as", dicom_kinds, &kind))
        return EXIT_USAGE;
    const char *like = flag_value(call, "like");
    voxcl_write_options write = call->write;
    write.dicom_like = flag_value(call, "dicom-like");
    write.dicom_series = series_to_join(call);
    write.dicom_names = flag_value(call, "dicom-names");
    write.dicom_as = (voxcl_dicom_kind)kind;
    if (!write.dicom_like &&
        (write.dicom_as || write.dicom_names || flag_value(call, "dicom-series"))) {
        usage_error(call->command, "DICOM output needs --dicom-like, the series to join");
        return EXIT_USAGE;
    }
    voxcl_error err = {0};
    if (!write.dicom_like)
        voxcl_image_can_write(call->operands[1], &err);
    voxcl_image *image = read_like(call, call->operands[0], like, &err);
    if (like)
        check_like(call, image, &err);
    if (type != VOXCL_TYPE_SAME) {
        voxcl_image *original = image;
        image = voxcl_image_convert(original, (voxcl_type)type, (voxcl_rounding)rounding,
                                    &call->read.listener, &err);
        voxcl_image_release(original);
    }
    voxcl_image_write(image, call->operands[1], &write, &err);
    voxcl_image_release(image);
    return report_end(&err);
}

const command convert_command = {
    .name = "convert",
    .group = VOXCL_GROUP_FILES,
    .operands = "IN OUT",
    .operand_count = 2,
    .summary = "Change an image's file format or pixel type",
    .flags =
        (const flag[]){
            {"type", "NAME", "the output's pixel type", type_names},
            {"rounding", "NAME", "how values become integers; truncate is ITK's rule",
             rounding_names},
            {"like", "FILE", "the grid for a DICOM SEG or structure set; default: its series'",
             NULL},
            {"dicom-like", "SERIES", "write DICOM that joins this series' patient and study", NULL},
            {"dicom-series", "ID",
             "which series of that folder; default: --series, unless that is IN's", NULL},
            {"dicom-as", "NAME", "the kind of DICOM; auto is seg for a label map, else series",
             dicom_kinds},
            {"dicom-names", "FILE", "a table of labels, their names and perhaps their colours",
             NULL},
            {0}},
    .reads_images = true,
    .run = run,
};
