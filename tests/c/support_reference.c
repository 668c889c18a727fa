#include <math.h>
#include <stdlib.h>

#include "reference.h"

static int64_t mirrored(int64_t index, int64_t length) {
    const int64_t period = 2 * (length - 1);
    if (period == 0)
        return 0;
    index = llabs(index) % period;
    return index < length ? index : period - index;
}

static void prefilter_line(double *line, int64_t length, int64_t stride) {
    const double pole = sqrt(3) - 2;
    double start = 0;
    for (int k = 0; k < 60; k++)
        start += pow(pole, k) * line[mirrored(k, length) * stride];
    line[0] = start;
    for (int64_t i = 1; i < length; i++)
        line[i * stride] += pole * line[(i - 1) * stride];
    double *last = line + (length - 1) * stride;
    *last = pole / (pole * pole - 1) * (*last + pole * last[-stride]);
    for (int64_t i = length - 2; i >= 0; i--)
        line[i * stride] = pole * (line[(i + 1) * stride] - line[i * stride]);
    for (int64_t i = 0; i < length; i++)
        line[i * stride] *= 6;
}

static void prefilter(double *values, const voxcl_image *image) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    int64_t stride = desc->components;
    for (int a = 0; a < 3; stride *= desc->grid.size[a++])
        for (int64_t at = 0; desc->grid.size[a] > 1 && at < (int64_t)value_count(image); at++)
            if (at / stride % desc->grid.size[a] == 0)
                prefilter_line(values + at, desc->grid.size[a], stride);
}

static double weight(voxcl_interp interp, double distance) {
    const double d = fabs(distance);
    if (interp == VOXCL_INTERP_NEAREST)
        return d < 0.5;
    if (interp == VOXCL_INTERP_LINEAR)
        return fmax(0, 1 - d);
    return (pow(fmax(0, 2 - d), 3) - 4 * pow(fmax(0, 1 - d), 3)) / 6;
}

static double sample(const double *values, const voxcl_image_desc *desc, voxcl_interp interp,
                     const double at[3]) {
    double sum = 0;
    for (int tap = 0; tap < 64; tap++) {
        double product = 1;
        int64_t offset = 0;
        for (int a = 2; a >= 0; a--) {
            const int64_t length = desc->grid.size[a],
                          index = (int64_t)floor(at[a]) - 1 + (tap >> 2 * a & 3);
            const int64_t held = index < 0 ? 0 : index < length ? index : length - 1;
            product *= weight(interp, at[a] - (double)index);
            offset =
                offset * length + (interp == VOXCL_INTERP_CUBIC ? mirrored(index, length) : held);
        }
        sum += product * values[offset * desc->components];
    }
    return sum;
}

static void source_index(const voxcl_grid *from, const voxcl_grid *to,
                         const voxcl_transform *transform, int64_t voxel, double at[3]) {
    const int64_t i = voxel % to->size[0], j = voxel / to->size[0] % to->size[1],
                  k = voxel / to->size[0] / to->size[1];
    double world[3], moved[3], m[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    voxcl_transform_matrix(transform, m);
    voxcl_grid_to_world(to, (const double[]){(double)i, (double)j, (double)k}, world);
    for (int r = 0; r < 3; r++)
        moved[r] =
            m[4 * r] * world[0] + m[4 * r + 1] * world[1] + m[4 * r + 2] * world[2] + m[4 * r + 3];
    voxcl_grid_to_index(from, moved, at);
}

void assert_resampled(voxcl_image *input, const voxcl_resample_params *params, voxcl_image *result,
                      double tolerance) {
    const voxcl_image_desc *from = voxcl_image_describe(input), *to = voxcl_image_describe(result);
    double *values = values_of(input), *actual = values_of(result);
    if (params->interp == VOXCL_INTERP_CUBIC)
        prefilter(values, input);
    const int64_t frame_values = (int64_t)value_count(input) / from->frames;
    const int64_t voxels = to->grid.size[0] * to->grid.size[1] * to->grid.size[2];
    int64_t inside_count = 0;
    for (int64_t v = 0; v < (int64_t)value_count(result); v++) {
        double at[3];
        source_index(&from->grid, &to->grid, params->transform, v / to->components % voxels, at);
        bool inside = true, tie = false;
        for (int a = 0; a < 3; a++) {
            inside &= at[a] >= -0.5 && at[a] < (double)from->grid.size[a] - 0.5;
            tie |= fabs(at[a] - floor(at[a]) - 0.5) < 1e-4;
        }
        const double *plane =
            values + v / to->components / voxels * frame_values + v % to->components;
        const double expected = inside ? sample(plane, from, params->interp, at) : params->fill;
        inside_count += inside && !tie;
        if (!tie && !(fabs(actual[v] - expected) <= tolerance))
            fail_msg("value %lld is %.17g, not %.17g", (long long)v, actual[v], expected);
    }
    assert_true(inside_count > 0);
    free(values);
    free(actual);
}
