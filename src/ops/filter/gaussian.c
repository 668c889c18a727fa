/* The Gaussian: taps up to a sigma of 16 voxels, and a recursion beyond. */
#include "ops/filter/gaussian.h"

#include <complex.h>
#include <math.h>

#include "model/pixel.h"
#include "ops/filter/march.h"
#include "ops/sampling/prefilter.h"
#include "voxcl/smooth.h"

#define WIDEST_SIGMA 1e6 /* voxels */

bool vx_sigma_in_voxels(const vx_job *job, const double sigma[3], double voxels[3],
                        voxcl_error *err) {
    const voxcl_grid *grid = &voxcl_image_describe(job->inputs[0])->grid;
    double spacing[3];
    voxcl_grid_split(grid, spacing, NULL, NULL);
    for (int a = 0; a < 3; a++) {
        voxels[a] = grid->size[a] > 1 ? sigma[a] / spacing[a] : 0;
        if (voxels[a] > WIDEST_SIGMA)
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "a sigma of %g mm is %.3g voxels along %c, and the limit is %g: check "
                           "the image's spacing",
                           sigma[a], voxels[a], "xyz"[a], WIDEST_SIGMA);
    }
    return true;
}

int vx_gaussian_taps(double sigma, double *taps) {
    const int radius = vx_gaussian_reach(sigma);
    double total = 0;
    for (int k = -radius; k <= radius; k++)
        total += taps[radius + k] = k ? exp(-k * k / (2 * sigma * sigma)) : 1;
    for (int k = -radius; k <= radius; k++)
        taps[radius + k] /= total;
    return radius;
}

double vx_add_recursion(vx_job *job, int axis, double sigma) {
    /* A least-squares fit of exp(-t^2 / 2) for t >= 0, as the real part of a sum of
     * height * exp(-decay * t). The area between the two is 7e-6 of the whole. */
    static const struct {
        double complex height, decay;
    } waves[VX_WAVES] = {{3.14947977 + 7.27644608 * I, 2.18075472 + 0.52651352 * I},
                         {-2.30721692 - 0.90746381 * I, 2.14962367 + 1.61584808 * I},
                         {0.15773023 - 0.04487500 * I, 2.07716839 + 2.85623148 * I}};
    if (vx_gaussian_reach(sigma) <= VX_WIDEST_TAPS)
        return sigma;
    double complex rates[VX_WAVES];
    double centre = 0, total = 0, numbers[4 * VX_WAVES + 1], *next = numbers;
    for (int w = 0; w < VX_WAVES; w++) {
        rates[w] = 1 - cexp(-waves[w].decay / sigma);
        centre += creal(waves[w].height);
        total += creal(2 * waves[w].height / rates[w] - waves[w].height);
    }
    for (int w = 0; w < VX_WAVES; w++) {
        const double complex weight = waves[w].height / rates[w] / total;
        *next++ = creal(rates[w]);
        *next++ = cimag(rates[w]);
        *next++ = creal(weight);
        *next++ = cimag(weight);
    }
    *next = centre / total;
    vx_pass pass = {VX_PASS_RECURSE, .axis = axis};
    pass.radius[axis] = vx_gaussian_reach(sigma);
    pass.table[axis] = vx_filter_add_numbers(job->state, numbers, VX_COUNT(numbers));
    vx_filter_add(job, pass);
    return 0;
}

/* Adds a pass over the axes from `first` to `last`. */
static void add_axes(vx_job *job, vx_pass_kind kind, const vx_pass *all, int first, int last) {
    vx_pass pass = {kind, .axis = first};
    for (int a = first; a <= last; a++) {
        pass.radius[a] = all->radius[a];
        pass.table[a] = all->table[a];
    }
    pass.marches = vx_can_march(job, &pass);
    vx_filter_add(job, pass);
}

void vx_add_gaussian(vx_job *job, const double sigma[3]) {
    vx_pass all = {.kind = VX_PASS_BLOCK};
    double narrow[3], taps[2 * VX_WIDEST_TAPS + 1];
    for (int a = 2; a >= 0; a--)
        narrow[a] = vx_add_recursion(job, a, sigma[a]);
    if (!vx_gaussian_reach(fmax(narrow[0], fmax(narrow[1], narrow[2]))))
        return;
    for (int a = 0; a < 3; a++) {
        all.radius[a] = vx_gaussian_taps(narrow[a], taps);
        all.table[a] = vx_filter_add_numbers(job->state, taps, 2 * all.radius[a] + 1);
    }
    all.marches = vx_can_march(job, &all);
    if (all.marches) {
        vx_filter_add(job, all);
        return;
    }
    if (all.radius[2])
        add_axes(job, VX_PASS_COLUMNS, &all, 2, 2);
    if (all.radius[0] || all.radius[1])
        add_axes(job, VX_PASS_PLANES, &all, 0, 1);
}

static bool plan(vx_job *job, voxcl_error *err) {
    const voxcl_gaussian_params *params = job->params;
    double sigma[3];
    if (!vx_filter_begin(job, params->type, err) ||
        !vx_sigma_in_voxels(job, params->sigma, sigma, err))
        return false;
    job->keeps_scale = true;
    vx_add_gaussian(job, sigma);
    return vx_filter_end(job);
}

static const voxcl_param_info params[] = {
    {VX_SIGMA_PARAM(voxcl_gaussian_params), .maximum = VX_LARGEST_LENGTH, .required = true,
     .help = "the standard deviation; 0 leaves an axis alone"},
    {VX_AUTO_TYPE_PARAM(voxcl_gaussian_params)},
};

const vx_operation vx_gaussian_operation = {
    .info = {"gaussian", "Smooth with a Gaussian",
             "The Gaussian reaches four sigmas to each side. Borders hold the edge value.",
             sizeof(voxcl_gaussian_params), VOXCL_GROUP_FILTERS, VX_IMAGE_TO_IMAGE("IN", BOX)},
    .defaults = &(const voxcl_gaussian_params){.type = VOXCL_TYPE_AUTO},
    VX_FILTER_OPERATION(params, plan),
};

VX_PUBLIC_FUNCTION(gaussian, gaussian)
