/* Cuts closed meshes with planes, and closes them again. */
#ifndef VX_CLIP_H
#define VX_CLIP_H

#include "model/phantom/builder.h"

/* Keeps a x + b y + c z <= d. Vertices that no triangle uses remain. */
bool vx_mesh_clip(vx_mesh *mesh, const double plane[4], voxcl_error *err);

/* Fills the region that `edges` run round, anticlockwise about their plane's `normal`. The mesh
 * must have room for twice as many triangles as there are edges. */
bool vx_mesh_cap(vx_mesh *mesh, uint32_t (*edges)[2], size_t count, const double normal[3],
                 voxcl_error *err);

static inline void vx_mesh_add(vx_mesh *mesh, uint32_t a, uint32_t b, uint32_t c) {
    if (a == b || b == c || c == a)
        return;
    uint32_t *corners = mesh->triangles[mesh->triangle_count++];
    corners[0] = a;
    corners[1] = b;
    corners[2] = c;
}

#endif
