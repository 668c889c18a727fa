/* The inside of a spectrum. */
#ifndef VX_SPECTRUM_H
#define VX_SPECTRUM_H

#include "model/material.h"
#include "voxcl/spectrum.h"

struct voxcl_spectrum {
    size_t count;
    double *energies, *photons; /* as given: some may have no photons, but not all */
};

#endif
