/* Registration, against a known motion of smooth blobs. */
#include "ops/check/probe.h"
#include "voxcl/points.h"
#include "voxcl/register.h"

static const double shift[3] = {1.3, -0.9, 1.1};

/* `user` is the moving image's contrast, or NULL for the fixed one. */
static double blobs(const vx_site *at, const void *user) {
    double p[3];
    for (int a = 0; a < 3; a++)
        p[a] = at->world[a] - (user ? shift[a] : 0);
    const double value =
        sin(0.31 * p[0] + 0.011 * p[1] * p[1]) * cos(0.37 * p[1] + 0.013 * p[2] * p[0]) +
        sin(0.29 * p[2] + 0.009 * p[0] * p[0] + 0.1 * p[1]);
    return user ? value * *(const double *)user : value;
}

static double mean_shift(const voxcl_transform *found, int axis, voxcl_error *err) {
    double sum = 0;
    for (int n = 0; n < 125; n++) {
        const int index[3] = {n % 5 - 2, n / 5 % 5 - 2, n / 25 - 2};
        double point[3] = {4.0 * index[0], 4.0 * index[1], 4.0 * index[2]};
        voxcl_transform_points(found, point, 1, 3, NULL, NULL, err);
        sum += point[axis] - 4.0 * index[axis];
    }
    return sum / 125;
}

void vx_check_register_family(voxcl_context *ctx, voxcl_error *err) {
    const voxcl_image_desc desc = {vx_probe_grid_of(37, 29, 23), VOXCL_FLOAT32, .components = 1};
    voxcl_image *fixed = vx_probe_make(&desc, blobs, NULL, err);
    for (int deforms = 0; deforms < 2; deforms++) {
        voxcl_register_params params = voxcl_register_defaults();
        params.moving = vx_probe_make(&desc, blobs, &(double){deforms ? 1 : -1}, err);
        params.model = deforms ? VOXCL_MODEL_DEFORMABLE : VOXCL_MODEL_RIGID;
        params.force = true;
        voxcl_transform *found =
            voxcl_register(ctx, fixed, &params, &(voxcl_register_report){0}, err);
        for (int a = 0; found && a < 3; a++)
            vx_probe_expect_number("a registration's shift", mean_shift(found, a, err), shift[a],
                                   0.2, err);
        voxcl_transform_release(found);
        voxcl_image_release(params.moving);
    }
    voxcl_image_release(fixed);
}
