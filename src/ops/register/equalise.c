/* Maps a volume's values to 0..1, so that one set of constants serves every modality. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "ops/register/levels.h"

enum {
    MOST_PICKED = 1 << 14,
    DENSITY_REACH = 4, /* knots */
    PEAK_DENSITY = 8   /* times the mean */
};

/* Of the values, so many at each end are outliers, such as metal. */
#define OUTLIERS 0.002
#define FLATTENING 0.2 /* 0 keeps the histogram, and 1 makes it flat */

/* The value of a rank among `count`, which it moves into place (Hoare's selection). */
static float select_rank(float *values, int count, int rank) {
    for (int low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        int left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const float swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

/* Keeps the values that have weight, at the start of `pairs`. */
static int keep_weighted(float *pairs, int count) {
    int kept = 0;
    for (int n = 0; n < count; n++)
        if (pairs[2 * n + 1] > 0)
            pairs[kept++] = pairs[2 * n];
    return kept;
}

/* Part of the way to a flat histogram, with the peaks clipped: a CT's soft tissue gains contrast,
 * and the background's noise gains little. */
static void find_knots(const float *values, int count, float low, float scale,
                       float knots[VX_KNOTS]) {
    double density[VX_KNOTS] = {0}, sums[VX_KNOTS] = {0};
    for (int n = 0; n < count; n++)
        density[(int)fminf(fmaxf((values[n] - low) * scale, 0), VX_KNOTS - 2)] +=
            (VX_KNOTS - 1.0) / count;
    for (int k = 1; k < VX_KNOTS; k++) {
        double around = 0;
        for (int n = VX_MAX(k - 1 - DENSITY_REACH, 0);
             n <= VX_MIN(k - 1 + DENSITY_REACH, VX_KNOTS - 2); n++)
            around += fmin(density[n], PEAK_DENSITY) / (2 * DENSITY_REACH + 1);
        sums[k] = sums[k - 1] + pow(around + 0.02, FLATTENING);
    }
    for (int k = 0; k < VX_KNOTS; k++)
        knots[k] = (float)(sums[k] / sums[VX_KNOTS - 1]);
}

static bool map_values(voxcl_context *ctx, const vx_level *base, float *values, int count,
                       const char *name, voxcl_error *err) {
    if (count == 0)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "%s has next to no finite values, or its mask is empty", name);
    const int outliers = (int)(OUTLIERS * count);
    float low = select_rank(values, count, outliers),
          high = select_rank(values, count, count - 1 - outliers);
    if (low == high) {
        low = select_rank(values, count, 0);
        high = select_rank(values, count, count - 1);
    }
    const float scale = (VX_KNOTS - 1) / (high - low);
    if (!isfinite(scale))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "%s has the value %g all over, so there is nothing to match", name,
                       (double)low);
    float knots[VX_KNOTS];
    find_knots(values, count, low, scale, knots);
    vx_buffer *table = vx_buffer_from_table(ctx, knots, sizeof knots, err);
    const int32_t length = (int32_t)base->size[0];
    VX_REGISTER_LAUNCH(ctx, VX_LEVELS_PROGRAM, "equalise",
                       vx_range_of_exact_rows(ctx, length, base->size[1], base->size[2]), err,
                       VX_MEMORY(base->volume), VX_MEMORY(table), VX_VALUE(low), VX_VALUE(scale),
                       VX_VALUE(length));
    vx_buffer_release(table);
    return err->code == VOXCL_OK;
}

bool vx_equalise(vx_levels *levels, const char *name, voxcl_error *err) {
    voxcl_context *ctx = levels->ctx;
    const vx_level *base = levels->levels;
    const int64_t voxels = vx_volume(base->size);
    const int32_t count = (int32_t)VX_MIN(voxels, MOST_PICKED);
    const size_t bytes = (size_t)count * 2 * sizeof(float);
    vx_buffer *picked = vx_register_buffer(ctx, bytes, err);
    float *pairs = picked ? vx_allocate(bytes, err) : NULL;
    VX_REGISTER_LAUNCH(ctx, VX_LEVELS_PROGRAM, "pick", vx_range_of_exact_rows(ctx, count, 1, 1),
                       err, VX_MEMORY(base->volume), VX_MEMORY(picked), VX_VALUE(count),
                       VX_VALUE(voxels));
    if (pairs && vx_register_read(picked, pairs, bytes, err))
        map_values(ctx, base, pairs, keep_weighted(pairs, count), name, err);
    levels->featureless = err->code == VOXCL_ERROR_ARGUMENT;
    free(pairs);
    vx_buffer_release(picked);
    return err->code == VOXCL_OK;
}
