/* What the parts of the built-in torso share. It stands in LPS millimetres, with the heart's base
 * near z = 0. From time 0 to 1 it breathes in and out once, and its heart beats four times. */
#ifndef VX_TORSO_H
#define VX_TORSO_H

#include "model/phantom/builder.h"

typedef enum vx_tissue {
    VX_FAT,
    VX_MUSCLE,
    VX_LIVER,
    VX_STOMACH,
    VX_GAS,
    VX_LUNG,
    VX_AIRWAY,
    VX_VESSEL,
    VX_MYOCARDIUM,
    VX_CHAMBER,
    VX_CORTEX,
    VX_SPONGY_BONE,
} vx_tissue;

/* The diaphragm's motion includes the chest's widening, and the heart's includes both. */
typedef enum vx_motion {
    VX_STILL,
    VX_WITH_CHEST,
    VX_WITH_DIAPHRAGM,
    VX_WITH_VENTRICLES,
    VX_WITH_ATRIA,
} vx_motion;

typedef struct vx_torso {
    vx_builder *builder;
    voxcl_error *err;
} vx_torso;

typedef struct vx_organ {
    const char *name;
    vx_tissue tissue;
    vx_motion motion;
} vx_organ;

enum {
    VX_RING = 12 /* control points */
};

/* A level cross-section. */
typedef struct vx_section {
    double z, half_width, half_depth, y;
} vx_section;

/* The inside of the rib cage. */
vx_section vx_torso_cage(double z);

/* On a rounded square that fills the section, at an angle from the back towards the left. */
void vx_section_point(const vx_section *section, double degrees, double point[3]);

/* A closed surface through rings of VX_RING points, as they lie after breathing out. */
void vx_torso_surface(const vx_torso *torso, vx_organ organ, const double *points, int rings);

/* An egg; `taper` narrows its end at -z. */
void vx_torso_egg(const vx_torso *torso, vx_organ organ, const double radii[3],
                  const double degrees[3], const double centre[3], double taper);

/* `height` stretches its cross-section along z. */
void vx_torso_tube(const vx_torso *torso, vx_organ organ, const double *points, int count,
                   double radius, double height);

void vx_torso_solid(const vx_torso *torso, vx_organ organ, vx_shape_kind kind,
                    const double radii[3], const double degrees[3], const double centre[3]);

#define VX_XYZ(x, y, z) ((const double[]){x, y, z})

void vx_torso_skeleton(const vx_torso *torso);
void vx_torso_lungs(const vx_torso *torso);

#endif
