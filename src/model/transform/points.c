#include "voxcl/points.h"

#include <math.h>
#include <string.h>

#include "base/listener.h"
#include "model/transform/transform.h"

/* In mm. Any share of a field's FLT_MAX moves a point further than OUTSIDE. */
#define OUTSIDE 1e15
#define NEGLIGIBLE 1e-3

enum {
    POINTS_BETWEEN_REPORTS = 1 << 14
};

typedef struct tally {
    size_t outside, uncovered, missed;
    double residual;
} tally;

static bool map_point(const voxcl_transform *bound, double *point, size_t dimensions, tally *sum,
                      voxcl_error *err) {
    double in[3] = {0}, out[3];
    memcpy(in, point, dimensions * sizeof *point);
    if (bound->planar && fabs(in[2]) > NEGLIGIBLE)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the transform is 2D, but the points are 3D");
    bool uncovered = false;
    const double residual = vx_transform_trace(bound, in, out, &uncovered),
                 distance = fabs(out[0] - in[0]) + fabs(out[1] - in[1]) + fabs(out[2] - in[2]);
    if (!(distance < OUTSIDE && residual < OUTSIDE)) {
        sum->outside += isnan(in[0] + in[1] + in[2]) ? 0 : 1;
        out[0] = out[1] = out[2] = NAN;
    } else {
        sum->missed += residual > NEGLIGIBLE;
        sum->uncovered += uncovered && residual <= NEGLIGIBLE;
        sum->residual = fmax(sum->residual, residual);
    }
    if (dimensions == 2 && fabs(out[2]) > NEGLIGIBLE)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the transform is 3D, but the points are 2D");
    memcpy(point, out, dimensions * sizeof *point);
    return true;
}

bool voxcl_transform_points(const voxcl_transform *transform, double *points, size_t count,
                            int dimensions, const voxcl_points_options *given, double *residual,
                            voxcl_error *err) {
    VX_ENTER(err, false);
    voxcl_points_options options = voxcl_points_defaults();
    if (!vx_given(transform, err) || (count && !vx_given(points, err)) ||
        !vx_options_copy(&options, sizeof options, given, err))
        return false;
    if (dimensions != 2 && dimensions != 3)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "points have 2 or 3 dimensions, not %d",
                       dimensions);
    voxcl_transform *bound = vx_transform_bind(transform, options.moving, options.fixed, 0, 1, err);
    if (!bound || !vx_transform_freeze(bound, err)) {
        voxcl_transform_release(bound);
        return false;
    }
    if (bound->lacks_directions)
        vx_warn(&options.listener, VX_LACKS_DIRECTIONS "; give that image");
    tally sum = {0};
    for (size_t p = 0; p < count && err->code == VOXCL_OK; p++)
        if (p % POINTS_BETWEEN_REPORTS ||
            vx_progress(&options.listener, "points", (double)p / (double)count, err))
            map_point(bound, points + p * (size_t)dimensions, (size_t)dimensions, &sum, err);
    voxcl_transform_release(bound);
    if (err->code != VOXCL_OK)
        return false;
    if (sum.outside)
        vx_warn(
            &options.listener,
            "%zu of %zu points lie where a displacement field is marked as outside, and are NaN",
            sum.outside, count);
    if (sum.uncovered)
        vx_warn(&options.listener,
                "%zu of %zu points lie outside a displacement field or B-spline, which does not "
                "move them",
                sum.uncovered, count);
    if (sum.missed)
        vx_warn(
            &options.listener,
            "the inverse misses %zu of %zu points, by up to %.3g mm: the warp folds or ends there",
            sum.missed, count, sum.residual);
    if (residual)
        *residual = sum.residual;
    return true;
}
