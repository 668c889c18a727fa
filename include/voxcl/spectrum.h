/* X-ray spectra, detectors and attenuation. Energies are keV.
 * Spectra never change, so threads may share them. The caller owns each one that is returned. */
#ifndef VOXCL_SPECTRUM_H
#define VOXCL_SPECTRUM_H

#include "voxcl/base.h"

VOXCL_BEGIN

typedef struct voxcl_spectrum voxcl_spectrum;

typedef enum voxcl_response {
    VOXCL_RESPONSE_INTEGRATING = 0, /* weighs each photon by its energy */
    VOXCL_RESPONSE_COUNTING,
} voxcl_response;

/* What a pixel holds. */
typedef enum voxcl_signal {
    VOXCL_SIGNAL_LINE_INTEGRAL = 0, /* -ln(I / I0) */
    VOXCL_SIGNAL_COUNTS,            /* I, where I0 is the photons for each pixel, or 1 */
} voxcl_signal;

/* Copies the relative number of photons at each energy. The energies are in order, up to 800. */
VOXCL_API voxcl_spectrum *voxcl_spectrum_create(const double *energies, const double *photons,
                                                size_t count, voxcl_error *err);

typedef struct voxcl_tube_filter {
    const char *material; /* one with a usual density */
    double thickness;     /* mm */
} voxcl_tube_filter;

/* A tube at `kvp` kilovolts, by Kramers' law and without characteristic lines, behind filters. */
VOXCL_API voxcl_spectrum *voxcl_spectrum_tube(double kvp, const voxcl_tube_filter *filters,
                                              size_t count, voxcl_error *err);

/* Text with an energy and a number of photons on each line. */
VOXCL_API voxcl_spectrum *voxcl_spectrum_read(const char *path, voxcl_error *err);
VOXCL_API bool voxcl_spectrum_write(const voxcl_spectrum *spectrum, const char *path,
                                    voxcl_error *err);

/* Returns the count, and lends the arrays for as long as the spectrum lives. Either may be NULL. */
VOXCL_API size_t voxcl_spectrum_values(const voxcl_spectrum *spectrum, const double **energies,
                                       const double **photons);

VOXCL_API void voxcl_spectrum_release(voxcl_spectrum *spectrum);

/* The linear attenuation coefficient at each energy, with coherent scattering. `material` is a
 * formula or a name. `density` is g/cm3, or 0 for an element's or a named material's usual one. */
VOXCL_API bool voxcl_attenuation(const char *material, double density, const double *energies,
                                 size_t count, double *per_mm, voxcl_error *err);

VOXCL_END
#endif
