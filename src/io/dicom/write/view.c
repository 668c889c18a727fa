/* Turns an image, without resampling it, to lie as nearly as it can like a series. */
#include <string.h>

#include "base/vector.h"
#include "io/dicom/write/write.h"
#include "model/grid.h"

#define ON_A_CENTRE 0.02 /* of a voxel: headers round their numbers */

static double cosine(const voxcl_grid *a, int of_a, const voxcl_grid *b, int of_b) {
    double u[3], v[3];
    for (int r = 0; r < 3; r++) {
        u[r] = a->index_to_world[r][of_a];
        v[r] = b->index_to_world[r][of_b];
    }
    return vx_dot(u, v) / vx_length(u) / vx_length(v);
}

bool vx_has_square_corners(const voxcl_grid *grid, int u, int v) {
    return fabs(cosine(grid, u, grid, v)) < 1e-3;
}

/* A picture's rows and columns must be at right angles; only the stack may lean. */
static const int *best_order(const voxcl_grid *grid, const voxcl_grid *series) {
    static const int orders[6][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1},
                                     {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};
    const int *best = orders[0];
    double best_score = 0;
    for (size_t o = 0; o < VX_COUNT(orders); o++) {
        double score = 3 * vx_has_square_corners(grid, orders[o][0], orders[o][1]);
        for (int a = 0; a < 3; a++)
            score += fabs(cosine(grid, orders[o][a], series, a));
        if (score > best_score) {
            best = orders[o];
            best_score = score;
        }
    }
    return best;
}

static void flip(vx_view *view, int axis) {
    const int64_t last = view->grid.size[axis] - 1;
    view->start += last * view->strides[axis];
    view->strides[axis] *= -1;
    for (int r = 0; r < 3; r++) {
        view->grid.index_to_world[r][3] += (double)last * view->grid.index_to_world[r][axis];
        view->grid.index_to_world[r][axis] *= -1;
    }
}

/* Whether the grid is a box of the series' grid, and where that starts. */
static bool is_part_of(const voxcl_grid *grid, const voxcl_grid *series, int64_t start[3]) {
    double first[3] = {0};
    for (int corner = 0; corner < 8; corner++) {
        double index[3], world[3], theirs[3];
        for (int a = 0; a < 3; a++)
            index[a] = corner >> a & 1 ? (double)grid->size[a] - 1 : 0;
        voxcl_grid_to_world(grid, index, world);
        if (!voxcl_grid_to_index(series, world, theirs))
            return false;
        for (int a = 0; a < 3; a++) {
            first[a] = corner ? first[a] : round(theirs[a]);
            if (fabs(theirs[a] - index[a] - first[a]) > ON_A_CENTRE || first[a] < 0 ||
                first[a] + index[a] >= (double)series->size[a])
                return false;
            start[a] = (int64_t)first[a];
        }
    }
    return true;
}

vx_view vx_view_like(const voxcl_image_desc *desc, const voxcl_pixels *pixels,
                     const voxcl_grid *series, bool pads) {
    const size_t strides[3] = {vx_pixel_bytes(desc), pixels->row_stride, pixels->slice_stride};
    const int *order = best_order(&desc->grid, series);
    vx_view view = {desc, desc->grid, .start = pixels->data,
                    .strides[3] = (int64_t)pixels->frame_stride};
    for (int a = 0; a < 3; a++) {
        view.to[a] = view.grid.size[a] = desc->grid.size[order[a]];
        view.strides[a] = (int64_t)strides[order[a]];
        for (int r = 0; r < 3; r++)
            view.grid.index_to_world[r][a] = desc->grid.index_to_world[r][order[a]];
    }
    for (int a = 0; a < 2; a++)
        if (cosine(&view.grid, a, series, a) < 0)
            flip(&view, a);
    const vx_affine turned = vx_grid_affine(&view.grid);
    if (vx_affine_determinant(&turned) < 0)
        flip(&view, 2);
    int64_t start[3];
    view.on_series = is_part_of(&view.grid, series, start) &&
                     (pads || memcmp(view.grid.size, series->size, sizeof series->size) == 0);
    for (int a = 0; a < 3 && view.on_series; a++)
        view.to[a] += view.from[a] = start[a];
    if (view.on_series)
        view.grid = *series;
    return view;
}

/* Inlined with a constant `bytes`, the copies become plain moves. */
static inline void gather(char *to, const char *from, int64_t count, int64_t stride,
                          int64_t bytes) {
    for (int64_t x = 0; x < count; x++)
        memcpy(to + x * bytes, from + x * stride, (size_t)bytes);
}

void vx_view_row(const vx_view *view, int64_t frame, int64_t y, int64_t z, int32_t component,
                 void *row) {
    const int64_t size = (int64_t)voxcl_type_size(view->desc->type), stride = view->strides[0];
    const int64_t count = view->to[0] - view->from[0];
    const bool outside =
        y < view->from[1] || y >= view->to[1] || z < view->from[2] || z >= view->to[2];
    if (outside || count < view->grid.size[0])
        memset(row, 0, (size_t)(view->grid.size[0] * size));
    if (outside)
        return;
    const char *from = view->start + frame * view->strides[3] +
                       (y - view->from[1]) * view->strides[1] +
                       (z - view->from[2]) * view->strides[2] + component * size;
    char *to = (char *)row + view->from[0] * size;
    if (stride == size)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 1)
        gather(to, from, count, stride, 1);
    else if (size == 2)
        gather(to, from, count, stride, 2);
    else if (size == 4)
        gather(to, from, count, stride, 4);
    else
        gather(to, from, count, stride, 8);
}
