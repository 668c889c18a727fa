/* Slicer crops each segment to its extent, so a stale one loses voxels. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/nrrd/nrrd.h"
#include "model/pixel.h"

enum {
    BATCH = 256
};

typedef struct segment {
    double label, layer;
    double extent[6]; /* first and last index along each axis */
} segment;

static double segment_number(const voxcl_image *image, size_t index, const char *name,
                             double absent) {
    char key[64];
    vx_format(key, sizeof key, "Segment%zu_%s", index, name);
    return vx_meta_number(image, key, absent);
}

static const char *extent_of(const voxcl_image *image, size_t index) {
    char key[64];
    vx_format(key, sizeof key, "grid.Segment%zu_Extent", index);
    return voxcl_image_meta(image, key);
}

static int compare(const void *first, const void *second) {
    const segment *a = first, *b = second;
    return a->layer != b->layer ? (a->layer > b->layer) - (a->layer < b->layer)
                                : (a->label > b->label) - (a->label < b->label);
}

static bool row_fits(const voxcl_image_desc *desc, const char *row, int64_t y, int64_t z,
                     const segment *segments, size_t count) {
    const int64_t length = desc->grid.size[0] * desc->components;
    const segment *found = NULL;
    for (int64_t start = 0; start < length; start += BATCH) {
        double values[BATCH];
        const int64_t batch = VX_MIN(length - start, BATCH);
        vx_cast(values, VOXCL_FLOAT64, row + (size_t)start * voxcl_type_size(desc->type),
                desc->type, (size_t)batch, VOXCL_ROUND_NEAREST);
        for (int64_t v = 0; v < batch; v++) {
            if (values[v] == 0)
                continue;
            const int64_t index[3] = {(start + v) / desc->components, y, z};
            const segment wanted = {values[v], (double)((start + v) % desc->components), {0}};
            if (!found || compare(found, &wanted) != 0)
                found = bsearch(&wanted, segments, count, sizeof wanted, compare);
            for (size_t a = 0; found && a < 3; a++)
                if ((double)index[a] < found->extent[2 * a] ||
                    (double)index[a] > found->extent[2 * a + 1])
                    return false;
        }
    }
    return true;
}

bool vx_nrrd_extents_hold(const voxcl_image *image, const voxcl_pixels *pixels) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    size_t count = 0;
    while (extent_of(image, count))
        count++;
    if (!count)
        return true;
    segment *segments = vx_allocate(count * sizeof *segments, &(voxcl_error){0});
    if (!segments)
        return false;
    for (size_t s = 0; s < count; s++) {
        /* Before Slicer 4.11, each segment had a layer of its own, and no keys for these. */
        segments[s].label = segment_number(image, s, "LabelValue", 1);
        segments[s].layer = segment_number(image, s, "Layer", (double)s);
        char *text = (char *)extent_of(image, s);
        for (int n = 0; n < 6; n++)
            segments[s].extent[n] = vx_strtod(text, &text);
    }
    qsort(segments, count, sizeof *segments, compare);
    const int64_t *size = desc->grid.size;
    bool holds = true;
    for (int64_t row = 0; holds && row < size[1] * size[2] * desc->frames; row++) {
        const int64_t y = row % size[1], z = row / size[1] % size[2],
                      frame = row / size[1] / size[2];
        holds =
            row_fits(desc,
                     (const char *)pixels->data + (size_t)y * pixels->row_stride +
                         (size_t)z * pixels->slice_stride + (size_t)frame * pixels->frame_stride,
                     y, z, segments, count);
    }
    free(segments);
    return holds;
}
