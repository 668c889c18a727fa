/* A grid for contours that is finer than their series', and loses no part of them. */
#include "base/sizes.h"
#include "base/vector.h"
#include "io/dicom/segments/segments.h"
#include "model/grid.h"

#define USUAL_VOXELS 0x1p26 /* pixels are divided only while the grid stays within this */

enum {
    MOST_PARTS = 4,     /* of a pixel's side, or of a slice that the contours' slabs do not fill */
    LEAST_PIXELS = 128, /* across contours that have no series */
};

typedef struct extent {
    double low[3], high[3];
    bool on_centres; /* of pixels, all points are */
} extent;

static extent extent_of(const vx_segmentation *from, const vx_affine *to_index) {
    extent e = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, true};
    for (int32_t p = 0; p < from->list.points; p++) {
        double at[3];
        vx_affine_apply(to_index, from->points[p], at);
        for (int a = 0; a < 3; a++) {
            e.low[a] = fmin(e.low[a], at[a]);
            e.high[a] = fmax(e.high[a], at[a]);
            e.on_centres &= a == 2 || fabs(at[a] - round(at[a])) < VX_ON_A_CENTRE;
        }
    }
    return e;
}

/* Pixels of 1 mm or less, and a slice in each plane of the stack. */
static vx_affine own_lattice(const vx_segmentation *from, const vx_stack *stack,
                             const vx_affine *plane) {
    const extent e = extent_of(from, plane);
    const double width = fmax(e.high[0] - e.low[0], e.high[1] - e.low[1]);
    const double pixel = fmin(ldexp(1, ilogb(width / LEAST_PIXELS)), 1);
    vx_affine lattice;
    for (int r = 0; r < 3; r++) {
        double *row = lattice.m[r];
        row[0] = pixel * plane->m[1][r];
        row[1] = pixel * plane->m[0][r];
        row[2] = stack->step * stack->normal[r];
        row[3] = (row[0] + row[1]) / 2 + stack->slabs->height * stack->normal[r];
    }
    return lattice;
}

static bool slabs_fill_slices(const vx_stack *stack, const vx_affine *to_index) {
    const double rise = vx_dot(to_index->m[2], stack->normal);
    for (const vx_slab *slab = stack->slabs; slab < stack->slabs + stack->count; slab++)
        if (fabs(remainder(slab->low * rise + to_index->m[2][3] - 0.5, 1)) > 0.05 ||
            fabs(remainder((slab->high - slab->low) * rise, 1)) > 0.05)
            return false;
    return true;
}

bool vx_canvas_fit(vx_canvas *canvas, const vx_segmentation *from, const vx_stack *stack,
                   const vx_affine *plane, voxcl_error *err) {
    const voxcl_grid *base = from->recorded ? from->recorded
                             : from->series ? &from->series->grid
                                            : NULL;
    const vx_affine lattice = base ? vx_grid_affine(base) : own_lattice(from, stack, plane);
    vx_affine to_index, division = {0};
    if (!vx_affine_invert(&lattice, &to_index))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "damaged: the contours have no extent");
    extent e = extent_of(from, &to_index);
    double voxels = 1;
    for (int a = 0; a < 3; a++) {
        const double margin = stack->step * fabs(vx_dot(to_index.m[a], stack->normal));
        e.low[a] = floor(e.low[a] - margin);
        voxels *= (e.high[a] = ceil(e.high[a] + margin)) - e.low[a] + 1;
    }
    /* Contours that were traced from a mask are exact on its grid. */
    canvas->is_fitted = !from->recorded && !(base && e.on_centres);
    const double slices = slabs_fill_slices(stack, &to_index) ? 1 : MOST_PARTS;
    const double pixels =
        canvas->is_fitted ? fmax(floor(fmin(sqrt(USUAL_VOXELS / voxels / slices), MOST_PARTS)), 1)
                          : 1;
    if (!(voxels <= 32 * USUAL_VOXELS))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "the contours spread over more than the limit of 2^31 voxels");
    for (int a = 0; a < 3; a++) {
        const double parts = a < 2 ? pixels : slices;
        canvas->grid.size[a] = (int64_t)((e.high[a] - e.low[a] + 1) * parts);
        division.m[a][a] = 1 / parts;
        division.m[a][3] = e.low[a] - 0.5 + 0.5 / parts;
    }
    division = vx_affine_compose(&lattice, &division);
    vx_grid_set_affine(&canvas->grid, &division);
    canvas->grid.dimensions = 3;
    return true;
}
