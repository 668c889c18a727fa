/* Components and holes of a row of hollow boxes, whose lengths and so whose sizes fall along x. */
#include "ops/check/probe.h"
#include "voxcl/components.h"

enum {
    BOXES = 5,
    PERIOD = 15,
    LONGEST = 13,
    LABELS = 2
};

typedef struct boxes {
    bool filled, numbered;
    int count; /* from the first on */
} boxes;

/* Beyond the boxes lie single voxels that touch by their edges, and so are numbered in order. */
static double box_value(const vx_site *at, const void *user) {
    const boxes *asked = user;
    const int x = (int)at->index[0], y = (int)at->index[1], z = (int)at->index[2];
    const int box = x / PERIOD, along = x % PERIOD, length = LONGEST - box;
    if (z == 18 && y < 2 && (x + y) % 2 == 0 && asked->count == BOXES)
        return asked->numbered ? BOXES + 1 + (y * PERIOD * BOXES + x + y) / 2 : 1;
    if (box >= asked->count || along >= length || y < 2 || y > 20 || z < 1 || z > 16)
        return 0;
    const bool inner = along > 0 && along < length - 1 && y > 2 && y < 20 && z > 1 && z < 16;
    return inner && !asked->filled ? 0 : asked->numbered ? box + 1 : box % LABELS + 1;
}

static double hollow_boxes(const vx_site *at, const void *unused) {
    return box_value(at, &(const boxes){.count = BOXES});
}

void vx_check_components_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image *image = vx_probe_image(VOXCL_UINT8, hollow_boxes, err);
    vx_probe_expect("numbering components", voxcl_components(ctx, image, NULL, err), box_value,
                    &(const boxes){.numbered = true, .count = BOXES}, 0, err);
    voxcl_components_params largest = voxcl_components_defaults();
    largest.connectivity = 26;
    largest.largest = 1;
    vx_probe_expect("keeping the largest components", voxcl_components(ctx, image, &largest, err),
                    box_value, &(const boxes){.count = LABELS}, 0, err);
    vx_probe_expect("filling holes", voxcl_fill_holes(ctx, image, NULL, err), box_value,
                    &(const boxes){.filled = true, .count = BOXES}, 0, err);
    voxcl_image_release(image);
}
