/* What materials are made of, and how they attenuate. */
#ifndef VX_MATERIAL_H
#define VX_MATERIAL_H

#include "base/error.h"

/* The extent of xraylib's tables. */
#define VX_LOWEST_ENERGY 0.1
#define VX_HIGHEST_ENERGY 800.0
#define VX_HEAVIEST_ELEMENT 98

typedef struct vx_material {
    double fractions[VX_HEAVIEST_ELEMENT + 1]; /* of the mass, by atomic number */
    double density;                            /* the usual one in g/cm3, or 0 */
} vx_material;

/* By formula or name. */
bool vx_material_find(const char *name, vx_material *material, voxcl_error *err);

/* Per mm at 1 g/cm3. */
bool vx_material_attenuation(const vx_material *material, double energy, double *per_mm,
                             voxcl_error *err);

/* False if the text is no formula. */
bool vx_formula_parse(const char *text, vx_material *material);

#endif
