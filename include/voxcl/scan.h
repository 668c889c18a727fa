/* Scans: where the source and the detector are in each view, in world millimetres.
 * They never change, so threads may share them. The caller owns each scan that is returned. */
#ifndef VOXCL_SCAN_H
#define VOXCL_SCAN_H

#include "voxcl/grid.h"

VOXCL_BEGIN

typedef struct voxcl_scan voxcl_scan;

typedef enum voxcl_beam {
    VOXCL_BEAM_CONE = 0,
    VOXCL_BEAM_PARALLEL,
} voxcl_beam;

/* The centre of pixel (i, j) is center + (i - (NU-1)/2) u + (j - (NV-1)/2) v. A cone beam's ray
 * runs from the source through it and on; a parallel beam's is the whole line. */
typedef struct voxcl_view {
    double source[3]; /* of a parallel beam: the direction of the rays */
    double center[3];
    double u[3], v[3];
    double time; /* 0 to 1 */
} voxcl_view;

/* Copies `views`. */
VOXCL_API voxcl_scan *voxcl_scan_create(voxcl_beam beam, const int64_t detector[2],
                                        const voxcl_view *views, size_t count, voxcl_error *err);

/* Three rows of four: (w i, w j, w) = M * (world, 1). For a cone beam, w is the distance in mm from
 * the source along the detector's normal; for a parallel one it is 1. */
VOXCL_API bool voxcl_scan_matrix(const voxcl_scan *scan, size_t view, double matrix[12],
                                 voxcl_error *err);

VOXCL_API void voxcl_scan_release(voxcl_scan *scan);

VOXCL_END
#endif
