/* Where voxels are. Grids and boxes are plain values; these functions are thread-safe.
 *
 * World space is LPS, in millimetres. Voxel centres sit at whole indices. */
#ifndef VOXCL_GRID_H
#define VOXCL_GRID_H

#include "voxcl/base.h"

VOXCL_BEGIN

/* What world coordinates refer to. */
typedef enum voxcl_space {
    VOXCL_SPACE_SCANNER = 0,
    VOXCL_SPACE_ALIGNED, /* another image of the subject */
    VOXCL_SPACE_TALAIRACH,
    VOXCL_SPACE_MNI,
    VOXCL_SPACE_TEMPLATE, /* any other template */
} voxcl_space;

typedef struct voxcl_grid {
    int64_t size[3];             /* x, y, z; 1 in the axes that a 1D or 2D image lacks */
    double index_to_world[3][4]; /* world = M * (i, j, k, 1) */
    int32_t dimensions;          /* axes that a file or array shows; 0: up to the last above 1 */
    voxcl_space space;
} voxcl_grid;

/* Voxels start[a] to start[a] + size[a] - 1 on each axis, in one frame. */
typedef struct voxcl_box {
    int64_t start[3];
    int64_t size[3];
    int64_t frame;
} voxcl_box;

/* `direction` is row-major, and its columns are the axes. NULL stands for a spacing of 1, the
 * world origin and the identity. */
VOXCL_API voxcl_grid voxcl_grid_make(const int64_t size[3], const double spacing[3],
                                     const double origin[3], const double direction[9]);

/* The reverse of voxcl_grid_make. Any result may be NULL. */
VOXCL_API void voxcl_grid_split(const voxcl_grid *grid, double spacing[3], double origin[3],
                                double direction[9]);

VOXCL_API void voxcl_grid_to_world(const voxcl_grid *grid, const double index[3], double world[3]);

/* False if the grid is singular. */
VOXCL_API bool voxcl_grid_to_index(const voxcl_grid *grid, const double world[3], double index[3]);

/* The side that each axis points to, such as "LPS" or "RAS". */
VOXCL_API void voxcl_grid_orientation(const voxcl_grid *grid, char code[4]);

/* "scanner", "mni" and so on, as static text; NULL past the last. */
VOXCL_API const char *voxcl_space_name(voxcl_space space);

VOXCL_END
#endif
