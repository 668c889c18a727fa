/* The torso's spine, ribs, breastbone and shoulders: a cortex around spongy bone. */
#include <math.h>

#include "base/text.h"
#include "model/phantom/torso.h"

enum {
    NECK_VERTEBRAE = 2,
    RIBS = 12,
    LUMBAR_VERTEBRAE = 2,
    RIB_POINTS = 9
};

/* Level 0 carries the first ribs. */
static double level_height(double level) {
    return 166 - level * (21 + 0.42 * level);
}

static double spine_depth(double z) {
    return 54 - 34 * pow((z - 10) / 200, 2);
}

static void add_solid_bone(const vx_torso *torso, const char *name, vx_shape_kind kind,
                           const double radii[3], const double degrees[3], const double centre[3],
                           double cortex) {
    vx_torso_solid(torso, (vx_organ){name, VX_CORTEX, VX_STILL}, kind, radii, degrees, centre);
    vx_torso_solid(torso, (vx_organ){name, VX_SPONGY_BONE, VX_STILL}, kind,
                   VX_XYZ(radii[0] - cortex, radii[1] - cortex, radii[2] - cortex), degrees,
                   centre);
}

static void add_long_bone(const vx_torso *torso, const char *name, const double *points, int count,
                          double radius, double height) {
    vx_torso_tube(torso, (vx_organ){name, VX_CORTEX, VX_WITH_CHEST}, points, count, radius, height);
    vx_torso_tube(torso, (vx_organ){name, VX_SPONGY_BONE, VX_WITH_CHEST}, points, count,
                  radius - 1.25, height);
}

static void add_vertebra(const vx_torso *torso, int level) {
    const double z = level_height(level), y = spine_depth(z), width = 14 + 0.6 * level;
    const double height = (level_height(level - 0.5) - level_height(level + 0.5)) / 2 - 2.4;
    char name[32];
    vx_format(name, sizeof name, "vertebra %c%d",
              level < 0      ? 'C'
              : level < RIBS ? 'T'
                             : 'L',
              level < 0 ? level + 8 : level % RIBS + 1);
    add_solid_bone(torso, name, VX_SHAPE_FRUSTUM, VX_XYZ(width, 0.8 * width, height),
                   VX_XYZ(0, 0, 0), VX_XYZ(0, y, z), 1);
    const double arch = y + 0.8 * width + 14;
    const vx_organ process = {name, VX_SPONGY_BONE, VX_STILL};
    for (int side = -1; side <= 1; side += 2)
        add_solid_bone(torso, name, VX_SHAPE_FRUSTUM, VX_XYZ(3, 4.5, 6), VX_XYZ(90, 0, 0),
                       VX_XYZ(side * (0.5 * width + 3), arch - 8, z + 2), 0.5);
    vx_torso_solid(torso, process, VX_SHAPE_BALL, VX_XYZ(32, 5, 6), VX_XYZ(0, 0, 0),
                   VX_XYZ(0, arch + 3, z + 2));
    add_solid_bone(torso, name, VX_SHAPE_BALL, VX_XYZ(3.5, 14, 6), VX_XYZ(-35, 0, 0),
                   VX_XYZ(0, arch + 13, z - 7), 0.8);
}

/* From the spine, backwards and outwards, then round the cage and down towards the front. */
static void add_rib(const vx_torso *torso, int level, int side) {
    static const double reaches[RIBS] = {152, 156, 154, 151, 147, 142, 135, 127, 118, 107, 80, 52};
    const double top = level_height(level) + 2, drop = fmin(42 + 12 * level, 70 + 4 * level);
    double points[3 * RIB_POINTS] = {side * (14 + 0.5 * level), spine_depth(top) + 12, top};
    for (int n = 1; n < RIB_POINTS; n++) {
        const double first = 36 - 4 * fmin(level, 3);
        const double degrees = first + (reaches[level] - first) * (n - 1) / (RIB_POINTS - 2);
        const double along = (degrees - first) / 120;
        vx_section cage = vx_torso_cage(top + 5 - level - drop * (1.25 - 0.3 * along) * along);
        cage.half_width += 6;
        cage.half_depth += 6;
        vx_section_point(&cage, side * degrees, &points[3 * n]);
    }
    char name[32];
    vx_format(name, sizeof name, "%s rib %d", side < 0 ? "right" : "left", level + 1);
    add_long_bone(torso, name, points, RIB_POINTS, 4, 1.5);
}

static void add_shoulder(const vx_torso *torso, int side) {
    const double collar[] = {16 * side, -46,        122, 50 * side, -50,        126, 95 * side, -22,
                             146,       130 * side, 4,   148,       166 * side, 8,   152};
    add_long_bone(torso, "clavicle", collar, VX_COUNT(collar) / 3, 6, 1.1);
    vx_torso_solid(torso, (vx_organ){"scapula", VX_SPONGY_BONE, VX_STILL}, VX_SHAPE_BALL,
                   VX_XYZ(32, 4, 66), VX_XYZ(8, 18 * side, -42 * side), VX_XYZ(132 * side, 64, 84));
    add_solid_bone(torso, "humerus", VX_SHAPE_BALL, VX_XYZ(21, 21, 22), VX_XYZ(0, 0, 0),
                   VX_XYZ(172 * side, 14, 124), 0.6);
}

void vx_torso_skeleton(const vx_torso *torso) {
    for (int side = -1; side <= 1; side += 2) {
        for (int level = 0; level < RIBS; level++)
            add_rib(torso, level, side);
        add_shoulder(torso, side);
    }
    for (int level = -NECK_VERTEBRAE; level < RIBS + LUMBAR_VERTEBRAE; level++)
        add_vertebra(torso, level);
    vx_torso_egg(torso, (vx_organ){"sternum", VX_SPONGY_BONE, VX_WITH_CHEST}, VX_XYZ(17, 6, 82),
                 VX_XYZ(-15, 0, 0), VX_XYZ(0, -84, 42), 0.25);
}
