#include "ops/reconstruct/doubts.h"

#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "image/image.h"
#include "model/pixel.h"

#define PIXEL_TOLERANCE 0.01
#define RIM_PIXELS 4
#define SAME_LEVEL 0.85
#define DEEPEST_WATER 2000.0 /* mm; no photon of a scanner passes more */

void vx_warn_if_pixels_differ(const voxcl_context *ctx, const voxcl_grid *projections,
                              const voxcl_scan *scan) {
    const voxcl_grid detector = vx_scan_grid(scan);
    double stated[3], meant[3];
    voxcl_grid_split(projections, stated, NULL, NULL);
    voxcl_grid_split(&detector, meant, NULL, NULL);
    /* 1 mm is what an image has when nothing tells. */
    if (fabs(stated[0] - 1) < 1e-6)
        return;
    if (fabs(stated[0] / meant[0] - 1) > PIXEL_TOLERANCE ||
        (detector.size[1] > 1 && fabs(stated[1] / meant[1] - 1) > PIXEL_TOLERANCE))
        vx_warn(vx_listener(ctx),
                "the projections' pixels are %g x %g mm, but the scan's are %g x %g mm; the scan's "
                "are used. Check that it is the right scan",
                stated[0], stated[1], meant[0], meant[1]);
}

typedef struct row_summary {
    double highest, mean;
    double rim; /* the lowest of the pixels at both ends */
} row_summary;

/* Of the finite values in the first view's middle row. */
static row_summary summarise_row(voxcl_image *projections, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(projections);
    const voxcl_box box = {{0, desc->grid.size[1] / 2, 0}, {desc->grid.size[0], 1, 1}, 0};
    const size_t size = voxcl_type_size(desc->type), width = (size_t)box.size[0];
    char *row = vx_allocate(width * size, err);
    const bool read =
        row && voxcl_image_read_region(projections, &box, &(voxcl_pixels){.data = row}, NULL, err);
    row_summary summary = {.rim = INFINITY};
    for (size_t i = 0, count = 0; read && i < width; i++) {
        double value;
        vx_cast(&value, VOXCL_FLOAT64, row + i * size, desc->type, 1, VOXCL_ROUND_NEAREST);
        if (!isfinite(value))
            continue;
        summary.highest = fmax(summary.highest, value);
        summary.mean += (value - summary.mean) / (double)++count;
        if (i < RIM_PIXELS || i + RIM_PIXELS >= width)
            summary.rim = fmin(summary.rim, value);
    }
    free(row);
    return summary;
}

/* The air beside an object is darkest in line integrals, and brightest in counts. */
static bool looks_like_counts(const row_summary *row) {
    return isfinite(row->rim) && row->mean > 0 && row->rim > SAME_LEVEL * row->highest &&
           row->mean < SAME_LEVEL * row->rim;
}

bool vx_warn_if_no_integrals(const vx_job *job, voxcl_image *projections, voxcl_error *err) {
    const voxcl_fdk_params *params = job->params;
    const voxcl_listener *listener = vx_listener(job->ctx);
    const voxcl_type type = voxcl_image_describe(projections)->type;
    if (!vx_type(type)->is_float) {
        vx_warn(listener,
                "the %s projections are taken as line integrals; if they are counts, give `flat` "
                "or `i0`",
                voxcl_type_name(type));
        return true;
    }
    const row_summary row = job->in_parts ? (row_summary){0} : summarise_row(projections, err);
    const double water = row.highest / params->mu_water;
    if (looks_like_counts(&row))
        vx_warn(
            listener,
            "the projections are taken as line integrals, but are brightest at their sides, near "
            "%.3g; if they are counts or transmissions, give `flat` or `i0`",
            row.highest);
    else if (params->hu && water > DEEPEST_WATER)
        vx_warn(listener,
                "a ray would have crossed %.3g m of water, so the Hounsfield units will be wrong. "
                "For counts give `flat` or `i0`; for densities, as from render with no energy, "
                "give `mu_water` 1",
                water / 1000);
    return err->code == VOXCL_OK;
}
