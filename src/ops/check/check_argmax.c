/* The best of several classes. Their scores are planes, which any interpolation reproduces. */
#include "ops/check/probe.h"
#include "voxcl/argmax.h"
#include "voxcl/points.h"

enum {
    CLASSES = 6
};

/* Tangents of a parabola: the class whose number is nearest to this wins. */
static double place(const vx_site *at) {
    return (at->index[0] + at->index[1] + 2 * at->index[2]) / 16;
}

static double score(const vx_site *at, const void *unused) {
    return at->component * (2 * place(at) - at->component);
}

static double winner(const vx_site *at, const void *transform) {
    double point[3] = {at->world[0], at->world[1], at->world[2]};
    vx_site source;
    voxcl_transform_points(transform, point, 1, 3, NULL, NULL, NULL);
    const double depth = vx_probe_locate(point, &source), best = round(place(&source));
    if (depth < -0.51)
        return 0;
    return depth < 0 || fabs(place(&source) - best) > 0.45 ? NAN : fmin(best, CLASSES - 1);
}

void vx_check_argmax_family(voxcl_context *ctx, voxcl_error *err) {
    voxcl_image *scores = vx_probe_make(
        &(voxcl_image_desc){.grid = vx_probe_grid(), .type = VOXCL_FLOAT32, .components = CLASSES},
        score, NULL, err);
    voxcl_transform *turn = voxcl_transform_itk(
        "Euler3DTransform", 3, (const double[]){0.1, -0.07, 0.15, 1.3, -0.4, 0.6}, 6, NULL, 0, err);
    voxcl_transform *scale = voxcl_transform_affine(
        (const double[]){0.63, 0, 0, 0.3, 0, 1.04, 0, -0.2, 0, 0, -0.57, 0.4}, err);
    const struct {
        const char *what;
        const voxcl_transform *transform;
        voxcl_interp interp;
    } all[] = {{"linear argmax", turn, VOXCL_INTERP_LINEAR},
               {"linear argmax along the axes", scale, VOXCL_INTERP_LINEAR},
               {"cubic argmax", turn, VOXCL_INTERP_CUBIC}};
    for (size_t c = 0; c < VX_COUNT(all); c++) {
        voxcl_argmax_params params = voxcl_argmax_defaults();
        params.transform = all[c].transform;
        params.interp = all[c].interp;
        vx_probe_expect(all[c].what, voxcl_argmax(ctx, scores, &params, err), winner,
                        params.transform, 0, err);
    }
    voxcl_transform_release(scale);
    voxcl_transform_release(turn);
    voxcl_image_release(scores);
}
