/* X-ray spectra, detectors and attenuation. Energies are keV.
 * Spectra never change, so threads may share them. The caller owns each one that is returned. */
#ifndef VOXCL_SPECTRUM_H
#define VOXCL_SPECTRUM_H

#include "voxcl/base.h"

VOXCL_BEGIN

typedef struct voxcl_spectrum voxcl_spectrum;

typedef enum voxcl_detector {
    VOXCL_DETECTOR_INTEGRATING = 0, /* weighs each photon by its energy */
    VOXCL_DETECTOR_COUNTING,
} voxcl_detector;

/* What a pixel holds. */
typedef enum voxcl_signal {
    VOXCL_SIGNAL_LINE_INTEGRAL = 0, /* -ln(I / I0) */
    VOXCL_SIGNAL_COUNTS,            /* I, where I0 is the photons for each pixel, or 1 */
} voxcl_signal;

VOXCL_END
#endif
