/* The circle that a scan's views lie on, found from the views alone. */
#ifndef VX_ORBIT_H
#define VX_ORBIT_H

#include "model/scan.h"

/* A view in its own frame: x from the source to the axis, z along the axis. The ray to pixel (i, j)
 * is first + i across + j up. A parallel beam counts as a cone from very far away. */
typedef struct vx_orbit_view {
    double angle; /* of the source, anticlockwise about the axis, in radians */
    double radius, height;
    double first[3], across[3], up[3];
    double fan_row; /* the row nearest to the source's plane */
} vx_orbit_view;

typedef struct vx_orbit {
    double axis[3];   /* a unit vector */
    double centre[3]; /* on the axis, where heights are 0 */
    double fan[2];    /* the fan angles that the outer pixels reach in every view, lower first */
    bool transposed;  /* the scan's u and v have been exchanged, so that rows run across the axis */
    vx_orbit_view *views; /* to free() */
} vx_orbit;

/* Fails, and says why, if the views are on no circle. May transpose `scan`, even then. */
bool vx_orbit_find(voxcl_scan *scan, vx_orbit *orbit, voxcl_error *err);

/* The column, perhaps beyond the detector, that sees a fan angle. */
double vx_orbit_column(const vx_orbit_view *view, double fan);

/* A grid along the world's axes about the cylinder that a fan of this half angle sees. Its voxels
 * are as large as the pixels are at the axis. */
voxcl_grid vx_orbit_grid(const vx_orbit *orbit, const voxcl_scan *scan, double fan);

#endif
