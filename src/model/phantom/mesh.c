/* Welds a mesh, and checks that it is closed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "model/phantom/builder.h"

void vx_mesh_clear(vx_mesh *mesh) {
    free(mesh->vertices);
    free(mesh->triangles);
    *mesh = (vx_mesh){0};
}

/* A power of two, finer than floats resolve at the mesh's size. It joins the 0 and 1e-17 that CAD
 * programs write for one corner. */
static double cells_per_unit(const vx_mesh *mesh) {
    double extent = 1e-30;
    for (size_t n = 0; n < mesh->vertex_count; n++)
        for (int axis = 0; axis < 3; axis++) {
            const double distance = fabs(mesh->vertices[n][axis] - mesh->vertices[0][axis]);
            extent = VX_MAX(extent, distance);
        }
    return ldexp(1, 28 - ilogb(fmin(extent, 1e30)));
}

/* Adding 0 turns -0 into 0. */
static double cell_of(double coordinate, double scale) {
    return rint(coordinate * scale) + 0.0;
}

static uint64_t hash_of(const double vertex[3], double scale) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double cell = cell_of(vertex[axis], scale);
        uint64_t bits;
        memcpy(&bits, &cell, sizeof bits);
        hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static bool coincide(const double a[3], const double b[3], double scale) {
    return cell_of(a[0], scale) == cell_of(b[0], scale) &&
           cell_of(a[1], scale) == cell_of(b[1], scale) &&
           cell_of(a[2], scale) == cell_of(b[2], scale);
}

static bool join_vertices(vx_mesh *mesh, uint32_t *places, voxcl_error *err) {
    size_t slot_count = 1;
    while (slot_count <= mesh->vertex_count + mesh->vertex_count / 2)
        slot_count *= 2;
    uint32_t *slots = vx_allocate(slot_count * sizeof *slots, err), kept = 0; /* from 1 */
    if (!slots)
        return false;
    const double scale = cells_per_unit(mesh);
    for (size_t n = 0; n < mesh->vertex_count; n++) {
        const double *vertex = mesh->vertices[n];
        size_t at = hash_of(vertex, scale) & (slot_count - 1);
        while (slots[at] && !coincide(mesh->vertices[slots[at] - 1], vertex, scale))
            at = (at + 1) & (slot_count - 1);
        if (!slots[at]) {
            memmove(mesh->vertices[kept], vertex, sizeof *mesh->vertices);
            slots[at] = ++kept;
        }
        places[n] = slots[at] - 1;
    }
    free(slots);
    mesh->vertex_count = kept;
    void *shrunk = realloc(mesh->vertices, (kept + 1) * sizeof *mesh->vertices);
    if (shrunk)
        mesh->vertices = shrunk;
    return true;
}

static void renumber_triangles(vx_mesh *mesh, const uint32_t *places) {
    size_t kept = 0;
    for (size_t n = 0; n < mesh->triangle_count; n++) {
        uint32_t *corners = mesh->triangles[kept];
        for (int c = 0; c < 3; c++)
            corners[c] = places[mesh->triangles[n][c]];
        kept += corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
    }
    mesh->triangle_count = kept;
}

/* Lists each edge under its lower vertex, from ends[lower - 1] to ends[lower]: twice its higher
 * vertex, plus 1 if it runs towards that. */
static void list_edges(const vx_mesh *mesh, uint32_t *ends, uint32_t *higher) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t n = 0; n < mesh->triangle_count; n++)
            for (int c = 0; c < 3; c++) {
                const uint32_t a = mesh->triangles[n][c], b = mesh->triangles[n][(c + 1) % 3];
                if (pass == 0)
                    ends[VX_MIN(a, b) + 1]++;
                else
                    higher[ends[VX_MIN(a, b)]++] = 2 * VX_MAX(a, b) + (a < b);
            }
        for (size_t n = 0; pass == 0 && n < mesh->vertex_count; n++)
            ends[n + 1] += ends[n];
    }
}

/* Edges that are run through more often one way than the other. */
typedef struct flaw {
    size_t count;
    const double *example; /* a vertex of one */
} flaw;

/* An even excess goes to flaws[0], and an odd one, which is a hole, to flaws[1]. */
static bool find_flaws(const vx_mesh *mesh, flaw flaws[2], voxcl_error *err) {
    uint32_t *ends = vx_allocate((mesh->vertex_count + 1) * sizeof *ends, err);
    uint32_t *higher = vx_allocate(3 * mesh->triangle_count * sizeof *higher, err);
    int32_t *balance = vx_allocate(mesh->vertex_count * sizeof *balance, err);
    if (ends && higher && balance) {
        list_edges(mesh, ends, higher);
        for (size_t n = 0, first = 0; n < mesh->vertex_count; first = ends[n++]) {
            for (size_t e = first; e < ends[n]; e++)
                balance[higher[e] / 2] += higher[e] % 2 ? 1 : -1;
            for (size_t e = first; e < ends[n]; e++) {
                int32_t *excess = &balance[higher[e] / 2];
                if (*excess && !flaws[*excess & 1].count++)
                    flaws[*excess & 1].example = mesh->vertices[n];
                *excess = 0;
            }
        }
    }
    free(ends);
    free(higher);
    free(balance);
    return err->code == VOXCL_OK;
}

static bool check_closed(vx_mesh *mesh, vx_facing facing, voxcl_error *err) {
    flaw flaws[2] = {0};
    if (!find_flaws(mesh, flaws, err))
        return false;
    const bool holes = flaws[1].count > 0;
    const double *at = flaws[holes].example;
    if (at && !holes && facing == VX_FACING_ANY)
        return vx_mesh_orient(mesh, err);
    return !at ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "the mesh is not closed, so it has no inside: %zu edges %s, one of them at "
                   "(%g, %g, %g); %s in a mesh editor",
                   flaws[holes].count,
                   holes ? "lack a second triangle" : "join triangles that face opposite ways",
                   at[0], at[1], at[2], holes ? "fill its holes" : "orient its faces alike");
}

bool vx_mesh_weld(vx_mesh *mesh, vx_facing facing, voxcl_error *err) {
    uint32_t *places = vx_allocate(mesh->vertex_count * sizeof *places, err);
    const bool joined = places && join_vertices(mesh, places, err);
    if (joined)
        renumber_triangles(mesh, places);
    free(places);
    if (joined && !mesh->triangle_count)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "the mesh has no triangles");
    return joined && check_closed(mesh, facing, err);
}
