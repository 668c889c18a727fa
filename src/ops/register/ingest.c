/* Brings an image and its mask to the device, as a volume. */
#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "base/vector.h"
#include "engine/pixel_io.h"
#include "engine/stream.h"
#include "model/grid.h"
#include "ops/register/levels.h"

extern const vx_source vx_cl_register_args, vx_cl_register_ingest;

enum {
    FEWEST_VOXELS_ALONG = 4,
    VOXEL_PLANES = 2 * (2 + VX_MIND_CHANNELS),
    NODE_PLANES = VX_CELL_PLANES + 24,
    TABLE_BYTES = 384 << 10,
    LARGEST_SLAB_BYTES = 32 << 20
};

/* Scanners write -2000, -2048 or -3024 outside their field of view. Noise in air stays above. */
#define LOWEST_HOUNSFIELD (-1500.0f)

typedef struct ingestion {
    voxcl_context *ctx;
    const vx_level *base;
    int axes[3]; /* of the image, for each of the volume */
    vx_ingest_args args;
    uint64_t slab_bytes;
} ingestion;

/* A turn of the world's z axis to the plane's normal, and a shift to the plane. */
static vx_affine frame_of_plane(const vx_affine *to_world) {
    double sides[2][3], normal[3], origin[3];
    for (int r = 0; r < 3; r++) {
        sides[0][r] = to_world->m[r][0];
        sides[1][r] = to_world->m[r][1];
        origin[r] = to_world->m[r][3];
    }
    vx_cross(sides[0], sides[1], normal);
    vx_normalise(normal);
    int nearest = 2;
    for (int r = 0; r < 2; r++)
        nearest = fabs(normal[r]) > fabs(normal[nearest]) ? r : nearest;
    const double sign = copysign(1, normal[nearest]), x = sign * normal[0], y = sign * normal[1],
                 z = sign * normal[2], height = sign * vx_dot(normal, origin);
    return (vx_affine){{{1 - x * x / (1 + z), -x * y / (1 + z), x, x * height},
                        {-x * y / (1 + z), 1 - y * y / (1 + z), y, y * height},
                        {-x, -y, z, z * height}}};
}

/* The fixed image has three quarters of the budget, with the planes and the field of its first
 * level. The moving one has the rest, and needs most while it is blurred. */
static bool fits(const voxcl_context *ctx, const vx_levels_request *request,
                 const int64_t size[3]) {
    const uint64_t volume = (uint64_t)vx_volume(size) * 2 * sizeof(float);
    const uint64_t planes = (uint64_t)vx_planes_layout_of(ctx, size).plane * sizeof(float),
                   nodes = (uint64_t)vx_nodes_layout_of(ctx, size).plane * sizeof(float);
    const uint64_t room = request->budget - VX_MIN(request->budget, TABLE_BYTES);
    return vx_volume(size) <= INT32_MAX / 2 &&
           (request->is_fixed ? VX_MIND_CHANNELS * planes : volume) <=
               vx_traits(ctx)->largest_allocation &&
           (request->is_fixed
                ? 2 * volume + VOXEL_PLANES * planes + NODE_PLANES * nodes <= room / 4 * 3
                : 3 * volume <= room / 4);
}

/* Averages more voxels along the finest axis, until the volume is small enough. */
static bool choose_factors(const vx_levels_request *request, ingestion *work, vx_level *base,
                           voxcl_error *err) {
    const voxcl_grid *grid = &voxcl_image_describe(request->image)->grid;
    const vx_affine to_world = vx_grid_affine(grid);
    int32_t *factor = work->args.factor;
    for (int a = 0; a < 3; a++) {
        factor[a] = 1;
        base->size[a] = grid->size[work->axes[a]];
    }
    while (!fits(work->ctx, request, base->size)) {
        int finest = -1;
        double least = INFINITY;
        for (int a = 0; a < 3; a++) {
            const double spacing = factor[a] * vx_affine_column_length(&to_world, work->axes[a]);
            if (base->size[a] > 2 * FEWEST_VOXELS_ALONG && spacing < least) {
                least = spacing;
                finest = a;
            }
        }
        if (finest < 0)
            return vx_fail(
                err, VOXCL_ERROR_MEMORY,
                "a memory budget of %llu bytes is too small to register any level; 2M will do",
                (unsigned long long)request->budget);
        base->size[finest] = vx_divide_up(grid->size[work->axes[finest]], ++factor[finest]);
    }
    return true;
}

static void place_volume(vx_levels *levels, const voxcl_grid *grid, const ingestion *work,
                         vx_level *base) {
    vx_affine to_image = {0}, to_world = vx_grid_affine(grid), to_space;
    for (int a = 0; a < 3; a++) {
        to_image.m[work->axes[a]][a] = work->args.factor[a];
        to_image.m[work->axes[a]][3] = (work->args.factor[a] - 1) / 2.0;
        levels->reduced |= work->args.factor[a] > 1;
    }
    to_world = vx_affine_compose(&to_world, &to_image);
    levels->space_to_world = levels->flat ? frame_of_plane(&to_world) : vx_affine_identity();
    vx_affine_invert(&levels->space_to_world, &to_space);
    base->to_space = vx_affine_compose(&to_space, &to_world);
    for (int n = 0; levels->flat && n < 4; n++)
        base->to_space.m[2][n] = base->to_space.m[n % 3][2] = n == 2;
}

static bool launch_slab(const ingestion *work, vx_kernel *kernel, const vx_view *view,
                        const voxcl_box *slab, vx_ingest_args args, voxcl_error *err) {
    const int64_t row = view->box.size[0] * args.components,
                  strides[3] = {args.components, row, row * view->box.size[1]};
    args.offset = vx_view_offset(view, slab->start, args.components);
    args.first = 0;
    for (int a = 2; a >= 0; a--) {
        args.stride[a] = strides[work->axes[a]];
        args.source_size[a] = (int32_t)slab->size[work->axes[a]];
        args.size[a] = (int32_t)vx_divide_up(args.source_size[a], args.factor[a]);
        args.first = args.first * work->base->size[a] + slab->start[work->axes[a]] / args.factor[a];
    }
    const vx_arg list[] = {VX_MEMORY(view->buffer), VX_MEMORY(work->base->volume), VX_VALUE(args)};
    const vx_range range = vx_range_of_rows(work->ctx, args.size[0], args.size[1], args.size[2]);
    return vx_launch(kernel, &range, list, VX_COUNT(list), err);
}

static bool add_image(const ingestion *work, voxcl_image *image, int64_t frame, bool is_mask,
                      voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_pixel_io, &vx_cl_register_args,
                                               &vx_cl_register_ingest, NULL};
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    vx_defines defines = {0};
    vx_define_pixel_io(
        &defines, work->ctx,
        (vx_pixel_io){desc->type, VOXCL_FLOAT32, .components = 1, .long_offsets = true});
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(work->ctx, sources, &defines, err), "ingest", err);
    vx_ingest_args args = work->args;
    args.components = desc->components;
    args.is_mask = is_mask;
    const int last = work->base->size[2] > 1 ? 2 : 1, axis = work->axes[last];
    const int64_t length = desc->grid.size[axis];
    const uint64_t layer_bytes =
        vx_image_bytes(desc) / (uint64_t)(desc->frames * length) * (uint64_t)args.factor[last];
    const int64_t step = (int64_t)VX_MAX(work->slab_bytes / layer_bytes, 1) * args.factor[last];
    vx_stream stream = {.ctx = work->ctx, .image = image};
    voxcl_box slab = vx_grid_box(&desc->grid);
    slab.frame = desc->frames > 1 ? frame : 0;
    for (vx_view view; err->code == VOXCL_OK && slab.start[axis] < length;
         slab.start[axis] += step) {
        slab.size[axis] = VX_MIN(step, length - slab.start[axis]);
        if (vx_stream_next(&stream, &slab, &view, err))
            launch_slab(work, kernel, &view, &slab, args, err);
    }
    vx_stream_end(&stream);
    return err->code == VOXCL_OK;
}

bool vx_ingest(vx_levels *levels, const vx_levels_request *request, vx_level *base,
               voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(request->image);
    ingestion work = {levels->ctx,
                      base,
                      {0, 1, 2},
                      .slab_bytes = VX_MIN(request->budget / 32, LARGEST_SLAB_BYTES)};
    for (int a = 0; a < 2; a++)
        if (desc->grid.size[work.axes[a]] == 1) {
            const int flat = work.axes[a];
            work.axes[a] = work.axes[a + 1];
            work.axes[a + 1] = flat;
        }
    levels->flat = desc->grid.size[work.axes[2]] == 1;
    if (VX_MIN(desc->grid.size[work.axes[0]], desc->grid.size[work.axes[1]]) < 2)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s is a line or a point; it must be 2D or 3D",
                       request->name);
    voxcl_content content;
    if (!vx_check_mixable(desc->colour, "registered", err) ||
        !voxcl_image_content(request->image, &content, err))
        return false;
    work.args.lowest = content == VOXCL_CONTENT_CT ? LOWEST_HOUNSFIELD : -1e30f;
    if (!choose_factors(request, &work, base, err))
        return false;
    place_volume(levels, &desc->grid, &work, base);
    base->volume =
        vx_register_buffer(levels->ctx, (size_t)vx_volume(base->size) * 2 * sizeof(float), err);
    return base->volume && add_image(&work, request->image, request->frame, false, err) &&
           (!request->mask || add_image(&work, request->mask, request->frame, true, err));
}
