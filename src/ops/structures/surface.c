/* The surfaces of a label map, as a phantom with a mesh for each label. */
#include "ops/structures/surface.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/vector.h"
#include "engine/operation.h"
#include "model/grid.h"
#include "model/phantom/builder.h"
#include "voxcl/surface.h"

/* In voxels. A lone voxel loses six times as much of its volume. */
#define LEAST_INSET 0x1p-11
#define MOST_INSET 0x1p-7

/* STL has no indices, and programs join the vertices whose float32 coordinates are equal. Two
 * sheets of one corner lie at least a third of an inset apart along some axis. */
static bool choose_inset(vx_tracing *how, const vx_affine *to_world, voxcl_error *err) {
    const voxcl_box box = vx_grid_box(&how->map->desc->grid);
    double low[3], high[3], steps[3] = {0};
    vx_affine to_index;
    vx_box_bounds(&box, to_world, low, high);
    vx_affine_invert(to_world, &to_index);
    for (int r = 0; r < 3; r++) {
        const double farthest = fmax(-low[r], high[r]) + vx_length(to_world->m[r]);
        for (int a = 0; a < 3; a++)
            steps[a] += fabs(to_index.m[a][r]) * ldexp(FLT_EPSILON, ilogb(farthest));
    }
    how->inset = fmax(LEAST_INSET, 3.01 * fmax(steps[0], fmax(steps[1], steps[2])));
    return how->inset <= MOST_INSET ||
           vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                   "the voxels lie too far from the world's origin, for their size, for a mesh's "
                   "float32 numbers: crop the image, or move its origin");
}

static bool smooth(vx_tracing how, vx_mesh *meshes, const voxcl_listener *listener,
                   voxcl_error *err) {
    const vx_tracing placed = how;
    const size_t count = how.map->count;
    how.placement = vx_affine_identity();
    how.is_mirrored = false;
    vx_trace_faces(&how, meshes, err);
    for (size_t m = 0; m < count && err->code == VOXCL_OK; m++) {
        vx_mesh *mesh = &meshes[m];
        const double progress[2] = {(double)m / (double)count, (double)(m + 1) / (double)count};
        vx_fair(&how, mesh, listener, progress, err);
        for (size_t v = 0; v < mesh->vertex_count; v++)
            vx_affine_apply(&placed.placement, mesh->vertices[v], mesh->vertices[v]);
        for (size_t t = 0; placed.is_mirrored && t < mesh->triangle_count; t++)
            vx_mesh_turn(mesh, t);
    }
    return err->code == VOXCL_OK;
}

/* Takes over the meshes, after a failure too. */
static voxcl_phantom *as_phantom(const vx_structures *map, vx_mesh *meshes, voxcl_error *err) {
    vx_builder builder = {0};
    int32_t layer = -1;
    bool overlaps = false;
    for (size_t s = 0; s < map->count; s++) {
        const vx_structure *each = &map->all[s];
        if (!each->count)
            continue;
        char name[VX_LONGEST_NAME + 1];
        vx_make_name(name, each->name, strlen(each->name));
        vx_builder_add(
            &builder,
            &(vx_shape){VX_SHAPE_MESH, .placement = vx_affine_identity(), .mesh = meshes[s]},
            &(vx_shape_traits){name, VX_DEFAULT_MATERIAL, 1, .label = each->label}, err);
        overlaps |= layer >= 0 && layer != each->layer;
        layer = each->layer;
    }
    voxcl_phantom *phantom = vx_builder_finish(&builder, err);
    if (phantom)
        phantom->is_layered = overlaps;
    return phantom;
}

static bool make(vx_job *job, voxcl_result *result, voxcl_error *err) {
    const voxcl_surface_params *params = job->params;
    const voxcl_listener *listener = vx_listener(job->ctx);
    const vx_affine to_world = vx_grid_affine(&job->output.grid);
    vx_structures map = {0};
    vx_tracing how = {&map, to_world, .is_mirrored = vx_affine_determinant(&to_world) < 0};
    vx_mesh *meshes = vx_structures_find(&map, job->inputs[0], params->label, listener, err) &&
                              choose_inset(&how, &to_world, err)
                          ? vx_allocate(map.count * sizeof *meshes, err)
                          : NULL;
    if (meshes) {
        if (params->smooth)
            smooth(how, meshes, listener, err);
        else
            vx_trace_faces(&how, meshes, err);
        result->meshes = as_phantom(&map, meshes, err);
    }
    free(meshes);
    vx_structures_clear(&map);
    return result->meshes != NULL;
}

static const voxcl_param_info params[] = {
    {VX_PARAM(surface, label, WHOLE), .minimum = 1, .maximum = INT32_MAX,
     .help = "only this label; default: all"},
    {VX_PARAM(surface, smooth, SWITCH),
     .help = "round off the voxels' steps, by under half a voxel and keeping the volume"},
};

const vx_operation vx_surface_operation = {
    .info =
        {"surface", "Make a closed mesh of each label",
         "The meshes follow the voxels' faces, in LPS millimetres. One STL file holds them all, "
         "unless\nits name has {label} in it, as in 'organ_{label}.stl'. A .json file is a "
         "scene, which keeps\nlabels and names. A 2D image gives slabs that are one voxel "
         "thick.",
         sizeof(voxcl_surface_params), VOXCL_GROUP_LABELS,
         .input = {"LABELS", VOXCL_PORT_IMAGE, VOXCL_READS_STREAM},
         .output = {.name = "OUT.stl", .kind = VOXCL_PORT_MESH}},
    .params = params,
    .param_count = VX_COUNT(params),
    .defaults = &(const voxcl_surface_params){.label = -1},
    .make = make,
};

voxcl_result *voxcl_surface(voxcl_context *ctx, voxcl_image *labels,
                            const voxcl_surface_params *given, voxcl_error *err) {
    return voxcl_operation_make(ctx, &vx_surface_operation.info, labels, given, err);
}
