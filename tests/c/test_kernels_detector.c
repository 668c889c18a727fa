/* The detector's kernel against sums in double, and its noise against Poisson's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "ops/render/detector.h"
#include "support.h"

enum {
    MATERIALS = 2,
    ENERGIES = 11
};

static char *const materials[MATERIALS] = {"water", "I"};
static const double energies[ENERGIES] = {0, 20, 30, 34, 40, 50, 60, 70, 80, 100, 140};
static const double shares[ENERGIES] = {0, 9, 5, 6, 7, 6, 5, 4, 3, 2, 4};
static voxcl_context *ctx;
static voxcl_spectrum *spectrum;

static int set_up(void **state) {
    ctx = open_context("", 0, NULL);
    spectrum = voxcl_spectrum_create(energies, shares, ENERGIES, NULL);
    return !spectrum;
}

static int tear_down(void **state) {
    voxcl_spectrum_release(spectrum);
    voxcl_context_release(ctx);
    return 0;
}

/* Exposes `box` of a scan, with thickness[pixel][ray][material], and returns all of it to free().
 */
static float *expose(const vx_physics *physics, const voxcl_box *scan, const voxcl_box *box,
                     int rays, const float *thickness) {
    if (!VOXCL_WITH_XRAYLIB)
        skip();
    voxcl_error err = {0};
    vx_detector *detector = vx_detector_create(ctx, physics, materials, MATERIALS, &err);
    const size_t values = (size_t)(vx_volume(box->size) * rays * MATERIALS);
    const vx_exposure exposure = {
        .box = *box,
        .detector = {scan->size[0], scan->size[1]},
        .rays = rays,
        .thickness = vx_buffer_from_table(ctx, thickness, values * sizeof(float), &err),
        .pixel_stride = (int64_t)rays * MATERIALS,
        .ray_stride = MATERIALS,
        .material_stride = 1};
    const size_t bytes = (size_t)vx_volume(scan->size) * sizeof(float);
    float *pixels = calloc(1, bytes);
    const vx_view output = {vx_buffer_from_table(ctx, pixels, bytes, &err), 0, *scan};
    assert_clear(err);
    vx_detector_expose(detector, &exposure, &output, &err);
    vx_buffer_to_table(output.buffer, pixels, &err);
    assert_clear(err);
    vx_buffer_release(output.buffer);
    vx_buffer_release(exposure.thickness);
    vx_detector_release(detector);
    return pixels;
}

/* The mean of a photon's signal to the power, over those that set out. */
static double moment(const vx_physics *physics, const float *thickness, int rays, int power) {
    double sum = 0, photons = 0, energy = 0;
    for (int e = 1; e < ENERGIES; e++) {
        const double at = physics->spectrum ? energies[e] : physics->energy;
        double per_mm[MATERIALS];
        for (int m = 0; m < MATERIALS; m++)
            assert_true(voxcl_attenuation(materials[m], 1, &at, 1, &per_mm[m], NULL));
        const double gain = physics->detector == VOXCL_RESPONSE_COUNTING ? 1 : at;
        for (const float *ray = thickness; ray < thickness + (size_t)rays * MATERIALS;
             ray += MATERIALS)
            sum +=
                shares[e] * pow(gain, power) * exp(-per_mm[0] * ray[0] - per_mm[1] * ray[1]) / rays;
        photons += shares[e];
        energy += shares[e] * gain;
    }
    return sum / photons / pow(energy / photons, power);
}

static void pixels_match_sums_in_double(void **state) {
    enum {
        RAYS = 3,
        PIXELS = 5 * 3 * 2
    };
    const voxcl_box box = {.size = {5, 3, 2}};
    float thickness[PIXELS][RAYS * MATERIALS];
    uint64_t seed = 1;
    /* From nothing to what would underflow a float's exponential. */
    for (int p = 0; p < PIXELS; p++)
        for (int n = 0; n < RAYS * MATERIALS; n++)
            thickness[p][n] = (float)((1 + random_unit(&seed)) * p * p * p / (n % 2 ? 500 : 5));
    for (int choice = 0; choice < 8; choice++) {
        const vx_physics physics = {.spectrum = choice & 1 ? spectrum : NULL,
                                    .energy = choice & 1 ? 0 : 60,
                                    .detector = (voxcl_response)(choice >> 1 & 1),
                                    .signal = (voxcl_signal)(choice >> 2)};
        float *pixels = expose(&physics, &box, &box, RAYS, thickness[0]);
        assert_true(pixels[0] == (physics.signal == VOXCL_SIGNAL_COUNTS));
        for (int p = 0; p < PIXELS; p++) {
            const double passed = moment(&physics, thickness[p], RAYS, 1);
            const double wanted = physics.signal == VOXCL_SIGNAL_COUNTS ? passed : -log(passed);
            assert_true(fabs(pixels[p] - wanted) < 1e-6 * (1 + wanted));
        }
        free(pixels);
    }
}

static float *uniform_thickness(size_t pixels) {
    float *thickness = malloc(pixels * MATERIALS * sizeof *thickness);
    for (size_t n = 0; n < pixels * MATERIALS; n++)
        thickness[n] = n % 2 ? 0.01F : 10;
    return thickness;
}

static void noise_depends_on_the_seed_and_not_on_the_cut(void **state) {
    const voxcl_box scan = {.size = {7, 5, 3}}, part = {{2, 1, 1}, {4, 3, 2}, 0};
    float *thickness = uniform_thickness(105);
    vx_physics physics = {.spectrum = spectrum, .photons = 100, .seed = 5};
    float *whole = expose(&physics, &scan, &scan, 1, thickness);
    float *cut = expose(&physics, &scan, &part, 1, thickness);
    physics.seed++;
    float *other = expose(&physics, &scan, &scan, 1, thickness);
    for (int p = 0; p < 105; p++) {
        const bool is_in_part =
            p % 7 >= 2 && p % 7 < 6 && p / 7 % 5 >= 1 && p / 7 % 5 < 4 && p >= 35;
        assert_true(cut[p] == (is_in_part ? whole[p] : 0));
        assert_true(other[p] != whole[p]);
    }
    free(whole), free(cut), free(other), free(thickness);
}

/* Pearson's statistic of the counts against Poisson's probabilities, in standard deviations. */
static double poisson_misfit(const float *counts, int pixels, double mean) {
    int *seen = calloc((size_t)(2 * mean + 100), sizeof *seen), classes = 0;
    for (int p = 0; p < pixels; p++) {
        assert_true(counts[p] == floorf(counts[p]) && counts[p] >= 0 && counts[p] < 2 * mean + 99);
        seen[(int)counts[p]]++;
    }
    double sum = 0;
    for (int k = 0; k < 2 * mean + 99; k++) {
        const double expected = pixels * exp(k * log(mean) - mean - lgamma(k + 1));
        classes += expected > 10;
        sum += expected > 10 ? pow(seen[k] - expected, 2) / expected : 0;
    }
    free(seen);
    return classes ? (sum - classes) / sqrt(2 * classes) : 0;
}

static void noise_has_the_mean_and_variance_of_counted_photons(void **state) {
    const bool is_simulated = strstr(voxcl_context_device(ctx)->name, "Oclgrind");
    const int pixels = is_simulated ? 64 : 100000;
    const voxcl_box box = {.size = {pixels, 1, 1}};
    float *thickness = uniform_thickness((size_t)pixels);
    static const double levels[] = {0.5, 6, 21, 24, 300, 1e5, 2e6, 1e8};
    for (size_t choice = 0; choice < 2 * COUNT(levels); choice++) {
        const vx_physics physics = {.spectrum = spectrum,
                                    .detector = (voxcl_response)(choice % 2),
                                    .signal = VOXCL_SIGNAL_COUNTS,
                                    .photons = levels[choice / 2],
                                    .seed = choice};
        float *counts = expose(&physics, &box, &box, 1, thickness);
        const double mean = physics.photons * moment(&physics, thickness, 1, 1);
        const double variance = physics.photons * moment(&physics, thickness, 1, 2);
        const double fourth = physics.photons * moment(&physics, thickness, 1, 4);
        double sum = 0, squares = 0, neighbours = 0;
        for (int p = 0; p < pixels; p++) {
            sum += counts[p] - mean;
            squares += pow(counts[p] - mean, 2);
            neighbours += (counts[p] - mean) * (counts[(p + 1) % pixels] - mean);
        }
        /* Four standard errors, and float's rounding of the mean. */
        assert_true(fabs(sum / pixels) < 4 * sqrt(variance / pixels) + 2e-7 * mean);
        assert_true(fabs(squares / pixels - variance) <
                    4 * sqrt((fourth + 2 * variance * variance) / pixels));
        assert_true(fabs(neighbours / pixels) < 4 * variance / sqrt(pixels));
        if (physics.detector == VOXCL_RESPONSE_COUNTING && mean < 2e6)
            assert_true(poisson_misfit(counts, pixels, mean) < 4);
        free(counts);
    }
    free(thickness);
}

static void a_pixel_with_no_photon_is_finite(void **state) {
    const voxcl_box box = {.size = {1, 1, 1}};
    const vx_physics physics = {.spectrum = spectrum, .photons = 1000};
    float *pixel = expose(&physics, &box, &box, 1, (const float[]){1e5F, 1e3F});
    assert_float_equal(*pixel, logf(2000), 1e-5);
    free(pixel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pixels_match_sums_in_double),
        cmocka_unit_test(noise_depends_on_the_seed_and_not_on_the_cut),
        cmocka_unit_test(noise_has_the_mean_and_variance_of_counted_photons),
        cmocka_unit_test(a_pixel_with_no_photon_is_finite),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
