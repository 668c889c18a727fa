#include "engine/pairing.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "model/grid.h"

/* Of a voxel: headers hold float32 numbers, quaternions, or decimals of six digits. */
#define FILE_ROUNDING 0.01

/* The farthest that a voxel's two positions lie apart, in mm, if that is more than rounding. */
static double disagreement(const voxcl_grid *a, const voxcl_grid *b) {
    double spacing[3], worst = 0;
    voxcl_grid_split(a, spacing, NULL, NULL);
    const double finest = fmin(spacing[0], fmin(spacing[1], spacing[2]));
    for (int corner = 0; corner < 8; corner++) {
        double index[3], p[3], q[3];
        for (int axis = 0; axis < 3; axis++)
            index[axis] = corner >> axis & 1 ? (double)a->size[axis] - 1 : 0;
        voxcl_grid_to_world(a, index, p);
        voxcl_grid_to_world(b, index, q);
        const double apart = hypot(p[0] - q[0], hypot(p[1] - q[1], p[2] - q[2]));
        if (apart > FILE_ROUNDING * finest + FLT_EPSILON * hypot(p[0], hypot(p[1], p[2])))
            worst = fmax(worst, apart);
    }
    return worst;
}

static bool check_grids(const voxcl_grid *grid, const voxcl_grid *other, const char *name,
                        voxcl_error *err) {
    static const char remedy[] = "resample it with the input as `like` first (for labels and "
                                 "masks, with `interp` label)";
    const int64_t *ours = grid->size, *theirs = other->size;
    if (memcmp(ours, theirs, sizeof grid->size) != 0)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "`%s` is on another grid: it has %" PRId64 " x %" PRId64 " x %" PRId64
                       " voxels, and the input %" PRId64 " x %" PRId64 " x %" PRId64 "; %s",
                       name, theirs[0], theirs[1], theirs[2], ours[0], ours[1], ours[2], remedy);
    const double apart = vx_grid_equal(grid, other) ? 0 : disagreement(grid, other);
    return apart == 0 ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "`%s` is on another grid: its voxels lie up to %.3g mm from the input's; %s",
                   name, apart, remedy);
}

static bool check_count(int64_t ours, int64_t theirs, const char *what, const char *name,
                        voxcl_error *err) {
    return theirs == 1 || theirs == ours ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "`%s` has %" PRId64 " %s, and the input %" PRId64
                   ": it must have as many as the input, or one",
                   name, theirs, what, ours);
}

bool vx_check_pairing(const voxcl_image *image, const voxcl_image *other, const char *name,
                      voxcl_error *err) {
    const voxcl_image_desc *ours = voxcl_image_describe(image),
                           *theirs = voxcl_image_describe(other);
    return check_grids(&ours->grid, &theirs->grid, name, err) &&
           check_count(ours->frames, theirs->frames, "frames", name, err) &&
           check_count(ours->components, theirs->components, "components", name, err);
}
