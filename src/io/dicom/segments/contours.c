/* Rasterises closed contours: a voxel belongs to a segment if its centre does. */
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "io/dicom/segments/segments.h"

#define ROUNDING_MM 0.2 /* some planning systems write one decimal */

enum {
    MOST_ORIENTATIONS = 64
};

/* The bits of a voxel in the mask. */
enum {
    IN_SEGMENT = 1,
    IN_CONTOUR = 2,
    ON_PATH = 4
};

typedef struct contour {
    double (*points)[3];
    int32_t count, segment;
    bool is_xor, is_stacked;
    double normal[3], area;
    vx_slab slab;
    int64_t box[2][2]; /* in the slice that is being drawn */
} contour;

typedef struct work {
    const vx_segmentation *from;
    vx_canvas *canvas;
    contour *contours;
    size_t count;
    vx_stack stack;
    vx_affine plane;
    /* For one slice of the sweep. */
    vx_sweep sweep;
    double (*corners)[2];
    int64_t (*spans)[2];
    uint8_t *mask;
} work;

/* By Newell's method. */
static bool measure(contour *c) {
    for (int32_t p = 0; p < c->count; p++) {
        double u[3], v[3], cross[3];
        for (int r = 0; r < 3; r++) {
            u[r] = c->points[p][r] - c->points[0][r];
            v[r] = c->points[(p + 1) % c->count][r] - c->points[0][r];
        }
        vx_cross(u, v, cross);
        for (int r = 0; r < 3; r++)
            c->normal[r] += cross[r];
        if (!(vx_length(c->points[p]) < VX_FARTHEST_MM))
            return false;
    }
    c->area = vx_length(c->normal) / 2;
    if (c->area > 0)
        vx_normalise(c->normal);
    return true;
}

static bool is_flat(const contour *c, const double normal[3], double tolerance, double *height) {
    double low = INFINITY, high = -INFINITY;
    for (int32_t p = 0; p < c->count; p++) {
        low = fmin(low, vx_dot(c->points[p], normal));
        high = fmax(high, vx_dot(c->points[p], normal));
    }
    *height = (low + high) / 2;
    return low <= high && high - low <= tolerance;
}

/* A grid's normal is more exact than that of rounded points. */
static bool choose_normal(work *w, const contour *largest) {
    const vx_segmentation *from = w->from;
    const voxcl_grid *grids[] = {from->recorded, from->series ? &from->series->grid : NULL,
                                 from->like};
    double height;
    for (size_t n = 0; n < 3 * VX_COUNT(grids); n++)
        if (grids[n / 3]) {
            vx_slice_normal(grids[n / 3], 2 - (int)(n % 3), w->stack.normal);
            if (is_flat(largest, w->stack.normal, w->stack.tolerance, &height))
                return true;
        }
    memcpy(w->stack.normal, largest->normal, sizeof w->stack.normal);
    return largest->area > 0 && is_flat(largest, largest->normal, w->stack.tolerance, &height);
}

static uint8_t *row_of(const work *w, int64_t y) {
    return w->mask + y * w->sweep.size[0];
}

/* Toggles the first voxel after each crossing of a row. */
static void cross_rows(const work *w, const double a[2], const double b[2], int64_t box[2][2]) {
    const double *low = a[1] < b[1] ? a : b, *high = a[1] < b[1] ? b : a;
    const int64_t end = vx_index_within(ceil(high[1] - VX_TIE), box[0][1], box[1][1]);
    for (int64_t y = vx_index_within(ceil(low[1] - VX_TIE), box[0][1], end); y < end; y++) {
        const int64_t from = VX_MAX(w->spans[y][0], box[0][0]),
                      to = VX_MIN(w->spans[y][1], box[1][0]);
        const double share = fmin(1, ((double)y + VX_TIE - low[1]) / (high[1] - low[1]));
        const double x = ceil(low[0] + share * (high[0] - low[0]) - VX_TIE);
        if (from < to && x < (double)to)
            row_of(w, y)[vx_index_within(x, from, to - 1)] ^= IN_CONTOUR;
    }
}

/* For an edge between voxel centres. */
static void mark_path(const work *w, const double a[2], const double b[2], int64_t box[2][2]) {
    const int major = fabs(b[1] - a[1]) > fabs(b[0] - a[0]), minor = !major;
    const double slope = a[major] == b[major] ? 0 : (b[minor] - a[minor]) / (b[major] - a[major]);
    const int64_t end = vx_index_within(fmax(a[major], b[major]) + 1, box[0][major], box[1][major]);
    int64_t at[2];
    for (at[major] = vx_index_within(fmin(a[major], b[major]), box[0][major], end); at[major] < end;
         at[major]++) {
        const double other = a[minor] + slope * ((double)at[major] - a[major]);
        at[minor] = vx_index_within(round(other), box[0][minor], box[1][minor] - 1);
        if (fabs(other - (double)at[minor]) < VX_TIE && at[0] >= w->spans[at[1]][0] &&
            at[0] < w->spans[at[1]][1])
            row_of(w, at[1])[at[0]] |= ON_PATH;
    }
}

/* The corners as indices in slice z, and the box around them. Returns whether all are centres. */
static bool project(const work *w, const contour *c, int64_t z, int64_t box[2][2]) {
    const double(*m)[4] = w->sweep.to_plane.m, determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    bool on_centres = true;
    for (int32_t p = 0; p < c->count; p++) {
        double at[3], *corner = w->corners[p];
        vx_affine_apply(&w->plane, c->points[p], at);
        const double u = at[0] - m[0][2] * (double)z - m[0][3];
        const double v = at[1] - m[1][2] * (double)z - m[1][3];
        corner[0] = (m[1][1] * u - m[0][1] * v) / determinant;
        corner[1] = (m[0][0] * v - m[1][0] * u) / determinant;
        for (int a = 0; a < 2; a++) {
            low[a] = fmin(low[a], corner[a]);
            high[a] = fmax(high[a], corner[a]);
            on_centres &= fabs(corner[a] - round(corner[a])) < VX_ON_A_CENTRE;
        }
    }
    for (int a = 0; a < 2; a++) {
        box[0][a] = vx_index_within(floor(low[a]), w->sweep.from[a], w->sweep.to[a]);
        box[1][a] = vx_index_within(ceil(high[a]) + 1, box[0][a], w->sweep.to[a]);
    }
    return on_centres;
}

/* Larger contours come first, so one that lies within the segment so far is a hole. */
static void draw_contour(const work *w, contour *c, int64_t z) {
    int64_t(*box)[2] = c->box, voxels = 0, covered = 0;
    /* The standard counts the path as inside, which matters where it was traced through the centres
     * of a mask's rim. voxcl's own paths run between voxels. */
    const bool has_rim = project(w, c, z, box) && !w->from->recorded && !w->canvas->is_fitted;
    if (box[0][0] == box[1][0] || box[0][1] == box[1][1])
        return;
    for (int32_t n = 0; has_rim && n < 2 * c->count; n++)
        w->corners[n / 2][n % 2] = round(w->corners[n / 2][n % 2]);
    for (int32_t p = 0; p < c->count; p++) {
        cross_rows(w, w->corners[p], w->corners[(p + 1) % c->count], box);
        if (has_rim)
            mark_path(w, w->corners[p], w->corners[(p + 1) % c->count], box);
    }
    for (int64_t y = box[0][1]; y < box[1][1]; y++) {
        uint8_t *row = row_of(w, y), inside = 0;
        const int64_t to = VX_MIN(w->spans[y][1], box[1][0]);
        for (int64_t x = VX_MAX(w->spans[y][0], box[0][0]); x < to; x++) {
            inside ^= row[x] & IN_CONTOUR;
            row[x] = (uint8_t)((row[x] & ~IN_CONTOUR) | inside);
            voxels += (row[x] & ~IN_SEGMENT) == IN_CONTOUR;
            covered += row[x] == (IN_CONTOUR | IN_SEGMENT);
        }
    }
    /* A hole drawn by hand may stray over the outline. */
    const bool toggles = c->is_xor || 10 * covered >= 9 * voxels;
    for (int64_t y = box[0][1]; y < box[1][1]; y++) {
        uint8_t *row = row_of(w, y);
        const int64_t to = VX_MIN(w->spans[y][1], box[1][0]);
        for (int64_t x = VX_MAX(w->spans[y][0], box[0][0]); x < to; x++)
            row[x] = row[x] >= ON_PATH || row[x] == IN_SEGMENT || row[x] == IN_CONTOUR ||
                     (row[x] && !toggles);
    }
}

static bool is_copy(const contour *a, const contour *b) {
    return !b->is_xor && a->count == b->count &&
           memcmp(a->points, b->points, (size_t)a->count * sizeof *a->points) == 0;
}

/* Takes what the mask holds around a contour out of it. */
static bool collect_runs(const work *w, const contour *c, int64_t z, voxcl_error *err) {
    for (int64_t y = c->box[0][1]; y < c->box[1][1]; y++) {
        uint8_t *row = row_of(w, y);
        const int64_t to = VX_MIN(w->spans[y][1], c->box[1][0]);
        for (int64_t x = VX_MAX(w->spans[y][0], c->box[0][0]); x < to; x++) {
            const int64_t at[3] = {x, y, z};
            while (x < to && row[x])
                row[x++] = 0;
            if (x > at[0] &&
                !vx_canvas_add(w->canvas, c->segment, &w->sweep, at, x - at[0], 1, err))
                return false;
        }
    }
    return true;
}

/* The contours of one segment in one plane. */
static bool draw_plane(work *w, contour *first, const contour *end, voxcl_error *err) {
    double bounds[2][2] = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (const contour *c = first; c < end; c++)
        for (int32_t p = 0; p < c->count; p++) {
            double at[3];
            vx_affine_apply(&w->plane, c->points[p], at);
            for (int a = 0; a < 2; a++) {
                bounds[0][a] = fmin(bounds[0][a], at[a]);
                bounds[1][a] = fmax(bounds[1][a], at[a]);
            }
        }
    w->sweep = vx_sweep_slab(&w->canvas->grid, &w->stack, &first->slab, &w->plane,
                             (const double(*)[2])bounds);
    for (int64_t z = w->sweep.from[2]; z < w->sweep.to[2]; z++) {
        for (int64_t y = w->sweep.from[1]; y < w->sweep.to[1]; y++)
            vx_sweep_row(&w->sweep, y, z, w->spans[y]);
        for (contour *c = first; c < end; c++)
            if (c == first || !is_copy(c - 1, c))
                draw_contour(w, c, z);
        for (const contour *c = first; c < end; c++)
            if (!collect_runs(w, c, z, err))
                return false;
    }
    return true;
}

static int in_drawing_order(const void *first, const void *second) {
    const contour *a = first, *b = second;
    if (a->is_stacked != b->is_stacked)
        return a->is_stacked ? -1 : 1;
    ORDER_BY(a, b, segment);
    ORDER_BY(a, b, slab.low);
    if (a->area != b->area)
        return a->area > b->area ? -1 : 1;
    ORDER_BY(a, b, points[0][0]);
    ORDER_BY(a, b, points[0][1]);
    ORDER_BY(a, b, points[0][2]);
    return 0;
}

static void choose_plane(work *w) {
    const double *n = w->stack.normal;
    vx_cross(n, (double[]){fabs(n[0]) < 0.5, fabs(n[0]) >= 0.5, 0}, w->plane.m[0]);
    vx_normalise(w->plane.m[0]);
    vx_cross(n, w->plane.m[0], w->plane.m[1]);
}

/* Of the largest contour and all that are parallel to it. It is empty if none has an area. */
static bool find_stack(work *w, voxcl_error *err) {
    vx_stack *stack = &w->stack;
    stack->count = 0;
    stack->step = 0;
    contour *largest = w->contours;
    for (contour *c = w->contours; c < w->contours + w->count; c++)
        largest = c->area > largest->area ? c : largest;
    if (!choose_normal(w, largest)) {
        w->count = 0;
        return largest->area == 0 || vx_blame_segment(&w->from->segments[largest->segment],
                                                      "damaged: a contour is not planar", err);
    }
    for (size_t n = 0; n < w->count; n++) {
        contour *c = &w->contours[n];
        vx_slab slab = {.segment = c->segment, .part = (int32_t)n};
        if ((c->is_stacked = is_flat(c, stack->normal, stack->tolerance, &slab.height)))
            stack->slabs[stack->count++] = slab;
    }
    choose_plane(w);
    return vx_stack_measure(stack, w->from, err);
}

/* Draws that stack, and drops its contours from the list. */
static bool draw_stack(work *w, const voxcl_listener *listener, voxcl_error *err) {
    const vx_stack *stack = &w->stack;
    if (!find_stack(w, err))
        return false;
    for (size_t s = 0; s < stack->count; s++)
        w->contours[stack->slabs[s].part].slab = stack->slabs[s];
    qsort(w->contours, w->count, sizeof *w->contours, in_drawing_order);
    contour *all = w->contours, *end = all + stack->count;
    for (contour *first = all, *next = all; first < end; first = next) {
        while (next < end && next->segment == first->segment && next->slab.low == first->slab.low)
            next++;
        if (!draw_plane(w, first, next, err) ||
            !vx_progress(listener, "read", (double)(next - all) / (double)w->count, err))
            return false;
    }
    w->contours += stack->count;
    w->count -= stack->count;
    return true;
}

/* Its contours and its stack's slabs are to free(), after a failure too. */
static work begin(const vx_segmentation *from, vx_canvas *canvas, const voxcl_grid *fallback,
                  voxcl_error *err) {
    const size_t count = (size_t)from->list.parts;
    work w = {from, canvas, vx_allocate(count * sizeof(contour), err), .count = count};
    for (size_t n = 0, point = 0; w.contours && n < count; n++) {
        const vx_segment_part *part = &from->parts[n];
        w.contours[n] =
            (contour){from->points + point, part->points, part->segment, .is_xor = part->is_xor};
        point += (size_t)part->points;
        if (!measure(&w.contours[n]))
            vx_blame_segment(&from->segments[part->segment], "damaged: a point is absurd", err);
    }
    const voxcl_grid *grid = from->recorded ? from->recorded
                             : from->series ? &from->series->grid
                                            : fallback;
    double spacing[3] = {1, 1, 1};
    if (grid)
        voxcl_grid_split(grid, spacing, NULL, NULL);
    w.stack.tolerance = fmin(ROUNDING_MM, 0.4 * fmin(spacing[0], fmin(spacing[1], spacing[2])));
    w.stack.slabs = vx_allocate(count * sizeof(vx_slab), err);
    return w;
}

bool vx_contours_place(const vx_segmentation *from, vx_canvas *canvas, voxcl_error *err) {
    work w = begin(from, canvas, NULL, err);
    canvas->grid = voxcl_grid_make((const int64_t[]){1, 1, 1}, NULL, NULL, NULL);
    if (err->code == VOXCL_OK && w.count && find_stack(&w, err) && w.stack.count)
        vx_canvas_fit(canvas, from, &w.stack, &w.plane, err);
    free(w.contours);
    free(w.stack.slabs);
    return err->code == VOXCL_OK;
}

bool vx_contours_draw(const vx_segmentation *from, vx_canvas *canvas,
                      const voxcl_listener *listener, voxcl_error *err) {
    const int64_t *size = canvas->grid.size;
    work w = begin(from, canvas, canvas->is_fitted ? NULL : &canvas->grid, err);
    contour *contours = w.contours;
    int32_t longest = 0;
    for (int32_t n = 0; n < from->list.parts; n++)
        longest = VX_MAX(longest, from->parts[n].points);
    w.corners = vx_allocate((size_t)longest * sizeof *w.corners, err);
    w.spans = vx_allocate((size_t)VX_MAX(size[1], size[2]) * sizeof *w.spans, err);
    w.mask =
        vx_allocate((size_t)(vx_volume(size) / VX_MIN(size[0], VX_MIN(size[1], size[2]))), err);
    for (int stacks = 0; contours && w.count && err->code == VOXCL_OK; stacks++)
        if (stacks == MOST_ORIENTATIONS)
            vx_blame_segment(&from->segments[w.contours->segment],
                             "the contours have over the limit of 64 orientations", err);
        else
            draw_stack(&w, listener, err);
    free(contours);
    free(w.stack.slabs);
    free(w.corners);
    free(w.spans);
    free(w.mask);
    return err->code == VOXCL_OK;
}
