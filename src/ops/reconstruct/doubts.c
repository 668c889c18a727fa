#include "ops/reconstruct/doubts.h"

#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "image/image.h"
#include "model/pixel.h"

#define PIXEL_TOLERANCE 0.01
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

/* Of the finite values in the first view's middle row. */
static double highest_in_row(voxcl_image *projections, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(projections);
    const voxcl_box box = {{0, desc->grid.size[1] / 2, 0}, {desc->grid.size[0], 1, 1}, 0};
    const size_t size = voxcl_type_size(desc->type), bytes = (size_t)box.size[0] * size;
    char *row = vx_allocate(bytes, err);
    const bool read =
        row && voxcl_image_read_region(projections, &box, &(voxcl_pixels){.data = row}, NULL, err);
    double highest = 0;
    for (size_t at = 0; read && at < bytes; at += size) {
        double value;
        vx_cast(&value, VOXCL_FLOAT64, row + at, desc->type, 1, VOXCL_ROUND_NEAREST);
        highest = isfinite(value) ? fmax(highest, value) : highest;
    }
    free(row);
    return highest;
}

bool vx_warn_if_no_integrals(const vx_job *job, voxcl_image *projections, voxcl_error *err) {
    const voxcl_fdk_params *params = job->params;
    const voxcl_context *ctx = job->ctx;
    const voxcl_type type = voxcl_image_describe(projections)->type;
    const double water =
        params->hu && !job->in_parts ? highest_in_row(projections, err) / params->mu_water : 0;
    if (!vx_type(type)->is_float)
        vx_warn(vx_listener(ctx),
                "the %s projections are taken as line integrals; if they are counts, give `flat` "
                "or `i0`",
                voxcl_type_name(type));
    else if (water > DEEPEST_WATER)
        vx_warn(vx_listener(ctx),
                "a ray would have crossed %.3g m of water, so the Hounsfield units will be wrong. "
                "For counts give `flat` or `i0`; for densities, as from render with no energy, "
                "give `mu_water` 1",
                water / 1000);
    return err->code == VOXCL_OK;
}
