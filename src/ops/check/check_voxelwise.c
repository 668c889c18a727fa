/* The families that take each voxel alone: arithmetic, moves and colours. */
#include "ops/check/probe.h"
#include "voxcl/arrange.h"
#include "voxcl/colour.h"
#include "voxcl/pipeline.h"
#include "voxcl/pointwise.h"

static double product(const vx_site *at, const void *unused) {
    return vx_probe_speckle(at, NULL) * vx_probe_ramp(at, NULL);
}

static double thresholded(const vx_site *at, const void *unused) {
    const double value = vx_probe_speckle(at, NULL);
    return value >= -20 && value <= 70 ? 3 : 1;
}

static double rescaled(const vx_site *at, const void *unused) {
    return fmin(fmax(round(0.75 * vx_probe_ramp(at, NULL) + 0.125), 0), 255);
}

static double fused(const vx_site *at, const void *unused) {
    return thresholded(at, NULL) * vx_probe_ramp(at, NULL);
}

void vx_check_pointwise_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image *speckle = vx_probe_image(VOXCL_INT16, vx_probe_speckle, err),
                *ramp = vx_probe_image(VOXCL_FLOAT32, vx_probe_ramp, err);
    voxcl_arithmetic_params times = voxcl_arithmetic_defaults();
    times.other = ramp;
    times.type = VOXCL_FLOAT32;
    vx_probe_expect("multiply", voxcl_multiply(ctx, speckle, &times, err), product, NULL, 0, err);
    voxcl_threshold_params band = voxcl_threshold_defaults();
    band.lower = -20;
    band.upper = 70;
    band.inside = 3;
    band.outside = 1;
    band.type = VOXCL_UINT8;
    vx_probe_expect("threshold", voxcl_threshold(ctx, speckle, &band, err), thresholded, NULL, 0,
                    err);
    voxcl_rescale_params line = voxcl_rescale_defaults();
    line.scale = 0.75;
    line.offset = 0.125;
    line.type = VOXCL_UINT8;
    vx_probe_expect("rescale", voxcl_rescale(ctx, ramp, &line, err), rescaled, NULL, 0, err);
    voxcl_pipeline *both = voxcl_pipeline_create(err);
    voxcl_pipeline_add(both, voxcl_operation_find("threshold"), &band, err);
    voxcl_pipeline_add(both, voxcl_operation_find("multiply"), &times, err);
    vx_probe_expect("fused steps", voxcl_pipeline_run(ctx, both, speckle, err), fused, NULL, 0,
                    err);
    voxcl_pipeline_release(both);
    voxcl_image_release(speckle);
    voxcl_image_release(ramp);
}

static double stayed_in_place(const vx_site *at, const void *unused) {
    vx_site source;
    vx_probe_locate(at->world, &source);
    return vx_probe_neighbour(&source, (const int[3]){0});
}

static double two_marks(const vx_site *at, const void *unused) {
    const double *i = at->index;
    return (i[0] == 5 && i[1] == 20 && i[2] == 3) || (i[0] == 70 && i[1] == 2 && i[2] == 11);
}

static void check_crop(voxcl_context *ctx, voxcl_image *speckle, voxcl_error *err) {
    voxcl_crop_params params = voxcl_crop_defaults();
    params.around = vx_probe_image(VOXCL_UINT8, two_marks, err);
    voxcl_image *part = voxcl_crop(ctx, speckle, &params, err);
    for (int a = 0; part && a < 3; a++)
        vx_probe_expect_number("a mask's box", (double)voxcl_image_describe(part)->grid.size[a],
                               (const double[]){66, 19, 9}[a], 0, err);
    vx_probe_expect("crop", part, stayed_in_place, NULL, 0, err);
    voxcl_image_release(params.around);
}

void vx_check_arrange_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image *speckle = vx_probe_image(VOXCL_INT16, vx_probe_speckle, err);
    voxcl_pad_params wider = voxcl_pad_defaults();
    for (int a = 0; a < 3; a++) {
        wider.before[a] = 3 - a;
        wider.after[a] = 2 * (int64_t)a + 1;
    }
    wider.mode = VOXCL_PAD_EDGE;
    vx_probe_expect("pad", voxcl_pad(ctx, speckle, &wider, err), stayed_in_place, NULL, 0, err);
    voxcl_reorient_params turned = voxcl_reorient_defaults();
    turned.to = "IRP";
    vx_probe_expect("reorient", voxcl_reorient(ctx, speckle, &turned, err), stayed_in_place, NULL,
                    0, err);
    check_crop(ctx, speckle, err);
    voxcl_image_release(speckle);
}

static double shade(const vx_site *at, const void *unused) {
    return 2 * at->index[0] + 3 * at->index[1] + 20 * at->component;
}

static double swapped(const vx_site *at, const void *unused) {
    return shade(at, NULL) + 40 * (1 - at->component);
}

static double mosaic(const vx_site *at, const void *unused) {
    return shade(at, NULL) + 20 * (fmod(at->index[0], 2) + fmod(at->index[1], 2));
}

static double demosaiced(const vx_site *at, const void *unused) {
    return fabs(at->world[0]) < 27 && fabs(at->world[1]) < 9 ? shade(at, NULL) : NAN;
}

void vx_check_colour_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image_desc desc = {
        .grid = vx_probe_grid_of(74, 22, 1), .type = VOXCL_UINT8, .colour = VOXCL_COLOUR_RGB};
    voxcl_image *rgb = vx_probe_make(&desc, shade, NULL, err);
    desc.colour = VOXCL_COLOUR_BAYER_RGGB;
    voxcl_image *bayer = vx_probe_make(&desc, mosaic, NULL, err);
    voxcl_colour_params params = voxcl_colour_defaults();
    params.to = VOXCL_COLOUR_BGR;
    vx_probe_expect("RGB to BGR", voxcl_colour(ctx, rgb, &params, err), swapped, NULL, 0, err);
    params.to = VOXCL_COLOUR_RGB;
    vx_probe_expect("Bayer to RGB", voxcl_colour(ctx, bayer, &params, err), demosaiced, NULL, 0,
                    err);
    voxcl_image_release(rgb);
    voxcl_image_release(bayer);
}
