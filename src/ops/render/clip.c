#include "ops/render/clip.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vector.h"

typedef struct cutting {
    const vx_mesh *whole;
    double *heights;        /* of each vertex above the plane; those below it are kept */
    uint32_t (*crossed)[2]; /* edges from a kept vertex to one above, sorted; some twice */
    size_t crossed_count;
} cutting;

/* A vertex within float32's rounding of the plane is in it, which saves slivers that a file could
 * not tell apart. Returns whether any vertex is above. */
static bool measure_heights(cutting *cut, const double plane[4]) {
    const vx_mesh *mesh = cut->whole;
    double farthest = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        for (int a = 0; a < 3; a++)
            farthest = fmax(farthest, fabs(mesh->vertices[v][a]));
    bool any_above = false;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const double *p = mesh->vertices[v];
        const double height = vx_dot(plane, p) - plane[3];
        cut->heights[v] = fabs(height) > 1e-6 * farthest ? height : 0;
    }
    for (size_t n = 0; n < 3 * mesh->triangle_count; n++)
        any_above |= cut->heights[mesh->triangles[n / 3][n % 3]] > 0;
    return any_above;
}

/* Counts the edges that the plane crosses, and lists them if there is room. */
static size_t find_crossed(const cutting *cut) {
    size_t count = 0;
    for (size_t n = 0; n < 3 * cut->whole->triangle_count; n++) {
        const uint32_t *corners = cut->whole->triangles[n / 3];
        const uint32_t ends[2] = {corners[n % 3], corners[(n + 1) % 3]};
        const bool first_kept = cut->heights[ends[0]] < 0;
        if (first_kept == (cut->heights[ends[1]] < 0))
            continue;
        if (cut->crossed) {
            cut->crossed[count][0] = ends[!first_kept];
            cut->crossed[count][1] = ends[first_kept];
        }
        count++;
    }
    return count;
}

/* The vertex where the plane meets an edge; the same one for both of its triangles. */
static uint32_t meeting(const cutting *cut, vx_mesh *part, uint32_t kept, uint32_t lost) {
    if (cut->heights[lost] == 0)
        return lost;
    const uint32_t edge[2] = {kept, lost};
    uint32_t(*found)[2] =
        bsearch(edge, cut->crossed, cut->crossed_count, sizeof edge, vx_compare_pairs);
    const size_t index = cut->whole->vertex_count + (size_t)(found - cut->crossed);
    const double share = cut->heights[kept] / (cut->heights[kept] - cut->heights[lost]);
    for (int a = 0; a < 3; a++)
        part->vertices[index][a] =
            part->vertices[kept][a] + share * (part->vertices[lost][a] - part->vertices[kept][a]);
    return (uint32_t)index;
}

/* Returns the count of the edges in the plane, which it writes to `rim` as the cap runs them. */
static size_t keep_triangles(const cutting *cut, vx_mesh *part, uint32_t (*rim)[2]) {
    size_t rim_count = 0;
    for (size_t t = 0; t < cut->whole->triangle_count; t++) {
        uint32_t polygon[4] = {0}, ends[2] = {0};
        int corners = 0;
        for (int c = 0; c < 3; c++) {
            const uint32_t from = cut->whole->triangles[t][c];
            const uint32_t to = cut->whole->triangles[t][(c + 1) % 3];
            const bool kept = cut->heights[from] < 0;
            if (kept)
                polygon[corners++] = from;
            if (kept != (cut->heights[to] < 0))
                polygon[corners++] = ends[kept] =
                    kept ? meeting(cut, part, from, to) : meeting(cut, part, to, from);
        }
        for (int c = 2; c < corners; c++)
            vx_mesh_add(part, polygon[0], polygon[c - 1], polygon[c]);
        if (ends[0] != ends[1])
            memcpy(rim[rim_count++], ends, sizeof ends);
    }
    return rim_count;
}

static bool cut_and_cap(cutting *cut, vx_mesh *part, const double plane[4], voxcl_error *err) {
    const vx_mesh *whole = cut->whole;
    const size_t count = cut->crossed_count = find_crossed(cut);
    part->vertex_count = whole->vertex_count + count;
    uint32_t(*rim)[2] = vx_allocate(count * sizeof *rim, err);
    cut->crossed = vx_allocate(count * sizeof *cut->crossed, err);
    part->vertices = vx_allocate(part->vertex_count * sizeof *part->vertices, err);
    part->triangles =
        vx_allocate((whole->triangle_count + 2 * count) * sizeof *part->triangles, err);
    bool done = rim && cut->crossed && part->vertices && part->triangles;
    if (done) {
        find_crossed(cut);
        qsort(cut->crossed, count, sizeof *cut->crossed, vx_compare_pairs);
        memcpy(part->vertices, whole->vertices, whole->vertex_count * sizeof *part->vertices);
        done = vx_mesh_cap(part, rim, keep_triangles(cut, part, rim), plane, err);
    }
    free(rim);
    free(cut->crossed);
    return done;
}

bool vx_mesh_clip(vx_mesh *mesh, const double plane[4], voxcl_error *err) {
    cutting cut = {.whole = mesh, .heights = vx_allocate(mesh->vertex_count * sizeof(double), err)};
    if (cut.heights && measure_heights(&cut, plane)) {
        vx_mesh part = {0};
        cut_and_cap(&cut, &part, plane, err);
        vx_mesh_clear(mesh);
        *mesh = part;
    }
    free(cut.heights);
    return err->code == VOXCL_OK;
}
