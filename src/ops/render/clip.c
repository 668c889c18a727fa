#include "ops/render/clip.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vector.h"

typedef struct clipping {
    const vx_mesh *whole;
    double *heights;        /* of each vertex above the plane; those below it are kept */
    uint32_t (*crossed)[2]; /* edges from a kept vertex to one above, sorted; some twice */
    size_t crossed_count;
} clipping;

/* A vertex within float32's rounding of the plane is in it, which saves slivers that a file could
 * not tell apart. Returns whether any vertex is above. */
static bool measure_heights(clipping *clip, const double plane[4]) {
    const vx_mesh *mesh = clip->whole;
    double farthest = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        for (int a = 0; a < 3; a++)
            farthest = fmax(farthest, fabs(mesh->vertices[v][a]));
    bool any_above = false;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const double *p = mesh->vertices[v];
        const double height = vx_dot(plane, p) - plane[3];
        clip->heights[v] = fabs(height) > 1e-6 * farthest ? height : 0;
    }
    for (size_t n = 0; n < 3 * mesh->triangle_count; n++)
        any_above |= clip->heights[mesh->triangles[n / 3][n % 3]] > 0;
    return any_above;
}

/* Counts the edges that the plane crosses, and lists them if there is room. */
static size_t find_crossed(const clipping *clip) {
    size_t count = 0;
    for (size_t n = 0; n < 3 * clip->whole->triangle_count; n++) {
        const uint32_t *corners = clip->whole->triangles[n / 3];
        const uint32_t ends[2] = {corners[n % 3], corners[(n + 1) % 3]};
        const bool first_kept = clip->heights[ends[0]] < 0;
        if (first_kept == (clip->heights[ends[1]] < 0))
            continue;
        if (clip->crossed) {
            clip->crossed[count][0] = ends[!first_kept];
            clip->crossed[count][1] = ends[first_kept];
        }
        count++;
    }
    return count;
}

/* The vertex where the plane meets an edge; the same one for both of its triangles. */
static uint32_t meeting(const clipping *clip, vx_mesh *clipped, uint32_t kept, uint32_t lost) {
    if (clip->heights[lost] == 0)
        return lost;
    const uint32_t edge[2] = {kept, lost};
    uint32_t(*found)[2] =
        bsearch(edge, clip->crossed, clip->crossed_count, sizeof edge, vx_compare_pairs);
    const size_t index = clip->whole->vertex_count + (size_t)(found - clip->crossed);
    const double share = clip->heights[kept] / (clip->heights[kept] - clip->heights[lost]);
    for (int a = 0; a < 3; a++)
        clipped->vertices[index][a] =
            clipped->vertices[kept][a] +
            share * (clipped->vertices[lost][a] - clipped->vertices[kept][a]);
    return (uint32_t)index;
}

/* Returns the count of the edges in the plane, which it writes to `rim` as the cap runs them. */
static size_t keep_triangles(const clipping *clip, vx_mesh *clipped, uint32_t (*rim)[2]) {
    size_t rim_count = 0;
    for (size_t t = 0; t < clip->whole->triangle_count; t++) {
        uint32_t polygon[4] = {0}, ends[2] = {0};
        int corners = 0;
        for (int c = 0; c < 3; c++) {
            const uint32_t from = clip->whole->triangles[t][c];
            const uint32_t to = clip->whole->triangles[t][(c + 1) % 3];
            const bool kept = clip->heights[from] < 0;
            if (kept)
                polygon[corners++] = from;
            if (kept != (clip->heights[to] < 0))
                polygon[corners++] = ends[kept] =
                    kept ? meeting(clip, clipped, from, to) : meeting(clip, clipped, to, from);
        }
        for (int c = 2; c < corners; c++)
            vx_mesh_add(clipped, polygon[0], polygon[c - 1], polygon[c]);
        if (ends[0] != ends[1])
            memcpy(rim[rim_count++], ends, sizeof ends);
    }
    return rim_count;
}

static bool clip_and_cap(clipping *clip, vx_mesh *clipped, const double plane[4],
                         voxcl_error *err) {
    const vx_mesh *whole = clip->whole;
    const size_t count = clip->crossed_count = find_crossed(clip);
    clipped->vertex_count = whole->vertex_count + count;
    uint32_t(*rim)[2] = vx_allocate(count * sizeof *rim, err);
    clip->crossed = vx_allocate(count * sizeof *clip->crossed, err);
    clipped->vertices = vx_allocate(clipped->vertex_count * sizeof *clipped->vertices, err);
    clipped->triangles =
        vx_allocate((whole->triangle_count + 2 * count) * sizeof *clipped->triangles, err);
    bool done = rim && clip->crossed && clipped->vertices && clipped->triangles;
    if (done) {
        find_crossed(clip);
        qsort(clip->crossed, count, sizeof *clip->crossed, vx_compare_pairs);
        memcpy(clipped->vertices, whole->vertices, whole->vertex_count * sizeof *clipped->vertices);
        done = vx_mesh_cap(clipped, rim, keep_triangles(clip, clipped, rim), plane, err);
    }
    free(rim);
    free(clip->crossed);
    return done;
}

bool vx_mesh_clip(vx_mesh *mesh, const double plane[4], voxcl_error *err) {
    clipping clip = {.whole = mesh,
                     .heights = vx_allocate(mesh->vertex_count * sizeof(double), err)};
    if (clip.heights && measure_heights(&clip, plane)) {
        vx_mesh clipped = {0};
        clip_and_cap(&clip, &clipped, plane, err);
        vx_mesh_clear(mesh);
        *mesh = clipped;
    }
    free(clip.heights);
    return err->code == VOXCL_OK;
}
