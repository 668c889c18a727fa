/* Triangulates the loops that a plane cuts from a mesh: holes are joined to the loop around them,
 * and ears are clipped. Where loops cross, triangles overlap, but each edge still gets closed. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "ops/render/clip.h"

typedef struct corner {
    double x, y;
    uint32_t vertex;
    struct corner *before, *after;
} corner;

typedef struct loop {
    corner *rightmost;
    double area;    /* positive for an anticlockwise one */
    corner *around; /* for a hole, a corner of the loop that it lies in */
} loop;

typedef struct outline {
    corner *corners;
    loop *loops;
    size_t corner_count, loop_count;
} outline;

static double turn(const corner *a, const corner *b, const corner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static void chain(corner *first, corner *second) {
    first->after = second;
    second->before = first;
}

/* `following` leads from each edge to one that starts where it ends. */
static void trace_loops(outline *shape, const vx_mesh *mesh, uint32_t (*edges)[2], size_t count,
                        uint32_t *following, const double normal[3]) {
    int most = 0;
    for (int a = 1; a < 3; a++)
        most = fabs(normal[a]) > fabs(normal[most]) ? a : most;
    const int x = (most + (normal[most] > 0 ? 1 : 2)) % 3, y = 3 - most - x;
    for (uint32_t first = 0; first < count; first++) {
        if (following[first] == UINT32_MAX)
            continue;
        corner *const start = &shape->corners[shape->corner_count];
        size_t length = 0;
        for (uint32_t edge = first, next; following[edge] != UINT32_MAX; edge = next) {
            const double *point = mesh->vertices[edges[edge][0]];
            start[length++] = (corner){point[x], point[y], edges[edge][0], NULL, NULL};
            next = following[edge];
            following[edge] = UINT32_MAX;
        }
        loop found = {start, 0, NULL};
        for (size_t n = 0; n < length; n++) {
            chain(&start[n], &start[(n + 1) % length]);
            found.area += turn(start, &start[n], start[n].after);
            found.rightmost = start[n].x > found.rightmost->x ? &start[n] : found.rightmost;
        }
        shape->corner_count += length;
        shape->loops[shape->loop_count++] = found;
    }
}

static bool encloses(const corner *ring, const corner *point) {
    bool inside = false;
    const corner *c = ring;
    do {
        const bool rises = c->after->y > point->y;
        inside ^= (c->y > point->y) != rises && (turn(c, c->after, point) > 0) == rises;
    } while ((c = c->after) != ring);
    return inside;
}

/* A clockwise loop is a hole in the anticlockwise one around it. */
static void find_holes(outline *shape) {
    for (loop *own = shape->loops; own < shape->loops + shape->loop_count; own++) {
        const loop *tightest = NULL;
        for (size_t n = 0; own->area < 0 && n < shape->loop_count; n++) {
            const loop *other = &shape->loops[n];
            if (other->area > -own->area && (!tightest || other->area < tightest->area) &&
                encloses(other->rightmost, own->rightmost))
                tightest = other;
        }
        own->around = tightest ? tightest->rightmost : NULL;
    }
}

/* Whether the way from a corner of a ring to `point` stays within the ring. */
static bool sees(const corner *from, const corner *point) {
    const bool past_last = turn(from->before, from, point) > 0;
    const bool past_next = turn(from, from->after, point) > 0;
    if (turn(from->before, from, from->after) > 0 ? !(past_last && past_next)
                                                  : !(past_last || past_next))
        return false;
    for (const corner *c = from->after; c->after != from; c = c->after)
        if (c->vertex != from->vertex && c->after->vertex != from->vertex &&
            turn(from, point, c) * turn(from, point, c->after) <= 0 &&
            turn(c, c->after, from) * turn(c, c->after, point) < 0)
            return false;
    return true;
}

/* Holes further right have been joined before, so none lies between this one and its ring. */
static void join_hole(outline *shape, corner *ring, corner *hole) {
    corner *best = ring, *c = ring;
    double nearest = INFINITY;
    do {
        const double distance = hypot(c->x - hole->x, c->y - hole->y);
        if (c->x > hole->x && distance < nearest && sees(c, hole)) {
            nearest = distance;
            best = c;
        }
    } while ((c = c->after) != ring);
    corner *const back = &shape->corners[shape->corner_count];
    shape->corner_count += 2;
    back[0] = *hole;
    back[1] = *best;
    chain(hole->before, &back[0]);
    chain(&back[0], &back[1]);
    chain(&back[1], best->after);
    chain(best, hole);
}

static bool is_ear(const corner *tip) {
    const corner *a = tip->before, *b = tip->after;
    /* Collinear corners must not make degenerate triangles. */
    const double slack = 1e-6 * ((b->x - a->x) * (b->x - a->x) + (b->y - a->y) * (b->y - a->y));
    if (turn(a, tip, b) <= slack)
        return false;
    for (const corner *c = b->after; c != a; c = c->after)
        if (turn(b, a, c) >= -slack && turn(a, tip, c) >= 0 && turn(tip, b, c) >= 0 &&
            c->vertex != a->vertex && c->vertex != b->vertex && c->vertex != tip->vertex)
            return false;
    return true;
}

static void clip_ears(vx_mesh *mesh, const loop *ring) {
    corner *tip = ring->rightmost;
    /* An inside-out shell's loop has the opposite winding, so it is mirrored. */
    if (ring->area < 0)
        do
            tip->y = -tip->y;
        while ((tip = tip->after) != ring->rightmost);
    while (tip->after != tip->before) {
        corner *flattest = tip;
        for (const corner *const start = tip; !is_ear(tip);) {
            if (fabs(turn(tip->before, tip, tip->after)) <
                fabs(turn(flattest->before, flattest, flattest->after)))
                flattest = tip;
            if ((tip = tip->after) == start) {
                tip = flattest;
                break;
            }
        }
        vx_mesh_add(mesh, tip->before->vertex, tip->vertex, tip->after->vertex);
        chain(tip->before, tip->after);
        tip = tip->after->after;
    }
}

static int from_the_right(const void *first, const void *second) {
    const double a = ((const loop *)first)->rightmost->x, b = ((const loop *)second)->rightmost->x;
    return (a < b) - (a > b);
}

bool vx_mesh_cap(vx_mesh *mesh, uint32_t (*edges)[2], size_t count, const double normal[3],
                 voxcl_error *err) {
    uint32_t(*ends)[2] = vx_allocate(2 * count * sizeof *ends, err);
    uint32_t *following = vx_allocate(count * sizeof *following, err);
    outline shape = {.corners = vx_allocate(2 * count * sizeof(corner), err),
                     .loops = vx_allocate(count * sizeof(loop), err)};
    if (ends && following && shape.corners && shape.loops) {
        for (size_t n = 0; n < 2 * count; n++) {
            ends[n][0] = edges[n % count][n / count];
            ends[n][1] = (uint32_t)(n % count);
        }
        /* As many edges start at a vertex as end there, so the two sorted lists pair up. */
        qsort(ends, count, sizeof *ends, vx_compare_pairs);
        qsort(ends + count, count, sizeof *ends, vx_compare_pairs);
        for (size_t n = 0; n < count; n++)
            following[ends[count + n][1]] = ends[n][1];
        trace_loops(&shape, mesh, edges, count, following, normal);
        find_holes(&shape);
        qsort(shape.loops, shape.loop_count, sizeof(loop), from_the_right);
        for (const loop *own = shape.loops; own < shape.loops + shape.loop_count; own++)
            if (own->around)
                join_hole(&shape, own->around, own->rightmost);
        for (const loop *own = shape.loops; own < shape.loops + shape.loop_count; own++)
            if (!own->around)
                clip_ears(mesh, own);
    }
    free(ends);
    free(following);
    free(shape.corners);
    free(shape.loops);
    return err->code == VOXCL_OK;
}
