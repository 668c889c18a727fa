/* Which way a mesh's triangles face. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "model/phantom/builder.h"

/* Triangle t has two faces: 2 t as it is, and 2 t + 1 turned. */
typedef struct edge {
    uint32_t ends[2]; /* the lower first */
    uint32_t face;    /* that runs through them in that order */
} edge;

int vx_compare_pairs(const void *first, const void *second) {
    const uint32_t *a = first, *b = second;
    const int at = a[0] == b[0];
    return (a[at] > b[at]) - (a[at] < b[at]);
}

double vx_mesh_cone(const vx_mesh *mesh, size_t triangle) {
    vx_affine spans = {0};
    for (int n = 0; n < 9; n++)
        spans.m[n % 3][n / 3] =
            mesh->vertices[mesh->triangles[triangle][n / 3]][n % 3] - mesh->vertices[0][n % 3];
    return vx_affine_determinant(&spans);
}

void vx_mesh_turn(vx_mesh *mesh, size_t triangle) {
    uint32_t *corners = mesh->triangles[triangle], first = corners[0];
    corners[0] = corners[1];
    corners[1] = first;
}

/* Faces that look the same way make a side. Each points to a lower one, and the lowest names it. */
static uint32_t side_of(uint32_t *sides, uint32_t face) {
    while (sides[face] != face)
        face = sides[face] = sides[sides[face]];
    return face;
}

static void join(uint32_t *sides, uint32_t one, uint32_t other) {
    const uint32_t a = side_of(sides, one), b = side_of(sides, other);
    sides[VX_MAX(a, b)] = VX_MIN(a, b);
}

static void find_sides(const vx_mesh *mesh, edge *edges, uint32_t *sides) {
    const size_t count = 3 * mesh->triangle_count;
    for (size_t n = 0; n < count; n++) {
        const uint32_t a = mesh->triangles[n / 3][n % 3], b = mesh->triangles[n / 3][(n + 1) % 3];
        edges[n] = (edge){{VX_MIN(a, b), VX_MAX(a, b)}, (uint32_t)(n / 3 * 2) + (a > b)};
    }
    qsort(edges, count, sizeof *edges, vx_compare_pairs);
    for (uint32_t face = 0; face < 2 * mesh->triangle_count; face++)
        sides[face] = face;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && vx_compare_pairs(&edges[first], &edges[end]) == 0)
            end++;
        /* More triangles at an edge belong to shells that only touch. */
        for (uint32_t turned = 0; end - first == 2 && turned < 2; turned++)
            join(sides, edges[first].face ^ turned, edges[first + 1].face ^ turned ^ 1);
    }
}

bool vx_mesh_orient(vx_mesh *mesh, voxcl_error *err) {
    const uint32_t faces = (uint32_t)(2 * mesh->triangle_count);
    edge *edges = vx_allocate(3 * mesh->triangle_count * sizeof *edges, err);
    uint32_t *sides = vx_allocate(faces * sizeof *sides, err);
    double *volumes = vx_allocate(faces * sizeof *volumes, err);
    if (edges && sides && volumes) {
        find_sides(mesh, edges, sides);
        for (uint32_t face = 0; face < faces; face++)
            volumes[side_of(sides, face)] += (face % 2 ? -1 : 1) * vx_mesh_cone(mesh, face / 2);
        for (uint32_t face = 0; face < faces; face += 2)
            if (volumes[side_of(sides, face)] < volumes[side_of(sides, face + 1)])
                vx_mesh_turn(mesh, face / 2);
    }
    free(edges);
    free(sides);
    free(volumes);
    return err->code == VOXCL_OK;
}
