/* Puts a SEG's frames on a grid. A voxel takes the pixel that its centre lies in. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "base/vector.h"
#include "io/dicom/segments/segments.h"
#include "model/grid.h"

#define ROUNDING_MM 0.011
#define ON_A_CENTRE 0.1 /* of a voxel */

/* From a frame's pixels, and millimetres along the normal, to the world. */
static vx_affine place_of(const vx_frames *frames, int32_t part) {
    const vx_dicom_slice *slice = &frames->entry->slices[part];
    const bool placed = frames->entry->file.placed;
    const double height = placed ? 0 : frames->from->parts[part].plane * fabs(slice->spacing[2]);
    vx_affine place;
    for (int r = 0; r < 3; r++)
        memcpy(place.m[r],
               (double[]){slice->axes[0][r] * slice->spacing[0],
                          slice->axes[1][r] * slice->spacing[1], frames->stack.normal[r],
                          placed ? slice->position[r] : height * frames->stack.normal[r]},
               sizeof place.m[r]);
    return place;
}

static bool blame_frame(const vx_frames *frames, int32_t part, const char *problem,
                        voxcl_error *err) {
    const int32_t segment = frames->from->parts[part].segment;
    return segment < 0 ? vx_fail(err, VOXCL_ERROR_FORMAT, "%s", problem)
                       : vx_blame_segment(&frames->from->segments[segment], problem, err);
}

static bool stack_frames(vx_frames *frames, voxcl_error *err) {
    const vx_dicom_slice *slices = frames->entry->slices;
    vx_stack *stack = &frames->stack;
    *stack =
        (vx_stack){.count = (size_t)frames->from->list.parts, .step = fabs(slices->spacing[2])};
    stack->tolerance = fmin(ROUNDING_MM, fmin(stack->step, fabs(slices->spacing[0])) / 4);
    vx_cross(slices->axes[0], slices->axes[1], stack->normal);
    const bool is_sound = fabs(vx_length(stack->normal) - 1) < 0.05;
    vx_normalise(stack->normal);
    if (!(stack->slabs = vx_allocate(stack->count * sizeof *stack->slabs, err)))
        return false;
    for (int32_t f = 0; (size_t)f < stack->count; f++) {
        vx_affine place = place_of(frames, f);
        const double position[3] = {place.m[0][3], place.m[1][3], place.m[2][3]};
        if (!is_sound || !(vx_length(position) < VX_FARTHEST_MM) ||
            !vx_affine_invert(&place, &place))
            return blame_frame(frames, f, "damaged: a frame's place or spacing is absurd", err);
        if (!vx_dicom_are_parallel(slices, &slices[f]))
            return blame_frame(frames, f, "the frames differ in orientation", err);
        stack->slabs[f] = (vx_slab){vx_dot(position, stack->normal),
                                    .segment = frames->from->parts[f].segment, .part = f};
    }
    return vx_stack_measure(stack, frames->from, err);
}

/* Merging the frames of several times would be wrong. */
static bool check_repeats(const vx_frames *frames, voxcl_error *err) {
    const vx_stack *stack = &frames->stack;
    const vx_slab **latest =
        vx_allocate((size_t)(frames->from->list.segments + 1) * sizeof(const vx_slab *), err);
    for (const vx_slab *slab = stack->slabs; latest && slab < stack->slabs + stack->count; slab++) {
        const vx_slab *before = latest[slab->segment + 1];
        if (before && before->low == slab->low)
            blame_frame(frames, slab->part,
                        "two frames lie in one plane: it is damaged, tiled or has several times",
                        err);
        latest[slab->segment + 1] = slab;
    }
    free(latest);
    return err->code == VOXCL_OK;
}

/* The indices that the frames' pixels span. Returns whether each pixel is one voxel. */
static bool span_in(const vx_frames *frames, const voxcl_grid *grid, bool any_height, double low[3],
                    double high[3]) {
    const int32_t *size = frames->entry->file.picture_size;
    const voxcl_box picture = {.size = {size[0], size[1], 1}};
    vx_affine to_index = vx_grid_affine(grid);
    bool coincide = vx_affine_invert(&to_index, &to_index);
    for (int a = 0; a < 3; a++)
        high[a] = -(low[a] = INFINITY);
    for (int32_t f = 0; (size_t)f < frames->stack.count; f++) {
        vx_affine place = place_of(frames, f);
        place = vx_affine_compose(&to_index, &place);
        double from[3], to[3];
        vx_box_bounds(&picture, &place, from, to);
        for (int a = 0; a < 3; a++) {
            low[a] = fmin(low[a], round(from[a]));
            high[a] = fmax(high[a], round(to[a]));
            coincide &= (a == 2 && any_height) || fabs(remainder(place.m[a][3], 1)) < ON_A_CENTRE;
            for (int c = 0; c < 2; c++)
                coincide &= fabs(remainder(place.m[a][c], 1)) * size[c] < ON_A_CENTRE &&
                            fabs(vx_affine_column_length(&place, c) - 1) < ON_A_CENTRE;
        }
        coincide &=
            fabs(fabs(vx_affine_determinant(&place)) * frames->stack.step - 1) < ON_A_CENTRE;
    }
    return coincide;
}

static bool holds_frames(const vx_frames *frames, const voxcl_grid *grid, bool any_height) {
    double low[3], high[3];
    bool holds = span_in(frames, grid, any_height, low, high);
    for (int a = 0; a < 3; a++)
        holds &= low[a] >= 0 && high[a] < (double)grid->size[a];
    return holds;
}

/* It is sheared if the frames are, as on a tilted CT. */
static bool make_own_grid(vx_frames *frames, voxcl_grid *grid, voxcl_error *err) {
    vx_stack *stack = &frames->stack;
    const vx_slab *first = stack->slabs, *last = first + stack->count - 1;
    const double span = last->height - first->height, steps = round(span / stack->step);
    const vx_affine end = place_of(frames, last->part);
    double low[3] = {0}, high[3] = {0};
    for (int sheared = steps > 0; sheared >= 0; sheared--) {
        vx_affine place = place_of(frames, first->part);
        for (int r = 0; r < 3; r++) {
            stack->along[r] = sheared ? (end.m[r][3] - place.m[r][3]) / span : stack->normal[r];
            place.m[r][2] = stack->along[r] * (steps > 0 ? span / steps : stack->step);
        }
        *grid = (voxcl_grid){.dimensions = frames->entry->file.placed || steps > 0 ? 3 : 2};
        vx_grid_set_affine(grid, &place);
        span_in(frames, grid, true, low, high);
        const int32_t *size = frames->entry->file.picture_size;
        if (high[0] - low[0] < size[0] && high[1] - low[1] < size[1])
            break;
    }
    double origin[3];
    voxcl_grid_to_world(grid, low, origin);
    for (int a = 0; a < 3; a++) {
        if (!(high[a] - low[a] < VX_DICOM_MOST_SLICES))
            return vx_fail(err, VOXCL_ERROR_FORMAT, "damaged: its frames lie absurdly far apart");
        grid->size[a] = (int64_t)(high[a] - low[a]) + 1;
        grid->index_to_world[a][3] = origin[a];
    }
    return true;
}

bool vx_frames_place(vx_frames *frames, voxcl_grid *grid, voxcl_error *err) {
    const vx_segmentation *from = frames->from;
    if (!stack_frames(frames, err) || !check_repeats(frames, err))
        return false;
    if (from->like)
        *grid = *from->like;
    else if (from->series && holds_frames(frames, &from->series->grid, frames->stack.on_series))
        *grid = from->series->grid;
    else if (from->recorded && holds_frames(frames, from->recorded, false))
        *grid = *from->recorded;
    else
        return make_own_grid(frames, grid, err);
    return true;
}

static int32_t segment_numbered(const vx_segmentation *from, uint16_t number, voxcl_error *err) {
    for (int32_t s = 0; s < from->list.segments; s++)
        if (from->segments[s].number == number)
            return s;
    vx_fail(err, VOXCL_ERROR_FORMAT,
            "damaged: pixels belong to segment %d, which the file does not describe", number);
    return -1;
}

/* The first and last pixel, on both axes, that are not `empty`. */
static bool find_bounds(const uint16_t *pixels, int32_t width, const int32_t rows[2],
                        uint16_t empty, int32_t bounds[2][2]) {
    memcpy(bounds, (int32_t[2][2]){{width, rows[1]}, {-1, -1}}, sizeof(int32_t[2][2]));
    for (int32_t y = rows[0]; y < rows[1]; y++) {
        const uint16_t *row = pixels + (size_t)y * (size_t)width;
        int32_t first = 0, last = width - 1;
        while (first < width && row[first] == empty)
            first++;
        if (first == width)
            continue;
        while (row[last] == empty)
            last--;
        bounds[0][0] = VX_MIN(bounds[0][0], first);
        bounds[1][0] = VX_MAX(bounds[1][0], last);
        bounds[0][1] = VX_MIN(bounds[0][1], y);
        bounds[1][1] = y;
    }
    return bounds[1][0] >= 0;
}

static bool mark_cut_segments(const vx_frames *frames, const vx_slab *slab, const uint16_t *pixels,
                              int32_t box[2][2], vx_canvas *canvas, voxcl_error *err) {
    const vx_segment_list *list = &frames->from->list;
    const vx_affine place = place_of(frames, slab->part);
    vx_affine to_index = vx_grid_affine(&canvas->grid);
    vx_affine_invert(&to_index, &to_index);
    to_index = vx_affine_compose(&to_index, &place);
    for (int32_t y = box[0][1]; y <= box[1][1]; y++)
        for (int end = 0; end < 2; end++)
            for (int32_t x = box[end][0]; x >= box[0][0] && x <= box[1][0]; x += end ? -1 : 1) {
                double index[3];
                vx_affine_apply(&to_index, (double[]){x, y, 0}, index);
                if (vx_canvas_holds(canvas, index))
                    break;
                const uint16_t value = pixels[(int64_t)y * frames->entry->file.picture_size[0] + x];
                const bool is_map = list->type == VX_SEG_LABELMAP;
                if (is_map ? value == list->background : 2 * value < list->full)
                    continue;
                const int32_t segment =
                    is_map ? segment_numbered(frames->from, value, err) : slab->segment;
                if (segment < 0 || !vx_canvas_mark_cut(canvas, segment, err))
                    return false;
            }
    return true;
}

bool vx_frame_draw(const vx_frames *frames, const vx_slab *slab, const uint16_t *pixels,
                   const int32_t rows[2], bool fractions, vx_canvas *canvas, voxcl_error *err) {
    const vx_segment_list *list = &frames->from->list;
    const bool is_map = list->type == VX_SEG_LABELMAP, keeps_values = is_map || fractions;
    const uint16_t empty = is_map ? (uint16_t)list->background : 0;
    const int32_t width = frames->entry->file.picture_size[0];
    int32_t box[2][2];
    if (!find_bounds(pixels, width, rows, empty, box))
        return true;
    if (frames->from->keeps_whole && !mark_cut_segments(frames, slab, pixels, box, canvas, err))
        return false;
    vx_affine plane = place_of(frames, slab->part);
    vx_affine_invert(&plane, &plane);
    plane.m[0][3] += 0.5 + VX_TIE;
    plane.m[1][3] += 0.5 + VX_TIE;
    const double bounds[2][2] = {{box[0][0], box[0][1]}, {box[1][0] + 1, box[1][1] + 1}};
    const vx_sweep sweep = vx_sweep_slab(&canvas->grid, &frames->stack, slab, &plane, bounds);
    const double(*m)[4] = sweep.to_plane.m;
    for (int64_t z = sweep.from[2]; z < sweep.to[2]; z++)
        for (int64_t y = sweep.from[1]; y < sweep.to[1]; y++) {
            int64_t span[2], at[3] = {0, y, z};
            double start[3];
            vx_sweep_row(&sweep, y, z, span);
            vx_affine_apply(&sweep.to_plane, (double[]){0, (double)y, (double)z}, start);
            uint16_t held = empty;
            for (int64_t x = span[0]; x <= span[1]; x++) {
                const double u = start[0] + m[0][0] * (double)x, v = start[1] + m[1][0] * (double)x;
                uint16_t value = x < span[1] && u >= bounds[0][0] && u < bounds[1][0] &&
                                         v >= bounds[0][1] && v < bounds[1][1]
                                     ? pixels[(int64_t)v * width + (int64_t)u]
                                     : empty;
                value = keeps_values ? value : 2 * value >= list->full;
                if (value == held)
                    continue;
                if (held != empty) {
                    const int32_t segment =
                        is_map ? segment_numbered(frames->from, held, err) : slab->segment;
                    if (segment < 0 || !vx_canvas_add(canvas, segment, &sweep, at, x - at[0],
                                                      is_map ? 1 : held, err))
                        return false;
                }
                held = value;
                at[0] = x;
            }
        }
    return true;
}
