/* Writes a mesh as binary STL. */
#include <float.h>
#include <string.h>

#include "base/file.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "io/phantom/stl.h"

enum {
    BATCH = 1024
};

static void pack_facet(const vx_mesh *mesh, size_t index, char bytes[VX_STL_FACET_BYTES]) {
    const uint32_t *corners = mesh->triangles[index];
    double edges[2][3], normal[3];
    for (int e = 0; e < 2; e++)
        for (int axis = 0; axis < 3; axis++)
            edges[e][axis] =
                mesh->vertices[corners[e + 1]][axis] - mesh->vertices[corners[0]][axis];
    vx_cross(edges[0], edges[1], normal);
    const double length = fmax(vx_length(normal), DBL_MIN);
    float facet[4][3];
    for (int axis = 0; axis < 3; axis++) {
        facet[0][axis] = (float)(normal[axis] / length);
        for (int n = 0; n < 3; n++)
            facet[n + 1][axis] = (float)mesh->vertices[corners[n]][axis];
    }
    memcpy(bytes, facet, sizeof facet);
}

bool vx_stl_write(const vx_mesh *meshes, size_t mesh_count, const char *path, voxcl_error *err) {
    size_t total = 0;
    for (size_t m = 0; m < mesh_count; m++)
        total += meshes[m].triangle_count;
    const uint32_t count = (uint32_t)total;
    if (count != total)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: STL cannot hold %zu triangles", path,
                       total);
    vx_output output;
    if (!vx_output_open(&output, path, err))
        return false;
    char header[VX_STL_HEADER_BYTES] = "voxcl mesh in millimetres, SPACE=LPS";
    char facets[BATCH][VX_STL_FACET_BYTES] = {0};
    memcpy(header + VX_STL_TITLE_BYTES, &count, sizeof count);
    bool written = vx_output_write(&output, header, sizeof header, err);
    for (const vx_mesh *mesh = meshes; mesh < meshes + mesh_count; mesh++)
        for (size_t first = 0; written && first < mesh->triangle_count; first += BATCH) {
            const size_t batch = VX_MIN(mesh->triangle_count - first, (size_t)BATCH);
            for (size_t n = 0; n < batch; n++)
                pack_facet(mesh, first + n, facets[n]);
            written = vx_output_write(&output, facets, batch * VX_STL_FACET_BYTES, err);
        }
    return vx_output_close(&output, err);
}
