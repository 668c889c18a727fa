/* The built-in torso's soft tissues. A later organ replaces what it covers. */
#include "model/phantom/torso.h"

#define UPRIGHT VX_XYZ(0, 0, 0)

static void add_trunk(const vx_torso *torso, vx_organ organ, double inset) {
    static const vx_section skin[] = {{-228, 166, 118, 0}, {-150, 174, 124, 0}, {-80, 178, 126, 0},
                                      {0, 174, 124, 0},    {55, 174, 118, 2},   {85, 204, 110, 6},
                                      {120, 224, 94, 12},  {158, 218, 72, 18},  {176, 130, 62, 20},
                                      {194, 66, 60, 12},   {228, 62, 60, 8}};
    double points[VX_COUNT(skin) * VX_RING * 3], *next = points;
    for (size_t v = 0; v < VX_COUNT(skin); v++) {
        vx_section section = skin[v];
        section.half_width -= inset;
        section.half_depth -= inset;
        for (int u = 0; u < VX_RING; u++, next += 3)
            vx_section_point(&section, 360.0 * u / VX_RING, next);
    }
    vx_torso_surface(torso, organ, points, VX_COUNT(skin));
}

static void add_abdomen(const vx_torso *torso) {
    vx_torso_egg(torso, (vx_organ){"liver", VX_LIVER, VX_WITH_DIAPHRAGM}, VX_XYZ(58, 68, 92),
                 VX_XYZ(0, -110, 0), VX_XYZ(-40, -4, -112), 0.25);
    vx_torso_egg(torso, (vx_organ){"stomach", VX_STOMACH, VX_WITH_DIAPHRAGM}, VX_XYZ(38, 40, 52),
                 VX_XYZ(0, 20, 0), VX_XYZ(68, -8, -128), 0.15);
    vx_torso_egg(torso, (vx_organ){"stomach gas", VX_GAS, VX_WITH_DIAPHRAGM}, VX_XYZ(25, 20, 13),
                 VX_XYZ(0, 5, 0), VX_XYZ(75, -8, -101), -0.25);
}

static void add_great_vessels(const vx_torso *torso) {
    static const double aorta[] = {6,  -32, 5,  -14, -38, 42, -8,  -26, 88, 22,   6, 102, 35,  40,
                                   88, 22,  48, 45,  19,  42, -50, 10,  28, -130, 4, 16,  -220};
    static const double cava[] = {-32, -20, -5, -24, -14, 40, -19, -12, 85, -20, -8, 150};
    static const double trunk[] = {18, -48, 5, 34, -36, 42, 36, -4, 58};
    static const double trachea[] = {0, -14, 226, 0, -8, 150, -3, 2, 100, -3, 8, 66};
    vx_torso_tube(torso, (vx_organ){"aorta", VX_VESSEL, VX_WITH_DIAPHRAGM}, aorta,
                  VX_COUNT(aorta) / 3, 14, 1);
    vx_torso_tube(torso, (vx_organ){"vena cava", VX_VESSEL, VX_WITH_DIAPHRAGM}, cava,
                  VX_COUNT(cava) / 3, 9, 1);
    vx_torso_tube(torso, (vx_organ){"pulmonary trunk", VX_VESSEL, VX_WITH_DIAPHRAGM}, trunk,
                  VX_COUNT(trunk) / 3, 12, 1);
    vx_torso_tube(torso, (vx_organ){"trachea", VX_AIRWAY, VX_WITH_DIAPHRAGM}, trachea,
                  VX_COUNT(trachea) / 3, 8.5, 1);
    for (int side = -1; side <= 1; side += 2)
        vx_torso_tube(
            torso, (vx_organ){"bronchus", VX_AIRWAY, VX_WITH_DIAPHRAGM},
            (const double[]){-3, 8, 74, 14 * side - 3, 12, 52, 42 * side - 3, 18, 34 + 4 * side}, 3,
            6, 1);
}

/* Its long axis runs down, forward and to the left, to the apex. */
static void add_heart(const vx_torso *torso) {
    const double tilt[3] = {0, -55, -32};
    vx_torso_egg(torso, (vx_organ){"atrial wall", VX_MYOCARDIUM, VX_WITH_ATRIA}, VX_XYZ(44, 42, 60),
                 UPRIGHT, VX_XYZ(-6, -18, -18), -0.12);
    vx_torso_egg(torso, (vx_organ){"ventricular wall", VX_MYOCARDIUM, VX_WITH_VENTRICLES},
                 VX_XYZ(50, 45, 76), tilt, VX_XYZ(33, -35, -35), 0.1);
    vx_torso_egg(torso, (vx_organ){"right atrium", VX_CHAMBER, VX_WITH_ATRIA}, VX_XYZ(19, 21, 30),
                 UPRIGHT, VX_XYZ(-27, -22, -20), 0);
    vx_torso_egg(torso, (vx_organ){"left atrium", VX_CHAMBER, VX_WITH_ATRIA}, VX_XYZ(22, 15, 18),
                 UPRIGHT, VX_XYZ(2, -3, 4), 0);
    vx_torso_egg(torso, (vx_organ){"right ventricle", VX_CHAMBER, VX_WITH_VENTRICLES},
                 VX_XYZ(26, 13, 38), tilt, VX_XYZ(18, -57, -37), 0.2);
    vx_torso_egg(torso, (vx_organ){"left ventricle", VX_CHAMBER, VX_WITH_VENTRICLES},
                 VX_XYZ(23, 20, 42), tilt, VX_XYZ(47, -31, -38), 0.15);
}

bool vx_build_torso(vx_builder *builder, voxcl_error *err) {
    const vx_torso torso = {builder, err};
    add_trunk(&torso, (vx_organ){"fat", VX_FAT, VX_WITH_CHEST}, 0);
    add_trunk(&torso, (vx_organ){"muscle", VX_MUSCLE, VX_WITH_CHEST}, 9);
    add_abdomen(&torso);
    vx_torso_lungs(&torso);
    add_great_vessels(&torso);
    add_heart(&torso);
    vx_torso_skeleton(&torso);
    return err->code == VOXCL_OK;
}
