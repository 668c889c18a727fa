/* Tessellates a phantom's shapes, clips them, and writes them as one STL file. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "image/image.h"
#include "io/phantom/stl.h"
#include "model/phantom/builder.h"
#include "ops/render/bodies.h"
#include "ops/render/clip.h"
#include "voxcl/render.h"

enum {
    MOST_SEGMENTS = 4096
};

static bool allocate_mesh(vx_mesh *mesh, size_t vertices, size_t triangles, voxcl_error *err) {
    mesh->vertex_count = vertices;
    mesh->vertices = vx_allocate(vertices * sizeof *mesh->vertices, err);
    mesh->triangles = vx_allocate(triangles * sizeof *mesh->triangles, err);
    return mesh->vertices && mesh->triangles;
}

static bool net_of(const vx_shape *shape, int segments, vx_net *net, voxcl_error *err) {
    if (shape->kind == VX_SHAPE_CURVE || shape->kind == VX_SHAPE_SURFACE)
        return vx_spline_net(shape, net, err);
    const int sides[] = {[VX_SHAPE_BALL] = segments,
                         [VX_SHAPE_FRUSTUM] = segments,
                         [VX_SHAPE_BOX] = 4,
                         [VX_SHAPE_PYRAMID] = 4,
                         [VX_SHAPE_TETRAHEDRON] = 3};
    *net = (vx_net){{sides[shape->kind], shape->kind == VX_SHAPE_BALL ? segments / 2 + 1 : 2}, 1};
    return true;
}

static voxcl_image *grid_of(const vx_shape *shape, vx_net net, voxcl_error *err) {
    const int64_t size[3] = {(int64_t)net.samples[0] * net.samples[1], 1, 1};
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make(size, NULL, NULL, NULL), .type = VOXCL_FLOAT32, .components = 2};
    float(*pairs)[2] = vx_allocate((size_t)size[0] * sizeof *pairs, err);
    /* These have edges a third and two thirds along v. A little to the caps' side, rounding cannot
     * open an apex into a ring. */
    const bool edged = shape->kind != VX_SHAPE_BALL && shape->kind < VX_SHAPE_CURVE;
    const float edges[2] = {0.3333333f, 0.6666667f};
    const bool tube = shape->kind == VX_SHAPE_CURVE;
    for (int n = 0; pairs && n < size[0]; n++) {
        const int ring = n / net.samples[0];
        pairs[n][tube] = (float)(n % net.samples[0]) / (float)net.samples[0];
        pairs[n][!tube] = edged ? edges[ring] : (float)ring / (float)(net.samples[1] - net.capped);
    }
    voxcl_image *grid = voxcl_image_from_pixels(&desc, &(voxcl_pixels){.data = pairs}, err);
    free(pairs);
    return grid;
}

static void fill_net(vx_mesh *mesh, vx_net net, const float *points) {
    const size_t around = (size_t)net.samples[0], count = around * (size_t)net.samples[1];
    for (size_t n = 0; n < 3 * count; n++)
        mesh->vertices[n / 3][n % 3] = points[n];
    for (size_t end = 0; net.capped && end < 2; end++)
        for (size_t n = 0; n < 3 * around; n++)
            mesh->vertices[count + end][n % 3] +=
                points[3 * end * (count - around) + n] / (double)around;
    for (int32_t t = 0; t < vx_net_triangles(net); t++) {
        int32_t corners[3];
        vx_net_corners(net, t, corners);
        vx_mesh_add(mesh, (uint32_t)corners[0], (uint32_t)corners[1], (uint32_t)corners[2]);
    }
}

static bool tessellate(voxcl_context *ctx, const voxcl_phantom *phantom, size_t index,
                       const voxcl_mesh_options *options, vx_mesh *mesh, voxcl_error *err) {
    const vx_shape *shape = &phantom->shapes[index];
    if (shape->kind == VX_SHAPE_MESH) {
        if (!allocate_mesh(mesh, shape->mesh.vertex_count, shape->mesh.triangle_count, err))
            return false;
        for (size_t v = 0; v < mesh->vertex_count; v++)
            vx_affine_apply(&shape->placement, shape->mesh.vertices[v], mesh->vertices[v]);
        mesh->triangle_count = shape->mesh.triangle_count;
        memcpy(mesh->triangles, shape->mesh.triangles,
               mesh->triangle_count * sizeof *mesh->triangles);
        return true;
    }
    vx_net net;
    if (!net_of(shape, options->segments, &net, err) || net.samples[0] == 0)
        return err->code == VOXCL_OK;
    voxcl_image *grid = grid_of(shape, net, err);
    voxcl_image *points = voxcl_shape_points(ctx, phantom, index, grid, options->time, err);
    const size_t triangles = (size_t)vx_net_triangles(net);
    voxcl_pixels pixels;
    if (points && vx_image_host(points, VOXCL_READ, &pixels, err) &&
        allocate_mesh(mesh, triangles / 2 + 2 * (size_t)net.capped, triangles, err))
        fill_net(mesh, net, pixels.data);
    voxcl_image_release(grid);
    voxcl_image_release(points);
    return err->code == VOXCL_OK;
}

static void face_outwards(vx_mesh *mesh) {
    double volume = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        volume += vx_mesh_cone(mesh, t);
    for (size_t t = 0; volume < 0 && t < mesh->triangle_count; t++)
        vx_mesh_turn(mesh, t);
}

/* Joins the vertices that will be equal in the file. */
static bool weld_as_written(vx_mesh *mesh, voxcl_error *err) {
    for (size_t n = 0; n < 3 * mesh->vertex_count; n++)
        mesh->vertices[n / 3][n % 3] = (float)mesh->vertices[n / 3][n % 3];
    return mesh->triangle_count == 0 || vx_mesh_weld(mesh, VX_FACING_ALIKE, err);
}

static bool make_shell(voxcl_context *ctx, const voxcl_phantom *phantom, size_t index,
                       const voxcl_mesh_options *options, vx_mesh *mesh, voxcl_error *err) {
    const vx_shape *shape = &phantom->shapes[index];
    if (!tessellate(ctx, phantom, index, options, mesh, err))
        return false;
    bool done = weld_as_written(mesh, err);
    face_outwards(mesh);
    for (size_t c = 0; done && c < shape->clip_count; c++)
        done = vx_mesh_clip(mesh, shape->clips[c], err);
    return (done && (shape->clip_count == 0 || weld_as_written(mesh, err))) ||
           vx_error_prefix(err, shape->name);
}

static bool write_shells(const vx_mesh *shells, size_t count, const char *path, voxcl_error *err) {
    for (size_t s = 0; s < count; s++)
        if (shells[s].triangle_count)
            return vx_stl_write(shells, count, path, err);
    return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "there is nothing to write: no shape has both a volume and the label");
}

static bool check_options(const voxcl_mesh_options *options, const char *path, voxcl_error *err) {
    if (!vx_ends_with(path, ".stl"))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s: a mesh's file name must end in .stl", path);
    if (!(options->time >= 0 && options->time <= 1))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "time is %.10g; it must be from 0 to 1",
                       options->time);
    return (options->segments >= 4 && options->segments <= MOST_SEGMENTS) ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "segments is %d; it must be from 4 to %d",
                   options->segments, MOST_SEGMENTS);
}

static bool check_size(const voxcl_phantom *phantom, const voxcl_mesh_options *options,
                       voxcl_error *err) {
    uint64_t triangles = 0;
    for (const vx_shape *shape = phantom->shapes; shape < phantom->shapes + phantom->shape_count;
         shape++) {
        vx_net net = {0};
        if (options->label != 0 && shape->label != options->label)
            continue;
        if (shape->kind != VX_SHAPE_MESH && !net_of(shape, options->segments, &net, err))
            return false;
        triangles += (uint64_t)vx_net_triangles(net) + shape->mesh.triangle_count;
    }
    return triangles <= VX_MOST_TRIANGLES ||
           vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                   "the mesh would have more than %d triangles: use fewer segments",
                   VX_MOST_TRIANGLES);
}

bool voxcl_mesh_write(voxcl_context *ctx, const voxcl_phantom *phantom, const char *path,
                      const voxcl_mesh_options *given, voxcl_error *err) {
    VX_ENTER(err, false);
    voxcl_mesh_options options = voxcl_mesh_defaults();
    if (!vx_given(ctx, err) || !vx_given(phantom, err) || !vx_given(path, err) ||
        !vx_options_copy(&options, sizeof options, given, err) ||
        !check_options(&options, path, err) || !check_size(phantom, &options, err))
        return false;
    const size_t count = phantom->shape_count;
    vx_mesh *shells = vx_allocate(count * sizeof *shells, err);
    if (!shells)
        return false;
    for (size_t s = 0; s < count && err->code == VOXCL_OK; s++)
        if (options.label == 0 || phantom->shapes[s].label == options.label)
            make_shell(ctx, phantom, s, &options, &shells[s], err);
    if (err->code == VOXCL_OK)
        write_shells(shells, count, path, err);
    for (size_t s = 0; s < count; s++)
        vx_mesh_clear(&shells[s]);
    free(shells);
    return err->code == VOXCL_OK;
}
