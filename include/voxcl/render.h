/* Phantoms on the device: projections, volumes, surface points and meshes. Thread-safe;
 * arguments are borrowed, and each result is a new image that the caller owns. */
#ifndef VOXCL_RENDER_H
#define VOXCL_RENDER_H

#include "voxcl/operation.h"
#include "voxcl/phantom.h"
#include "voxcl/scan.h"
#include "voxcl/spectrum.h"

VOXCL_BEGIN

typedef enum voxcl_render_result {
    VOXCL_RENDER_INTEGRAL = 0, /* g/cm3 times mm; with an energy or a spectrum, the `signal` */
    VOXCL_RENDER_LENGTHS,      /* mm, in a component for each voxcl_phantom_material */
    VOXCL_RENDER_DEPTH, /* mm from the source, or a parallel beam's pixel; infinite for a miss */
} voxcl_render_result;

/* `response`, `signal` and `photons` need an energy or a spectrum. `seed` chooses the noise. */
typedef struct voxcl_render_params {
    size_t struct_size;
    const voxcl_phantom *phantom;
    const voxcl_scan *scan;
    const voxcl_grid *like; /* of projections, for a scan that lacks its detector */
    voxcl_render_result result;
    int32_t supersample; /* rays along each side of a pixel */
    double energy;       /* keV, or 0 */
    const voxcl_spectrum *spectrum;
    voxcl_response response;
    voxcl_signal signal;
    double photons; /* for each pixel, unattenuated; 0 for no noise */
    int32_t seed;
    int32_t reserved; /* 0 */
} voxcl_render_params;

VOXCL_DEFINE_DEFAULTS(voxcl_render_params, voxcl_render_defaults, "render")

/* A float32 image of NU x NV x views. Lengths have the metadata keys "material.0" and so on. */
VOXCL_API voxcl_image *voxcl_render(voxcl_context *ctx, const voxcl_render_params *params,
                                    voxcl_error *err);

/* The grid is `like`, which `size` and `spacing` change about its centre. Without it, the grid is
 * centred on the world origin, and what is not given is chosen so that it holds the phantom. */
typedef struct voxcl_voxelize_params {
    size_t struct_size;
    const voxcl_phantom *phantom;
    const voxcl_grid *like;
    int64_t size[3];
    double spacing[3];   /* mm */
    double time;         /* 0 to 1 */
    int32_t supersample; /* samples along each side of a voxel */
    bool labels;         /* a uint16 label map in place of densities */
    uint8_t reserved[3]; /* 0 */
} voxcl_voxelize_params;

VOXCL_DEFINE_DEFAULTS(voxcl_voxelize_params, voxcl_voxelize_defaults, "voxelize")

VOXCL_API voxcl_image *voxcl_voxelize(voxcl_context *ctx, const voxcl_voxelize_params *params,
                                      voxcl_error *err);

/* Points are the pixels of float32 images, with a component for each coordinate.
 * This grid's pixel (i, j) is (u, v) = (i / (nu - 1), j / (nv - 1)). */
VOXCL_API voxcl_image *voxcl_sampling_grid(voxcl_context *ctx, int64_t nu, int64_t nv,
                                           voxcl_error *err);

/* The world points of one shape's surface at each (u, v) of `grid`, before any clipping. */
VOXCL_API voxcl_image *voxcl_shape_points(voxcl_context *ctx, const voxcl_phantom *phantom,
                                          size_t shape, voxcl_image *grid, double time,
                                          voxcl_error *err);

/* Matrices are row-major and act on (x, y, z, 1). The last row gives the divisor. */
VOXCL_API voxcl_image *voxcl_apply_matrix(voxcl_context *ctx, voxcl_image *points,
                                          const double matrix[16], voxcl_error *err);
VOXCL_API voxcl_image *voxcl_project_points(voxcl_context *ctx, voxcl_image *points,
                                            const double matrix[12], voxcl_error *err);

typedef struct voxcl_mesh_options {
    size_t struct_size;
    double time;      /* 0 to 1 */
    int32_t segments; /* round a sphere, cylinder or cone; splines have their own samples */
    int32_t label;    /* only the shapes with this label; 0 for all */
} voxcl_mesh_options;

static inline voxcl_mesh_options voxcl_mesh_defaults(void) {
    voxcl_mesh_options options = {sizeof options, 0, 96, 0};
    return options;
}

/* A binary STL file with a closed shell for each shape, clipped. `options` may be NULL. */
VOXCL_API bool voxcl_mesh_write(voxcl_context *ctx, const voxcl_phantom *phantom, const char *path,
                                const voxcl_mesh_options *options, voxcl_error *err);

VOXCL_END
#endif
