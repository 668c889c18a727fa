#include "ops/register/levels.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"

enum {
    FEWEST_ALONG = 4,     /* voxels that a slab keeps across itself */
    FEWEST_VOXELS = 1200, /* of a level, or in 2D a quarter of that */
};

/* Sigmas in a level's own voxels. */
#define BLUR 0.38
#define FIRST_BLUR 0.45

static void measure(vx_level *level) {
    for (int a = 0; a < 3; a++)
        level->spacing[a] = vx_affine_column_length(&level->to_space, a);
    level->scale = pow(vx_voxel_extent(level), level->size[2] > 1 ? 1.0 / 3 : 0.5);
}

double vx_voxel_extent(const vx_level *level) {
    return fabs(vx_affine_determinant(&level->to_space));
}

/* Gaussians of `sigma` source voxels, cut off at the ends, about each new voxel's centre. */
static vx_buffer *taps_for(voxcl_context *ctx, int64_t from, int64_t to, double sigma,
                           voxcl_error *err) {
    vx_level_taps *taps =
        err->code == VOXCL_OK ? vx_allocate((size_t)to * sizeof *taps, err) : NULL;
    const double reach = fmin(fmax(2.6 * sigma, 1), (VX_LEVEL_TAPS - 1) / 2.0);
    for (int64_t n = 0; taps && n < to; n++) {
        const double centre = ((double)n + 0.5) * (double)from / (double)to - 0.5;
        vx_level_taps *own = &taps[n];
        own->first = (int32_t)fmax(ceil(centre - reach), 0);
        own->count = (int32_t)fmin(floor(centre + reach), (double)from - 1) - own->first + 1;
        double weights[VX_LEVEL_TAPS], sum = 0;
        for (int t = 0; t < own->count; t++)
            sum += weights[t] = exp(-0.5 * pow((own->first + t - centre) / sigma, 2));
        for (int t = 0; t < own->count; t++)
            own->weights[t] = (float)(weights[t] / sum);
    }
    vx_buffer *table =
        taps ? vx_buffer_from_table(ctx, taps, (size_t)to * sizeof *taps, err) : NULL;
    free(taps);
    return table;
}

/* Replaces the level's volume with one that is blurred along an axis, and `length` long. */
static void shrink_along(voxcl_context *ctx, vx_level *level, int32_t axis, int64_t length,
                         double sigma, voxcl_error *err) {
    const int32_t lengths[2] = {(int32_t)level->size[axis], (int32_t)length};
    const int32_t floats = 2 * (int32_t)level->size[0], height = (int32_t)level->size[1];
    vx_affine to_old = vx_affine_identity();
    to_old.m[axis][axis] = (double)lengths[0] / lengths[1];
    to_old.m[axis][3] = (to_old.m[axis][axis] - 1) / 2;
    level->to_space = vx_affine_compose(&level->to_space, &to_old);
    level->size[axis] = length;
    const int64_t *size = level->size;
    vx_buffer *source = level->volume, *taps = taps_for(ctx, lengths[0], length, sigma, err);
    level->volume = vx_register_buffer(ctx, (size_t)vx_volume(size) * 2 * sizeof(float), err);
    if (axis == 0)
        VX_REGISTER_LAUNCH(ctx, VX_LEVELS_PROGRAM, "shrink_rows",
                           vx_range_of_exact_rows(ctx, length, size[1], size[2]), err,
                           VX_MEMORY(source), VX_MEMORY(level->volume), VX_MEMORY(taps),
                           VX_VALUE(lengths));
    else
        VX_REGISTER_LAUNCH(ctx, VX_LEVELS_PROGRAM, "shrink_columns",
                           vx_range_of_exact_rows(ctx, floats, size[1], size[2]), err,
                           VX_MEMORY(source), VX_MEMORY(level->volume), VX_MEMORY(taps),
                           VX_VALUE(axis), VX_VALUE(floats), VX_VALUE(height));
    vx_buffer_release(taps);
    vx_buffer_release(source);
}

static int64_t length_at(const vx_level *level, int axis, double spacing) {
    const int64_t old = level->size[axis],
                  wanted = llround((double)old * level->spacing[axis] / spacing);
    /* A slight change would cost more sharpness than it saves time. */
    return (double)wanted > 0.9 * (double)old ? old : VX_MAX(wanted, VX_MIN(old, FEWEST_ALONG));
}

/* The spacings are powers of two, so that the levels of any two images match. */
static void add_coarser(vx_levels *levels, voxcl_error *err) {
    const vx_level *last = levels->levels;
    const double finest =
        fmin(fmin(last->spacing[0], last->spacing[1]), levels->flat ? INFINITY : last->spacing[2]);
    double spacing = exp2(ceil(log2(1.3 * finest)));
    for (int step = 1; step < VX_MOST_LEVELS && err->code == VOXCL_OK; step++, spacing *= 2) {
        const int64_t size[3] = {length_at(last, 0, spacing), length_at(last, 1, spacing),
                                 length_at(last, 2, spacing)};
        if (vx_volume(size) < FEWEST_VOXELS / (levels->flat ? 4 : 1))
            return;
        if (vx_volume(size) == vx_volume(last->size))
            continue;
        vx_level *next = &levels->levels[levels->count++];
        *next = *last;
        vx_buffer_retain(next->volume);
        for (int a = 2; a >= 0; a--) {
            const double ratio = (double)last->size[a] / (double)size[a];
            if (ratio > 1)
                shrink_along(levels->ctx, next, a, size[a],
                             fmax(BLUR * sqrt(ratio * ratio - 1), 0.5), err);
        }
        measure(next);
        last = next;
    }
}

float *vx_level_read(const vx_level *level, voxcl_error *err) {
    const size_t bytes = (size_t)vx_volume(level->size) * 2 * sizeof(float);
    float *pairs = err->code == VOXCL_OK ? vx_allocate(bytes, err) : NULL;
    if (pairs && vx_register_read(level->volume, pairs, bytes, err))
        return pairs;
    free(pairs);
    return NULL;
}

/* Mass is the difference from the border's value, which may be white, as in a micrograph. */
static bool find_centre(vx_levels *levels, voxcl_error *err) {
    const vx_level *level = &levels->levels[VX_MAX(levels->count - 2, 0)];
    const int64_t *size = level->size;
    float *pairs = vx_level_read(level, err);
    if (!pairs)
        return false;
    double corners = 0, weight = 0, mass = 0, moments[3] = {0};
    for (int n = 0; n < 8; n++)
        corners +=
            pairs[2 * ((n & 1) * (size[0] - 1) + size[0] * ((n >> 1 & 1) * (size[1] - 1) +
                                                            size[1] * (n >> 2) * (size[2] - 1)))] /
            8;
    for (int64_t n = 0; n < vx_volume(size); n++) {
        const int64_t index[3] = {n % size[0], n / size[0] % size[1], n / size[0] / size[1]};
        const double own = fmax(pairs[2 * n + 1], 0),
                     value = corners > 0.75 ? 1 - pairs[2 * n] : pairs[2 * n];
        const double here = own * (fmin(value, 0.3) + 1e-6) + 1e-12;
        weight += own;
        mass += here;
        for (int a = 0; a < 3; a++)
            moments[a] += here * (double)index[a];
    }
    for (int a = 0; a < 3; a++)
        moments[a] /= mass;
    vx_affine_apply(&level->to_space, moments, levels->centre);
    levels->extent = weight * vx_voxel_extent(level);
    free(pairs);
    return true;
}

bool vx_levels_make(vx_levels *levels, voxcl_context *ctx, const vx_levels_request *request,
                    voxcl_error *err) {
    *levels = (vx_levels){.ctx = ctx, .count = 1};
    vx_level *first = levels->levels;
    if (!vx_ingest(levels, request, first, err) || !vx_equalise(levels, request->name, err))
        return false;
    measure(first);
    /* Interpolation blurs between voxels more than on them, which would draw a match to the grid.
     */
    for (int a = 0; a < 3; a++)
        if (first->size[a] > 1)
            shrink_along(ctx, first, a, first->size[a], FIRST_BLUR, err);
    add_coarser(levels, err);
    return find_centre(levels, err);
}

void vx_levels_release(vx_levels *levels) {
    for (int n = 0; n < levels->count; n++)
        vx_buffer_release(levels->levels[n].volume);
    levels->count = 0;
}

const vx_level *vx_level_near(const vx_levels *levels, double scale) {
    const vx_level *best = levels->levels;
    for (const vx_level *level = best; level < levels->levels + levels->count; level++)
        if (fabs(log(level->scale / scale)) < fabs(log(best->scale / scale)))
            best = level;
    return best;
}
