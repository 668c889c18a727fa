/* The inside of a scan. */
#ifndef VX_SCAN_H
#define VX_SCAN_H

#include "base/error.h"
#include "voxcl/scan.h"

struct voxcl_scan {
    voxcl_beam beam;
    int64_t detector[2]; /* 0 for a file that does not tell; vx_scan_complete settles it */
    size_t count;
    voxcl_view *views;
};

/* A new scan whose detector is known. `projections`, the grid of its images, gives what RTK's and
 * CONRAD's files lack; a mismatch is an error that gives both sizes. With NULL, a scan that lacks
 * its detector is an error that says how to give it. */
voxcl_scan *vx_scan_complete(const voxcl_scan *scan, const voxcl_grid *projections,
                             voxcl_error *err);

/* Of a complete scan's projections: the first view's pixel size, centred as RTK expects. */
voxcl_grid vx_scan_grid(const voxcl_scan *scan);

#endif
