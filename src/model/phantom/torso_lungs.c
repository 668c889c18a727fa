/* The torso's lungs, whose hollow bases are the diaphragm, and their trees of vessels. */
#include <math.h>
#include <stdlib.h>

#include "model/phantom/torso.h"

#define MEDIASTINUM 17.0 /* its half width */

enum {
    TWIGS = 96 /* in a lung */
};

/* `across` runs from 0 at the mediastinum to 1 at the ribs, and `back` from -1 to 1. */
static void lung_point(int side, double z, double across, double back, double point[3]) {
    const vx_section cage = vx_torso_cage(z);
    point[0] = side * (MEDIASTINUM + across * (cage.half_width - MEDIASTINUM));
    point[1] = cage.y + back * cage.half_depth;
    point[2] = z;
}

/* The liver lifts the right dome. */
static double dome_height(int side) {
    return side < 0 ? -50 : -66;
}

static void add_lung(const vx_torso *torso, int side) {
    static const double outline[VX_RING][2] = {
        {-0.02, -0.4}, {-0.02, -0.96}, {0.3, -1}, {0.66, -0.84}, {0.93, -0.48}, {1.02, 0},
        {0.94, 0.48},  {0.7, 0.84},    {0.36, 1}, {0.06, 1.02},  {0.08, 0.5},   {-0.02, 0.05}};
    /* Down the wall to the rim, then up to the dome: z, the ring's size, and how far it hangs at
     * the side and the back. */
    const double dome = dome_height(side);
    const double rings[][3] = {{156, 0, 0},
                               {156, 0.6, 0},
                               {146, 1, 0},
                               {128, 1, 0},
                               {100, 1, 0},
                               {60, 1, 0},
                               {5, 1, 0},
                               {-45, 1, 0.3},
                               {dome - 14, 1, 1},
                               {dome - 20, 0.99, 1.15},
                               {dome - 12, 0.92, 0.65},
                               {dome - 3, 0.66, 0.15},
                               {dome, 0.3, 0},
                               {dome, 0, 0}};
    double points[VX_COUNT(rings) * VX_RING * 3], *next = points;
    for (size_t v = 0; v < VX_COUNT(rings); v++)
        for (int u = 0; u < VX_RING; u++, next += 3) {
            const double across = outline[u][0], back = outline[u][1], size = rings[v][1];
            const double rise = 16 * (1 - across) * (1 - across); /* towards the heart */
            const double z =
                rings[v][0] - rings[v][2] * (42 * across * across + 9 * (back + 1) - rise);
            lung_point(side, z, 0.42 + size * (across - 0.42), size * back, next);
        }
    const char *name = side < 0 ? "right lung" : "left lung";
    vx_torso_surface(torso, (vx_organ){name, VX_LUNG, VX_WITH_DIAPHRAGM}, points, VX_COUNT(rings));
}

static int by_coordinate(const void *first, const void *second, void *axis) {
    const double a = ((const double *)first)[*(int *)axis],
                 b = ((const double *)second)[*(int *)axis];
    return (a > b) - (a < b);
}

/* A branch grows part of the way to the middle of the twigs that it serves, and then divides them
 * across their longest extent. */
static void add_branch(const vx_torso *torso, const double from[3], const double heading[3],
                       double (*twigs)[3], size_t count) {
    double middle[3] = {0}, spread[3] = {0}, points[9], onward[3];
    for (size_t n = 0; n < 3 * count; n++)
        middle[n % 3] += twigs[n / 3][n % 3] / (double)count;
    for (size_t n = 0; n < 3 * count; n++)
        spread[n % 3] += fabs(twigs[n / 3][n % 3] - middle[n % 3]);
    int longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double step = (count > 1 ? 0.33 : 1) * (middle[axis] - from[axis]);
        points[axis] = from[axis] - 0.05 * step;
        points[3 + axis] = from[axis] + 0.35 * step + 0.3 * heading[axis];
        points[6 + axis] = from[axis] + step;
        onward[axis] = points[6 + axis] - points[3 + axis];
        longest = spread[axis] > spread[longest] ? axis : longest;
    }
    vx_torso_tube(torso, (vx_organ){"lung vessel", VX_VESSEL, VX_WITH_DIAPHRAGM}, points, 3,
                  round(175 * pow((double)count, 0.35)) / 100, 1);
    if (count == 1)
        return;
    qsort_r(twigs, count, sizeof *twigs, by_coordinate, &longest);
    add_branch(torso, points + 6, onward, twigs, count / 2);
    add_branch(torso, points + 6, onward, twigs + count / 2, count - count / 2);
}

static void add_vessels(const vx_torso *torso, int side) {
    double twigs[TWIGS][3];
    for (int n = 0; n < TWIGS; n++) {
        /* Irrational steps scatter them evenly over a half cylinder. */
        const double height = (n + 0.5) / TWIGS, turn = fmod((n + side) * 0.7548777 + 1, 1) - 0.5;
        const double reach = 0.56 + 0.34 * fmod((n + side) * 0.5698403 + 1, 1);
        const double lowest = dome_height(side) - 2;
        lung_point(side, lowest + (138 - lowest) * pow(height, 1.45),
                   0.04 + reach * cos(2.6 * turn), reach * sin(2.6 * turn), twigs[n]);
    }
    add_branch(torso, VX_XYZ(18 * side, 0, 44 + 6 * side), VX_XYZ(10 * side, 0, 6), twigs, TWIGS);
}

void vx_torso_lungs(const vx_torso *torso) {
    for (int side = -1; side <= 1; side += 2) {
        add_lung(torso, side);
        add_vessels(torso, side);
    }
}
