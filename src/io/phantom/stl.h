/* STL meshes. */
#ifndef VX_STL_H
#define VX_STL_H

#include "model/phantom/phantom.h"

#define VX_LARGEST_STL ((size_t)1 << 31)

enum {
    VX_STL_TITLE_BYTES = 80,
    VX_STL_HEADER_BYTES = 84,
    VX_STL_FACET_BYTES = 50 /* a normal and three corners of three floats, and two spare bytes */
};

bool vx_stl_recognises(const char *bytes, size_t size);

/* ASCII or binary, with a NUL after it. The mesh is welded and closed; clear it after a failure
 * too. Errors do not name the file. */
bool vx_stl_parse(const char *bytes, size_t size, vx_mesh *mesh, voxcl_error *err);

/* Binary. The meshes need not be welded; each triangle runs anticlockwise as seen from outside. */
bool vx_stl_write(const vx_mesh *meshes, size_t mesh_count, const char *path, voxcl_error *err);

#endif
