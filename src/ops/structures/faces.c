/* Meshes structures from their runs, in time that grows with the surface alone.
 *
 * Corners are visited by rising place, so faces of one direction are met in the same order at each
 * of their four corners. Counting them therefore tells which face is met, and no vertex is ever
 * looked up. One pass counts for each stretch of places, and a second fills the meshes. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "model/phantom/builder.h"
#include "ops/structures/surface.h"

enum {
    STRETCH_BOUNDS = 4096
};

typedef struct tally {
    size_t vertices, faces[12];
} tally;

typedef struct stretch {
    const vx_structure *structure;
    vx_mesh *mesh;
    int64_t from, to; /* places */
    tally next;       /* its own counts, and then where it goes on in the mesh */
} stretch;

/* Whether the corner beyond a pinch has the same pinch. An edge would then have four faces. */
static bool pinches_back(const vx_tracing *how, const stretch *part, const vx_corner *corners,
                         int pattern, const int64_t corner[3]) {
    const int way = corners[pattern].pinch - 1, axis = way / 2, is_up = way % 2;
    int beyond = 0;
    for (int n = 0; n < 8; n++) {
        if ((n >> axis & 1) != is_up)
            continue;
        int64_t voxel[3] = {corner[0] - !(n & 1), corner[1] - !(n & 2), corner[2] - !(n & 4)};
        voxel[axis] += is_up ? 1 : -1;
        beyond |= vx_structure_holds(how->map, part->structure, voxel) << n;
        beyond |= (pattern >> n & 1) << (n ^ 1 << axis);
    }
    return corners[beyond].pinch - 1 == (way ^ 1);
}

/* Adds `count` corners of one pattern, from `index` on along x. */
static inline void fill(const vx_tracing *how, stretch *part, const vx_corner *corner,
                        const int64_t index[3], size_t count) {
    static const uint8_t slots[4][2] = {{0, 3}, {1, 1}, {2, 4}, {5, 5}};
    const size_t first = part->next.vertices, sheets = corner->sheet_count;
    const double inset = sheets > 1 || how->map->count > 1 ? how->inset : 0;
    for (size_t s = 0; s < sheets; s++) {
        double at[3], start[3];
        for (int a = 0; a < 3; a++)
            at[a] = (double)index[a] - 0.5 + inset * corner->inward[s][a];
        const double(*m)[4] = how->placement.m;
        for (int a = 0; a < 3; a++)
            start[a] = m[a][0] * at[0] + m[a][1] * at[1] + m[a][2] * at[2] + m[a][3];
        for (size_t n = 0; n < count; n++)
            for (int a = 0; a < 3; a++)
                part->mesh->vertices[first + n * sheets + s][a] = start[a] + (double)n * m[a][0];
    }
    for (int f = 0; f < corner->face_count; f++) {
        const struct vx_corner_face face = corner->faces[f];
        const uint8_t *slot = slots[how->is_mirrored ? -face.turn & 3 : face.turn];
        uint32_t *pair = (uint32_t *)part->mesh->triangles + 6 * part->next.faces[face.number];
        for (size_t n = 0; n < count; n++, pair += 6)
            pair[slot[0]] = pair[slot[1]] = (uint32_t)(first + n * sheets + face.sheet);
    }
}

static inline void add(const vx_tracing *how, stretch *part, const vx_corner *corner,
                       const int64_t index[3], size_t count) {
    if (part->mesh->vertices)
        fill(how, part, corner, index, count);
    part->next.vertices += count * corner->sheet_count;
    for (int f = 0; f < corner->face_count; f++)
        part->next.faces[corner->faces[f].number] += count;
}

static size_t bounds_below(const vx_structure *structure, int64_t place) {
    size_t low = 0;
    for (size_t high = structure->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (structure->bounds[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Merges the bounds of the four rows of voxels around each row of corners. */
static void walk(const vx_tracing *how, stretch *shared) {
    stretch part = *shared;
    const vx_corner *corners = vx_corners();
    const int64_t *stride = how->map->stride, *bounds = part.structure->bounds;
    const int64_t shifts[4] = {stride[1] + stride[2], stride[2], stride[1], 0};
    size_t passed[4];
    int64_t place = VX_NO_PLACE, row = -stride[1], index[3] = {0};
    int behind = 0;
    for (int r = 0; r < 4; r++) {
        passed[r] = bounds_below(part.structure, part.from - shifts[r]);
        behind |= (int)(passed[r] % 2) << 2 * r;
        place = VX_MIN(place, bounds[passed[r]] + shifts[r]);
    }
    while (place < part.to) {
        int ahead = 0;
        int64_t next = VX_NO_PLACE;
        for (int r = 0; r < 4; r++) {
            passed[r] += bounds[passed[r]] + shifts[r] == place;
            ahead |= (int)(passed[r] % 2) << 2 * r;
            next = VX_MIN(next, bounds[passed[r]] + shifts[r]);
        }
        if (place - row >= stride[1]) {
            vx_place_to_index(how->map, place, index);
            row = place - index[0];
        }
        index[0] = place - row;
        int pattern = behind | ahead << 1;
        if (corners[pattern].pinch && pinches_back(how, &part, corners, pattern, index))
            pattern += VX_JOINED;
        add(how, &part, &corners[pattern], index, 1);
        index[0]++;
        if (next > place + 1 && corners[3 * ahead].face_count)
            add(how, &part, &corners[3 * ahead], index, (size_t)(next - place - 1));
        behind = ahead;
        place = next;
    }
    *shared = part;
}

static void walk_all(const vx_tracing *how, stretch *parts, size_t count) {
#pragma omp parallel for schedule(dynamic) num_threads(vx_threads((int64_t)count / 4))
    for (size_t p = 0; p < count; p++)
        walk(how, &parts[p]);
}

/* Turns the counts of one mesh's stretches into their starts. Its faces go by direction. */
static void lay_out(stretch *parts, size_t count) {
    vx_mesh *mesh = parts->mesh;
    for (int axis = 0; axis < 3; axis++) {
        size_t next = 0;
        for (int f = 4 * axis; f < 4 * axis + 4; f++) {
            next = mesh->triangle_count / 2;
            for (size_t p = 0; p < count; p++) {
                next += parts[p].next.faces[f];
                parts[p].next.faces[f] = next - parts[p].next.faces[f];
            }
        }
        mesh->triangle_count = 2 * next;
    }
    for (size_t p = 0; p < count; p++) {
        mesh->vertex_count += parts[p].next.vertices;
        parts[p].next.vertices = mesh->vertex_count - parts[p].next.vertices;
    }
}

static size_t stretches_of(const vx_structure *structure) {
    return (structure->count + STRETCH_BOUNDS - 1) / STRETCH_BOUNDS;
}

static bool make_room(const vx_structures *map, stretch *parts, vx_mesh *meshes, voxcl_error *err) {
    size_t triangles = 0;
    for (size_t s = 0; s < map->count; parts += stretches_of(&map->all[s++])) {
        if (map->all[s].count)
            lay_out(parts, stretches_of(&map->all[s]));
        triangles += meshes[s].triangle_count;
    }
    if (triangles > VX_MOST_TRIANGLES)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "the surfaces have %zu triangles, and the limit is %d: choose one `label`, "
                       "or resample to a larger spacing",
                       triangles, VX_MOST_TRIANGLES);
    for (vx_mesh *mesh = meshes; mesh < meshes + map->count; mesh++)
        if (mesh->vertex_count) {
            mesh->vertices = vx_allocate_pixels(mesh->vertex_count * sizeof *mesh->vertices, err);
            mesh->triangles =
                vx_allocate_pixels(mesh->triangle_count * sizeof *mesh->triangles, err);
        }
    return err->code == VOXCL_OK;
}

bool vx_trace_faces(const vx_tracing *how, vx_mesh *meshes, voxcl_error *err) {
    const vx_structures *map = how->map;
    size_t count = 0;
    for (size_t s = 0; s < map->count; s++)
        count += stretches_of(&map->all[s]);
    stretch *parts = vx_allocate(count * sizeof *parts, err), *next = parts;
    if (!parts)
        return false;
    for (size_t s = 0; s < map->count; s++) {
        const vx_structure *each = &map->all[s];
        for (size_t b = 0; b < each->count; b += STRETCH_BOUNDS)
            *next++ = (stretch){each, &meshes[s], each->bounds[b],
                                .to = each->bounds[VX_MIN(b + STRETCH_BOUNDS, each->count)]};
    }
    walk_all(how, parts, count);
    if (make_room(map, parts, meshes, err))
        walk_all(how, parts, count);
    free(parts);
    return err->code == VOXCL_OK;
}
