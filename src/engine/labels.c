#include "engine/labels.h"

#include <math.h>
#include <string.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "base/text.h"
#include "model/pixel.h"

#define INTENT_KEY "nifti.intent_code"
#define LABEL_INTENT "1002"
#define NEURONAME_INTENT "1003"

enum {
    PROBED_ROWS = 48,
    PROBED_LENGTH = 256,
    FEWEST_EDGES = 6, /* fewer say nothing about an image */
    NOISY_ROW = 32    /* this many lone values in one row settle it */
};

bool vx_marked_as_labels(const voxcl_image *image) {
    const char *intent = voxcl_image_meta(image, INTENT_KEY);
    if (intent && (strcmp(intent, LABEL_INTENT) == 0 || strcmp(intent, NEURONAME_INTENT) == 0))
        return true;
    /* Slicer's fractional label maps hold how much of each voxel is covered, and do blend. */
    const char *held = voxcl_image_meta(image, "Segmentation_MasterRepresentation");
    if (!held)
        held = voxcl_image_meta(image, "Segmentation_SourceRepresentation");
    return held ? strcmp(held, "Fractional labelmap") != 0
                : voxcl_image_meta(image, "Segment0_ID") != NULL;
}

bool vx_mark_as_labels(voxcl_image *image, voxcl_error *err) {
    return voxcl_image_set_meta(image, INTENT_KEY, LABEL_INTENT, err);
}

bool vx_unmark_labels(voxcl_image *image, voxcl_error *err) {
    if (!vx_marked_as_labels(image))
        return true;
    const char *key;
    for (size_t k = 0; (key = voxcl_image_meta_key(image, k));) {
        if (!vx_starts_with(key, "nifti.intent_") && !vx_starts_with(key, "Segment") &&
            !vx_starts_with(key, "grid.Segment"))
            k++;
        else if (!voxcl_image_set_meta(image, key, NULL, err))
            return false;
    }
    return true;
}

/* Counts the changes of value, and the values that differ from both neighbours. False if the row
 * cannot be a label map's. */
static bool count_edges(const double *row, int64_t length, int *edges, int *lone) {
    int lone_here = 0;
    for (int64_t i = 1; i < length && lone_here < NOISY_ROW; i++) {
        if (row[i] == row[i - 1])
            continue;
        if (row[i] != rint(row[i]))
            return false;
        ++*edges;
        lone_here += i + 1 < length && row[i] != row[i + 1];
    }
    *lone += lone_here;
    return lone_here < NOISY_ROW;
}

/* Whole numbers in flat stretches, with steps between them. */
static bool looks_like_labels(voxcl_image *image) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    voxcl_pixels pixels;
    if (desc->components > 1 || !voxcl_image_is_valid_in(image, VOXCL_HOST) ||
        !vx_image_host(image, VOXCL_READ, &pixels, &(voxcl_error){0}))
        return false;
    const int64_t *size = desc->grid.size, length = VX_MIN(size[0], PROBED_LENGTH);
    const int64_t rows = VX_MIN(size[1] * size[2], PROBED_ROWS);
    int edges = 0, lone = 0;
    for (int64_t n = 0; n < rows; n++) {
        /* Irrational steps from the centre, which cover the image evenly. */
        static const double steps[3] = {0.819172513, 0.671043607, 0.549700478};
        const size_t strides[3] = {voxcl_type_size(desc->type), pixels.row_stride,
                                   pixels.slice_stride};
        const char *start = pixels.data;
        for (int a = 0; a < 3; a++) {
            const int64_t choices = a ? size[a] : size[0] - length + 1;
            start += (size_t)(fmod(0.5 + (double)n * steps[a], 1) * (double)choices) * strides[a];
        }
        double row[PROBED_LENGTH];
        vx_cast(row, VOXCL_FLOAT64, start, desc->type, (size_t)length, VOXCL_ROUND_NEAREST);
        if (!count_edges(row, length, &edges, &lone))
            return false;
    }
    return edges >= FEWEST_EDGES && lone * 4 <= edges;
}

void vx_warn_if_labels(const voxcl_context *ctx, voxcl_image *image, const char *remedy) {
    const bool marked = vx_marked_as_labels(image);
    if (marked || looks_like_labels(image))
        vx_warn(vx_listener(ctx),
                "the input %s a label map, and this interpolation blends its values: %s keeps them",
                marked ? "is marked as" : "looks like", remedy);
}
