/* Spectra from numbers, and from a model of a tube. */
#include "model/spectrum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    MOST_ENERGIES = 20000,
    MOST_TUBE_BINS = (int)VX_HIGHEST_ENERGY
};

static bool check_line(double energy, double photons, voxcl_error *err) {
    if (!(photons >= 0 && photons < 1e300))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the number of photons at %g keV is %g; it must be finite, and 0 or more",
                       energy, photons);
    if (!(energy >= 0 && isfinite(energy)) ||
        (photons > 0 && (energy < VX_LOWEST_ENERGY || energy > VX_HIGHEST_ENERGY)))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "an energy is %g; energies are keV, not eV or MeV, from %g to %g", energy,
                       VX_LOWEST_ENERGY, VX_HIGHEST_ENERGY);
    return true;
}

static bool check(const double *energies, const double *photons, size_t count, voxcl_error *err) {
    if (count < 1 || count > MOST_ENERGIES)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "a spectrum has from 1 to %d energies, not %zu",
                       MOST_ENERGIES, count);
    bool rises = false, falls = false;
    for (size_t n = 1; n < count; n++) {
        rises |= energies[n] > energies[n - 1];
        falls |= energies[n] < energies[n - 1];
    }
    if (rises && falls)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the energies are not in order; they come first, and the photons second");
    double highest = 0;
    for (size_t n = 0; n < count; n++) {
        if (!check_line(energies[n], photons[n], err))
            return false;
        highest = photons[n] > 0 ? fmax(highest, energies[n]) : highest;
    }
    if (highest < 1)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the spectrum has no photons at 1 keV or more; energies are keV, not MeV");
    return true;
}

voxcl_spectrum *voxcl_spectrum_create(const double *energies, const double *photons, size_t count,
                                      voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(energies, err) || !vx_given(photons, err) ||
        !check(energies, photons, count, err))
        return NULL;
    const size_t bytes = count * sizeof(double);
    voxcl_spectrum *spectrum = vx_allocate(sizeof *spectrum + 2 * bytes, err);
    if (!spectrum)
        return NULL;
    spectrum->count = count;
    spectrum->energies = memcpy(spectrum + 1, energies, bytes);
    spectrum->photons = memcpy(spectrum->energies + count, photons, bytes);
    return spectrum;
}

static bool pass_filter(const voxcl_tube_filter *filter, const double *energies, double *photons,
                        size_t count, voxcl_error *err) {
    double per_mm[MOST_TUBE_BINS];
    if (!(filter->thickness >= 0 && isfinite(filter->thickness)))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "a filter is %g mm thick; it must be 0 or more",
                       filter->thickness);
    if (!voxcl_attenuation(filter->material, 0, energies, count, per_mm, err))
        return false;
    for (size_t n = 0; n < count; n++)
        photons[n] *= exp(-per_mm[n] * filter->thickness);
    return true;
}

voxcl_spectrum *voxcl_spectrum_tube(double kvp, const voxcl_tube_filter *filters, size_t count,
                                    voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!(kvp >= 5 && kvp <= VX_HIGHEST_ENERGY))
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "`kvp` is %g; it must be from 5 to %g kilovolts", kvp,
                VX_HIGHEST_ENERGY);
    if (err->code || (count && !vx_given(filters, err)))
        return NULL;
    double energies[MOST_TUBE_BINS] = {0}, photons[MOST_TUBE_BINS] = {0}, total = 0;
    const size_t bins = (size_t)ceil(kvp) - 1;
    for (size_t n = 0; n < bins; n++) {
        energies[n] = (double)n + 1;
        photons[n] = kvp / energies[n] - 1;
    }
    for (size_t f = 0; f < count; f++)
        if (!pass_filter(&filters[f], energies, photons, bins, err))
            return NULL;
    for (size_t n = 0; n < bins; n++)
        total += photons[n];
    if (!(total > 1e-200)) {
        vx_fail(err, VOXCL_ERROR_ARGUMENT,
                "no photon passes the filters; their thickness is in mm");
        return NULL;
    }
    for (size_t n = 0; n < bins; n++)
        photons[n] /= total;
    size_t first = 0;
    while (first + 1 < bins && photons[first] < 1e-12)
        first++;
    return voxcl_spectrum_create(energies + first, photons + first, bins - first, err);
}

size_t voxcl_spectrum_values(const voxcl_spectrum *spectrum, const double **energies,
                             const double **photons) {
    if (energies)
        *energies = spectrum ? spectrum->energies : NULL;
    if (photons)
        *photons = spectrum ? spectrum->photons : NULL;
    return spectrum ? spectrum->count : 0;
}

void voxcl_spectrum_release(voxcl_spectrum *spectrum) {
    free(spectrum);
}
