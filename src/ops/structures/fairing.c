/* Smooths a surface without shrinking it, by surface diffusion.
 *
 * Each round pulls a vertex towards the mean of its neighbours. The volume that this sweeps is its
 * debt, which it shares with them and repays along its normal. So volume moves only between
 * neighbours, and a thin vessel or a lone voxel keeps its own. */
#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "ops/structures/surface.h"

#define PULL 0.5
#define REACH 0.48 /* in voxels, along each axis: a vertex stays between the voxels' centres */
#define LEAST_AREA 0.1
#define SHARE 0.125 /* of a difference in depth; a vertex has at most 7 neighbours */

enum {
    PULLING_ROUNDS = 16,
    ROUNDS = 20, /* the others only repay */
    SHARINGS = 8
};

/* The other corners of a face, anticlockwise from a vertex. Where the face's diagonal misses that
 * vertex, `across` is `next`. */
typedef struct wedge {
    uint32_t next, across, last;
} wedge;

typedef struct motion {
    float shift[3], step[3]; /* from its traced place; and of this round */
    float slope[3];          /* of the volume, by its position */
    float debt;              /* that the last round could not repay */
} motion;

typedef struct fairing {
    vx_mesh *mesh;
    bool is_free[3];  /* an image that is one voxel thick keeps its flat sides */
    uint32_t *starts; /* of each vertex's wedges */
    wedge *wedges;
    motion *motions;
    float *areas;     /* with which each vertex can repay; 0 where it cannot */
    float *depths[2]; /* its debt over that area; a double buffer */
} fairing;

static void list_wedges(const fairing *f) {
    static const size_t slots[4] = {0, 1, 2, 5};
    const uint32_t *pairs = (const uint32_t *)f->mesh->triangles;
    const size_t corners = 2 * f->mesh->triangle_count;
    for (size_t n = 0; n < corners; n++)
        f->starts[pairs[n / 4 * 6 + slots[n % 4]]]++;
    for (size_t v = 0; v < f->mesh->vertex_count; v++)
        f->starts[v + 1] += f->starts[v];
    for (size_t n = 0; n < corners; n++) {
        const uint32_t *pair = pairs + n / 4 * 6;
        f->wedges[--f->starts[pair[slots[n % 4]]]] = (wedge){
            pair[slots[(n + 1) % 4]], pair[slots[(n + 2 - n % 2) % 4]], pair[slots[(n + 3) % 4]]};
    }
}

static void pull(const fairing *f, size_t v, double strength) {
    double(*at)[3] = f->mesh->vertices, sum[3] = {0}, slope[3] = {0};
    int neighbours = 0;
    for (const wedge *w = f->wedges + f->starts[v]; w < f->wedges + f->starts[v + 1]; w++) {
        double across[3], chord[3], area[3];
        bool is_flat_side = false;
        for (int a = 0; a < 3; a++) {
            across[a] = at[w->across][a] - at[v][a];
            chord[a] = at[w->last][a] - at[w->next][a];
            is_flat_side |= !f->is_free[a] && fabs(chord[a]) < 0.5;
        }
        if (is_flat_side)
            continue;
        vx_cross(across, chord, area);
        neighbours += 2;
        for (int a = 0; a < 3; a++) {
            sum[a] += at[w->next][a] + at[w->last][a] - 2 * at[v][a];
            slope[a] += area[a];
        }
    }
    motion *m = &f->motions[v];
    const double weight = strength / VX_MAX(neighbours, 1);
    double debt = m->debt;
    for (int a = 0; a < 3; a++) {
        slope[a] *= f->is_free[a] / 6.0;
        /* The trapezoidal rule corrects what the last step was taken to sweep. */
        debt += (slope[a] - m->slope[a]) * m->step[a] / 2;
        m->slope[a] = (float)slope[a];
        m->step[a] = (float)(f->is_free[a] * weight * sum[a]);
        debt += slope[a] * m->step[a];
    }
    const double area = vx_length(slope);
    f->areas[v] = area < 1e-4 ? 0 : (float)VX_MAX(area, LEAST_AREA);
    f->depths[0][v] = f->areas[v] > 0 ? (float)debt / f->areas[v] : 0;
    m->debt = f->areas[v] > 0 ? 0 : (float)debt;
}

static void share(const fairing *f, size_t v, const float *from, float *to) {
    const float area = f->areas[v];
    float gain = 0;
    for (const wedge *w = f->wedges + f->starts[v]; w < f->wedges + f->starts[v + 1]; w++)
        gain += VX_MIN(area, f->areas[w->next]) * (from[w->next] - from[v]);
    to[v] = area > 0 ? from[v] + (float)SHARE * gain / area : 0;
}

static void move(const fairing *f, size_t v) {
    motion *m = &f->motions[v];
    const float area = f->areas[v], depth = f->depths[0][v], repaid = area > 0 ? depth / area : 0;
    m->debt += depth * area;
    for (int a = 0; a < 3; a++) {
        const double wanted = m->shift[a] + m->step[a] - repaid * m->slope[a];
        const float step = (float)VX_MIN(VX_MAX(wanted, -REACH), REACH) - m->shift[a];
        m->debt += m->slope[a] * (step - m->step[a]);
        f->mesh->vertices[v][a] += m->step[a] = step;
        m->shift[a] += step;
    }
}

static void run_round(const fairing *f, double strength) {
    const size_t count = f->mesh->vertex_count;
#pragma omp parallel num_threads(vx_threads((int64_t)count >> 15))
    {
#pragma omp for
        for (size_t v = 0; v < count; v++)
            pull(f, v, strength);
        for (int n = 0; n < SHARINGS; n++) {
#pragma omp for
            for (size_t v = 0; v < count; v++)
                share(f, v, f->depths[n % 2], f->depths[!(n % 2)]);
        }
#pragma omp for
        for (size_t v = 0; v < count; v++)
            move(f, v);
    }
}

/* A corner's sheets began under `period` apart, so shifts by its multiples cannot unite them. */
static void keep_apart(const fairing *f, double period) {
    for (size_t n = 0; n < 3 * f->mesh->vertex_count; n++) {
        const double shift = f->motions[n / 3].shift[n % 3];
        f->mesh->vertices[n / 3][n % 3] += rint(shift / period) * period - shift;
    }
}

bool vx_fair(const vx_tracing *how, vx_mesh *mesh, const voxcl_listener *listener,
             const double progress[2], voxcl_error *err) {
    const int64_t *size = how->map->desc->grid.size;
    const size_t count = mesh->vertex_count;
    float *floats = vx_allocate(3 * count * sizeof *floats, err);
    if (!floats)
        return false;
    const fairing f = {mesh,
                       {size[0] > 1, size[1] > 1, size[2] > 1},
                       vx_allocate((count + 1) * sizeof *f.starts, err),
                       vx_allocate(2 * mesh->triangle_count * sizeof *f.wedges, err),
                       vx_allocate(count * sizeof *f.motions, err),
                       floats,
                       {floats + count, floats + 2 * count}};
    if (err->code == VOXCL_OK)
        list_wedges(&f);
    for (int round = 0; round < ROUNDS && err->code == VOXCL_OK; round++) {
        run_round(&f, round < PULLING_ROUNDS ? PULL : 0);
        vx_progress(listener, "surface",
                    progress[0] + (progress[1] - progress[0]) * (round + 1) / ROUNDS, err);
    }
    if (err->code == VOXCL_OK)
        keep_apart(&f, 3 * how->inset);
    free(f.starts);
    free(f.wedges);
    free(f.motions);
    free(floats);
    return err->code == VOXCL_OK;
}
