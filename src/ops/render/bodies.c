#include "ops/render/bodies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"

/* Kernels index each table with 32 bits. */
#define MOST_ENTRIES (INT64_C(1) << 29)

typedef struct solid_planes {
    int count;
    double planes[6][4];
} solid_planes;

static const solid_planes planes_of[VX_SHAPE_MESH + 1] = {
    [VX_SHAPE_BOX] =
        {6,
         {{1, 0, 0, 1}, {-1, 0, 0, 1}, {0, 1, 0, 1}, {0, -1, 0, 1}, {0, 0, 1, 1}, {0, 0, -1, 1}}},
    [VX_SHAPE_FRUSTUM] = {2, {{0, 0, 1, 1}, {0, 0, -1, 1}}},
    [VX_SHAPE_PYRAMID] =
        {5, {{2, 0, 1, 1}, {-2, 0, 1, 1}, {0, 2, 1, 1}, {0, -2, 1, 1}, {0, 0, -1, 1}}},
    [VX_SHAPE_TETRAHEDRON] = {4, {{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}, {1, 1, 1, 1}}},
};

static const int32_t form_of[] = {
    [VX_SHAPE_BALL] = VX_FORM_BALL,
    [VX_SHAPE_BOX] = VX_FORM_BOX,
    [VX_SHAPE_FRUSTUM] = VX_FORM_FRUSTUM,
    [VX_SHAPE_PYRAMID] = VX_FORM_PYRAMID,
    [VX_SHAPE_TETRAHEDRON] = VX_FORM_TETRAHEDRON,
    [VX_SHAPE_CURVE] = VX_FORM_CURVE,
    [VX_SHAPE_SURFACE] = VX_FORM_SURFACE,
    [VX_SHAPE_MESH] = VX_FORM_MESH,
};

typedef struct totals {
    int64_t planes, points, faces, vertices, triangles;
} totals;

static bool is_spline(const vx_shape *shape) {
    return shape->kind == VX_SHAPE_CURVE || shape->kind == VX_SHAPE_SURFACE;
}

static int64_t point_count(const vx_shape *shape) {
    return (int64_t)(is_spline(shape) ? vx_spline_point_count(&shape->spline)
                                      : shape->mesh.vertex_count);
}

bool vx_spline_net(const vx_shape *shape, vx_net *net, voxcl_error *err) {
    const vx_spline *spline = &shape->spline;
    const bool tube = shape->kind == VX_SHAPE_CURVE;
    *net = (vx_net){{spline->samples[tube], spline->samples[!tube]},
                    !(tube ? spline->u : spline->v).periodic};
    if (tube && shape->radii[0] == 0)
        *net = (vx_net){0};
    return tube || spline->u.periodic ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "the surface %s encloses no volume: make it periodic in u", shape->name);
}

static bool describe_spline(const vx_shape *shape, bool closed, vx_body *body, totals *sum,
                            voxcl_error *err) {
    const vx_spline *spline = &shape->spline;
    const vx_spline_axis axes[] = {spline->u, spline->v, spline->time};
    for (int a = 0; a < 3; a++) {
        body->count[a] = axes[a].count;
        body->periodic[a] = axes[a].periodic;
    }
    if (closed && !vx_spline_net(shape, &body->net, err))
        return false;
    const int64_t samples = (int64_t)body->net.samples[0] * body->net.samples[1];
    sum->vertices += samples + 2 * body->net.capped;
    sum->triangles += 2 * samples;
    return true;
}

static bool describe(const vx_shape *shape, bool closed, vx_body *body, totals *sum,
                     voxcl_error *err) {
    *body = (vx_body){.form = form_of[shape->kind],
                      .first_plane = (int32_t)sum->planes,
                      .plane_count = planes_of[shape->kind].count + (int32_t)shape->clip_count,
                      .first_point = (int32_t)sum->points,
                      .first_face = (int32_t)sum->faces,
                      .first_vertex = (int32_t)sum->vertices,
                      .first_triangle = (int32_t)sum->triangles,
                      .density = (float)shape->density,
                      .material = shape->material,
                      .label = shape->label};
    sum->planes += body->plane_count;
    sum->points += point_count(shape);
    if (is_spline(shape) && !describe_spline(shape, closed, body, sum, err))
        return false;
    if (shape->kind == VX_SHAPE_MESH) {
        body->face_count = (int32_t)shape->mesh.triangle_count;
        sum->faces += (int64_t)shape->mesh.triangle_count;
        sum->triangles += (int64_t)shape->mesh.triangle_count;
        sum->vertices += (int64_t)shape->mesh.vertex_count;
    }
    return VX_MAX(VX_MAX(sum->planes, sum->points), VX_MAX(sum->vertices, sum->triangles)) <=
               MOST_ENTRIES ||
           vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                   "with %s, the phantom has more than 2^29 triangles or points: use fewer samples",
                   shape->name);
}

/* A tube's rings are oriented by a fixed direction, which must stay clear of the curve's own. That
 * lies between those of the control polygon's neighbouring legs. */
static void choose_aside(const vx_spline *curve, float aside[3]) {
    enum {
        CANDIDATES = 48,
        BLENDS = 4
    };
    const int count = curve->u.count;
    double best = INFINITY;
    for (int c = 0; c < CANDIDATES; c++) {
        const double z = 1 - (double)c / CANDIDATES, angle = 2.399963 * c, ring = sqrt(1 - z * z);
        const double candidate[3] = {ring * cos(angle), ring * sin(angle), z};
        double worst = 0;
        for (int64_t n = 0; n < (int64_t)count * curve->time.count * BLENDS && worst < best; n++) {
            const int64_t point = n / BLENDS, k = point % count;
            double(*row)[3] = curve->points + (point - k);
            const int64_t next = curve->u.periodic ? (k + 1) % count : VX_MIN(k + 1, count - 1);
            const int64_t last = curve->u.periodic ? (k + 2) % count : VX_MIN(k + 2, count - 1);
            const double blend = (double)(n % BLENDS) / BLENDS;
            double along = 0, square = 0;
            for (int a = 0; a < 3; a++) {
                const double leg = (1 - blend) * (row[next][a] - row[k][a]) +
                                   blend * (row[last][a] - row[next][a]);
                along += leg * candidate[a];
                square += leg * leg;
            }
            if (along * along > worst * square)
                worst = along * along / square;
        }
        for (int a = 0; a < 3 && worst < best; a++)
            aside[a] = (float)candidate[a];
        best = VX_MIN(best, worst);
    }
}

/* Writes the shape's points, moved and scaled to about the unit ball. Returns the way back. */
static vx_affine normalise(const vx_shape *shape, vx_body *body, float (*points)[4]) {
    vx_affine back = vx_affine_identity();
    if (shape->kind == VX_SHAPE_FRUSTUM) {
        const double widest = back.m[0][0] = back.m[1][1] = fmax(shape->radii[0], shape->radii[1]);
        body->radius = (float)((shape->radii[1] + shape->radii[0]) / (2 * widest));
        body->slope = (float)((shape->radii[1] - shape->radii[0]) / (2 * widest));
    }
    const int64_t count = point_count(shape);
    if (count == 0)
        return back;
    double(*given)[3] = is_spline(shape) ? shape->spline.points : shape->mesh.vertices;
    double reach = 0;
    for (int a = 0; a < 3; a++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t p = 0; p < count; p++) {
            low = VX_MIN(low, given[p][a]);
            high = VX_MAX(high, given[p][a]);
        }
        back.m[a][3] = (low + high) / 2;
        reach = fmax(reach, (high - low) / 2);
    }
    /* Scaling by a power of two is exact. */
    const double scale = reach > 0 ? exp2(ceil(log2(reach))) : 1;
    for (int a = 0; a < 3; a++) {
        back.m[a][a] = scale;
        for (int64_t p = 0; p < count; p++)
            points[p][a] = (float)((given[p][a] - back.m[a][3]) / scale);
    }
    if (shape->kind == VX_SHAPE_CURVE) {
        body->radius = (float)(shape->radii[0] / scale);
        choose_aside(&shape->spline, body->aside);
    }
    return back;
}

/* `to_space` leads from the body to where the plane is given. */
static void put_plane(const double plane[4], const vx_affine *to_space, float out[4]) {
    double own[4] = {0, 0, 0, plane[3]};
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 4; c++)
            own[c] += (c < 3 ? 1 : -1) * plane[r] * to_space->m[r][c];
    const double length = hypot(hypot(own[0], own[1]), own[2]);
    for (int c = 0; c < 4; c++)
        out[c] = (float)(own[c] / length);
}

static bool fill(const vx_shape *shape, vx_body *body, vx_pose *pose, float (*planes)[4],
                 float (*points)[4], uint32_t (*faces)[3], voxcl_error *err) {
    const vx_affine back = normalise(shape, body, points + body->first_point);
    const vx_affine identity = vx_affine_identity();
    pose->to_world = vx_affine_compose(&shape->placement, &back);
    if (!vx_affine_invert(&pose->to_world, &pose->from_world))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the shape %s is flat", shape->name);
    const solid_planes *own = &planes_of[shape->kind];
    for (int p = 0; p < body->plane_count; p++)
        put_plane(p < own->count ? own->planes[p] : shape->clips[p - own->count],
                  p < own->count ? &identity : &pose->to_world, planes[body->first_plane + p]);
    if (body->face_count > 0)
        memcpy(faces + body->first_face, shape->mesh.triangles,
               (size_t)body->face_count * sizeof *faces);
    return true;
}

static void find_centre(vx_bodies *scene) {
    double total = 0;
    for (int b = 0; b < scene->body_count; b++) {
        const vx_affine *pose = &scene->poses[b].to_world;
        const double weight =
            1 / (vx_affine_column_length(pose, 0) + vx_affine_column_length(pose, 1) +
                 vx_affine_column_length(pose, 2));
        total += weight;
        for (int a = 0; a < 3; a++)
            scene->centre[a] += (pose->m[a][3] - scene->centre[a]) * weight / total;
    }
}

bool vx_bodies_open(vx_bodies *scene, voxcl_context *ctx, const vx_shape *shapes, size_t count,
                    bool closed, voxcl_error *err) {
    /* Each table has a spare entry, since a buffer cannot be empty. */
    const size_t body_bytes = (count + 1) * sizeof(vx_body);
    if (!(scene->bodies = vx_allocate(body_bytes, err)) ||
        !(scene->poses = vx_allocate((count + 1) * sizeof(vx_pose), err)))
        return false;
    totals sum = {0};
    for (size_t s = 0; s < count; s++)
        if (!describe(&shapes[s], closed, &scene->bodies[s], &sum, err))
            return false;
    scene->body_count = (int32_t)count;
    scene->vertex_count = (int32_t)sum.vertices;
    scene->triangle_count = (int32_t)sum.triangles;
    const size_t plane_bytes = (size_t)(sum.planes + 1) * sizeof(float[4]);
    const size_t point_bytes = (size_t)(sum.points + 1) * sizeof(float[4]);
    const size_t face_bytes = (size_t)(sum.faces + 1) * sizeof(uint32_t[3]);
    void *planes = vx_allocate(plane_bytes, err);
    void *points = planes ? vx_allocate(point_bytes, err) : NULL;
    void *faces = points ? vx_allocate(face_bytes, err) : NULL;
    bool done = faces != NULL;
    for (size_t s = 0; done && s < count; s++)
        done = fill(&shapes[s], &scene->bodies[s], &scene->poses[s], planes, points, faces, err);
    done = done &&
           (scene->body_table = vx_buffer_from_table(ctx, scene->bodies, body_bytes, err)) &&
           (scene->planes = vx_buffer_from_table(ctx, planes, plane_bytes, err)) &&
           (scene->points = vx_buffer_from_table(ctx, points, point_bytes, err)) &&
           (scene->faces = vx_buffer_from_table(ctx, faces, face_bytes, err));
    if (done)
        find_centre(scene);
    free(planes);
    free(points);
    free(faces);
    return done;
}

void vx_bodies_close(vx_bodies *scene) {
    free(scene->bodies);
    free(scene->poses);
    vx_buffer_release(scene->body_table);
    vx_buffer_release(scene->planes);
    vx_buffer_release(scene->points);
    vx_buffer_release(scene->faces);
}

uint64_t vx_bodies_device_bytes(const vx_bodies *scene) {
    return scene->body_table->bytes + scene->planes->bytes + scene->points->bytes +
           scene->faces->bytes;
}
