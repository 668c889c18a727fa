#include "ops/reconstruct/truncation.h"

#include <math.h>

#include "base/affine.h"
#include "base/sizes.h"
#include "voxcl/project.h"

#define FAINTEST_EDGE 0.01 /* of the highest line integral */
#define NOISE_PIXELS 16
#define SLOPE_NOISE 0.75 /* that is allowed, over the attenuation */
#define FEWEST_FITTED 4
#define MOST_FITTED 64
#define EVEN 0.01           /* the misfit of a row through one material, over its mean */
#define WIDEST_OBJECT 8.0   /* fields of view */
#define THICKEST_BODY 800.0 /* mm of water */
#define DENSER_THAN_TISSUE 2.5

/* Of the pixels at the rows' ends. */
static double noise_quantile(const vx_sample *sample, double fraction) {
    const int64_t count = VX_MIN(sample->width, NOISE_PIXELS);
    double noises[2 * VX_SAMPLED_ROWS];
    for (size_t r = 0; r < VX_SAMPLED_ROWS; r++) {
        noises[2 * r] = vx_noise_of(sample->rows[r].values, count, 1);
        noises[2 * r + 1] = vx_noise_of(sample->rows[r].values + sample->width - 1, count, -1);
    }
    return vx_quantile_of(noises, VX_COUNT(noises), fraction);
}

/* Above the noise of air, which is the least of any ray's. */
static double find_threshold(const vx_sample *sample) {
    return fmax(fmin(8 * noise_quantile(sample, 0.25), sample->highest / 2),
                FAINTEST_EDGE * fabs(sample->highest));
}

/* The fewest pixels that give a slope through the noise; more would blur the outline of a body.
 * `step` is the line integral across one pixel. */
static int32_t count_fitted(const vx_sample *sample, double step) {
    const double needed = cbrt(12 * pow(noise_quantile(sample, 0.75) / (SLOPE_NOISE * step), 2)),
                 width = (double)sample->width;
    return (int32_t)fmax(
        fmin(fmax(needed, fmax(width / 128, FEWEST_FITTED)), fmin(width / 8, MOST_FITTED)), 2);
}

/* Through an ellipse of one material, the square of the line integral is a parabola in the ray's
 * distance from the axis, whose curvature is -4 mu^2 for a circle. */
typedef struct parabola {
    double attenuation; /* that mu; 0 if the curvature is not negative */
    bool fits;          /* but for noise */
} parabola;

static parabola fit_row(const vx_sample *sample, const vx_sampled_row *row, double radius) {
    vx_affine sums = {{{0}}}, solved;
    double highest = 0, fourths = 0, noise = 0;
    for (int64_t i = 0; i < sample->width; i++)
        highest = fmax(highest, row->values[i]);
    for (int64_t i = 1; i < sample->width - 1; i++) {
        const double *at = row->values + i, square = pow(*at / highest, 2);
        if (*at < highest / 4)
            continue;
        const double level_row =
            (double)row->row - row->view->shear * ((double)i - row->view->pivot);
        const double t =
            row->view->radius * sin(vx_orbit_fan(row->view, (double)i, level_row)) / radius;
        const double terms[4] = {1, t, t * t, -square};
        for (int e = 0; e < 12; e++)
            sums.m[e / 4][e % 4] += terms[e / 4] * terms[e % 4];
        fourths += square * square;
        noise += pow((pow(at[-1] / highest, 2) - 2 * square + pow(at[1] / highest, 2)), 2) / 6;
    }
    if (sums.m[0][0] < 8 || !vx_affine_invert(&sums, &solved) || !(solved.m[2][3] < 0))
        return (parabola){0};
    double misfit = fourths;
    for (int e = 0; e < 3; e++)
        misfit += solved.m[e][3] * sums.m[e][3];
    return (parabola){highest * sqrt(-solved.m[2][3]) / 2 / radius,
                      misfit - 1.2 * noise < EVEN * EVEN * fourths};
}

int vx_truncation_survey(const vx_sample *sample, double water, vx_extension *extension) {
    const vx_sampled_row *any = sample->rows;
    const double last = (double)sample->width - 1, row = any->view->fan_row;
    const double radius = any->view->radius * sin(fmax(fabs(vx_orbit_fan(any->view, 0, row)),
                                                       fabs(vx_orbit_fan(any->view, last, row))));
    const double threshold = find_threshold(sample);
    double attenuations[VX_SAMPLED_ROWS] = {0};
    int truncated = 0, even = 0;
    for (const vx_sampled_row *at = any; at < any + VX_SAMPLED_ROWS; at++)
        if ((extension->sides & 1 && at->values[0] > threshold) ||
            (extension->sides & 2 && at->values[sample->width - 1] > threshold)) {
            const parabola fit = fit_row(sample, at, radius);
            attenuations[truncated++] = fit.attenuation;
            even += fit.fits;
        }
    const double fitted = truncated ? vx_quantile_of(attenuations, (size_t)truncated, 0.5) : 0;
    const double least = fmax(sample->highest / (2 * radius * WIDEST_OBJECT), 1e-30);

    /* Anatomy biases the parabola's fit, so for what could be a body, water is better. */
    const double usual = water > 0 ? water : VOXCL_MU_WATER, thickness = sample->highest / usual;
    const bool may_be_body = fitted < DENSER_THAN_TISSUE * usual && thickness < THICKEST_BODY &&
                             (water > 0 || thickness > radius);
    const double attenuation = 2 * even > truncated ? fmax(fitted, least)
                               : may_be_body        ? usual
                                                    : fmax(fitted, sample->highest / (4 * radius));
    const double pitch = vx_orbit_shrinkage(any->view) * fabs(any->view->across[1]);
    extension->fitted = count_fitted(sample, attenuation * pitch);
    extension->threshold = (float)threshold;
    extension->chord_scale = (float)(0.5 / fmax(attenuation, 1e-30));
    return truncated;
}
