#include "ops/reconstruct/doubts.h"

#include <math.h>

#include "base/listener.h"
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
    /* 1 mm is what an image, or a scan from matrices, has when nothing tells. */
    if (fabs(stated[0] - 1) < 1e-6 || fabs(meant[0] - 1) < 1e-6)
        return;
    if (fabs(stated[0] / meant[0] - 1) > PIXEL_TOLERANCE ||
        (detector.size[1] > 1 && fabs(stated[1] / meant[1] - 1) > PIXEL_TOLERANCE))
        vx_warn(vx_listener(ctx),
                "the projections' pixels are %g x %g mm, but the scan's are %g x %g mm; the scan's "
                "are used. Check that it is the right scan",
                stated[0], stated[1], meant[0], meant[1]);
}

/* Of the finite values in the first view's middle row; 0 if the host does not have them. */
static double highest_in_row(voxcl_image *projections) {
    const voxcl_image_desc *desc = voxcl_image_describe(projections);
    voxcl_pixels pixels;
    if (!voxcl_image_is_valid_in(projections, VOXCL_HOST) ||
        !vx_image_host(projections, VOXCL_READ, &pixels, &(voxcl_error){0}))
        return 0;
    const char *next = (char *)pixels.data + (size_t)(desc->grid.size[1] / 2) * pixels.row_stride;
    double highest = 0;
    for (int64_t i = 0; i < desc->grid.size[0]; i++, next += voxcl_type_size(desc->type)) {
        double value;
        vx_cast(&value, VOXCL_FLOAT64, next, desc->type, 1, VOXCL_ROUND_NEAREST);
        highest = isfinite(value) ? fmax(highest, value) : highest;
    }
    return highest;
}

void vx_warn_if_no_integrals(const voxcl_context *ctx, voxcl_image *projections,
                             const voxcl_fdk_params *params) {
    const voxcl_type type = voxcl_image_describe(projections)->type;
    const double water = params->hu ? highest_in_row(projections) / params->mu_water : 0;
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
}
