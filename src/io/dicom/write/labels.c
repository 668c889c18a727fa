/* Writes a label map as a SEG or a structure set. Each label of each layer is a segment. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "io/dicom/write/write.h"
#include "model/pixel.h"

enum {
    HASH_BITS = 14,
    LONGEST_NAME = 64
};

#define MOST_PIXEL_BYTES (UINT32_MAX - 1)

typedef struct work {
    vx_writing *w;
    int32_t count;
    uint16_t table[1 << HASH_BITS]; /* by label and layer: a segment's index plus 1 */
    void *row;
    double *reals;
    int32_t *labels;
    /* One layer of one plane: its runs, and the first and last of each segment's. */
    vx_pixel_run *runs, *first[VX_MOST_SEGMENTS], *last[VX_MOST_SEGMENTS];
    int32_t present[VX_MOST_SEGMENTS], present_count;
} work;

static uint16_t *slot_of(work *k, int32_t label, int32_t layer) {
    uint32_t at = ((uint32_t)label + 40503 * (uint32_t)layer) * 2654435769U >> (32 - HASH_BITS);
    for (; k->table[at]; at = (at + 1) % VX_COUNT(k->table)) {
        const vx_segment *segment = &k->w->segments[k->table[at] - 1];
        if (segment->label == label && segment->layer == layer)
            break;
    }
    return &k->table[at];
}

static void index_segments(work *k) {
    memset(k->table, 0, sizeof k->table);
    for (int32_t s = 0; s < k->count; s++)
        *slot_of(k, k->w->segments[s].label, k->w->segments[s].layer) = (uint16_t)(s + 1);
}

static bool refuse_value(double value, voxcl_error *err) {
    return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "the image holds %.9g, and labels are whole numbers from 0 to %d: threshold it, "
                   "or write it with --dicom-as series",
                   value, INT32_MAX);
}

#define WIDEN(labels, stored, row, width) \
    for (size_t x = 0; x < width; x++)    \
    labels[x] = ((const stored *)(row))[x]

/* Where the run of equal labels that starts at `last` ends. */
static int32_t run_end(const int32_t *labels, int32_t last, int32_t count) {
    enum {
        BLOCK = 8
    };
    while (last + BLOCK < count &&
           !memcmp(labels + last, labels + last + 1, BLOCK * sizeof *labels))
        last += BLOCK;
    while (last + 1 < count && labels[last] == labels[last + 1])
        last++;
    return last + 1;
}

static bool load_row(work *k, int64_t y, int64_t z, int32_t layer, voxcl_error *err) {
    const vx_view *view = &k->w->view;
    const voxcl_type type = view->desc->type;
    const size_t width = (size_t)view->grid.size[0];
    vx_view_row(view, 0, y, z, layer, k->row);
    int32_t *restrict labels = k->labels;
    if (type == VOXCL_UINT8)
        WIDEN(labels, uint8_t, k->row, width);
    else if (type == VOXCL_UINT16)
        WIDEN(labels, uint16_t, k->row, width);
    else if (type == VOXCL_INT16)
        WIDEN(labels, int16_t, k->row, width);
    if (type == VOXCL_UINT8 || type == VOXCL_UINT16 || type == VOXCL_INT16)
        return true;
    if (!vx_cast(k->labels, VOXCL_INT32, k->row, type, width, VOXCL_ROUND_NEAREST) &&
        !vx_type(type)->is_float)
        return true;
    vx_cast(k->reals, VOXCL_FLOAT64, k->row, type, width, VOXCL_ROUND_NEAREST);
    for (size_t x = 0; x < width; x++)
        if (k->reals[x] != k->labels[x])
            return refuse_value(k->reals[x], err);
    return true;
}

static bool note_run(work *k, int32_t label, int32_t layer, vx_pixel_run *run, voxcl_error *err) {
    uint16_t *slot = slot_of(k, label, layer);
    if (!*slot) {
        if (label < 0)
            return refuse_value(label, err);
        if (k->count == VX_MOST_SEGMENTS)
            return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                           "the image has over the limit of %d labels", VX_MOST_SEGMENTS);
        k->w->segments[k->count] = (vx_segment){.label = label, .layer = layer, .colour = {-1}};
        *slot = (uint16_t)++k->count;
    }
    const int32_t segment = *slot - 1;
    if (k->last[segment]) {
        k->last[segment]->next = run;
    } else {
        k->first[segment] = run;
        k->present[k->present_count++] = segment;
    }
    k->last[segment] = run;
    return true;
}

static bool load_plane(work *k, int64_t z, int32_t layer, voxcl_error *err) {
    const int32_t width = (int32_t)k->w->view.grid.size[0];
    vx_pixel_run *run = k->runs;
    for (; k->present_count; k->present_count--)
        k->last[k->present[k->present_count - 1]] = NULL;
    for (int32_t y = 0; y < k->w->view.grid.size[1]; y++) {
        if (!load_row(k, y, z, layer, err))
            return false;
        for (int32_t x = 0, end; x < width; x = end) {
            end = run_end(k->labels, x, width);
            if (!k->labels[x])
                continue;
            *run = (vx_pixel_run){x, end, y, NULL};
            if (!note_run(k, k->labels[x], layer, run++, err))
                return false;
        }
    }
    return true;
}

/* Each of the two passes over the image is half of the task. */
static bool report(const work *k, int pass, int64_t z, voxcl_error *err) {
    const double share = (double)(z + 1) / (double)k->w->view.grid.size[2];
    return vx_progress(&k->w->options->listener, "write", (pass + share) / 2, err);
}

static int by_label(const void *first, const void *second) {
    const vx_segment *a = first, *b = second;
    ORDER_BY(a, b, label);
    ORDER_BY(a, b, layer);
    return 0;
}

static int by_plane(const void *first, const void *second) {
    const vx_segment_part *a = first, *b = second;
    ORDER_BY(a, b, plane);
    ORDER_BY(a, b, segment);
    return 0;
}

/* A SEG's numbers must count from 1. A structure set's need only differ. */
static void number_segments(work *k) {
    vx_writing *w = k->w;
    int32_t moved_to[VX_MOST_SEGMENTS];
    for (int32_t s = 0; s < k->count; s++)
        w->segments[s].number = s;
    qsort(w->segments, (size_t)k->count, sizeof *w->segments, by_label);
    bool keeps_labels = w->result.kind == VX_DICOM_RTSTRUCT;
    for (int32_t s = 1; s < k->count; s++)
        keeps_labels &= w->segments[s].label != w->segments[s - 1].label;
    for (int32_t s = 0; s < k->count; s++) {
        moved_to[w->segments[s].number] = s;
        w->segments[s].number = keeps_labels ? w->segments[s].label : s + 1;
    }
    for (int32_t p = 0; p < w->result.parts; p++)
        w->parts[p].segment = moved_to[w->parts[p].segment];
    qsort(w->parts, (size_t)w->result.parts, sizeof *w->parts, by_plane);
    index_segments(k);
}

/* Finds the segments, and the planes that each is in. */
static bool survey(work *k, voxcl_error *err) {
    vx_writing *w = k->w;
    const int64_t *size = w->view.grid.size;
    const int64_t most_frames =
        w->result.kind == VX_DICOM_SEG
            ? VX_MIN(VX_DICOM_MOST_SLICES, INT64_C(8) * MOST_PIXEL_BYTES / (size[0] * size[1]))
            : 0;
    if (!(w->parts = vx_allocate((size_t)(most_frames + 1) * sizeof *w->parts, err)))
        return false;
    for (int64_t z = 0; z < size[2]; z++)
        for (int32_t layer = 0; layer < w->view.desc->components; layer++) {
            if (!load_plane(k, z, layer, err) || !report(k, 0, z, err))
                return false;
            for (int32_t p = 0; most_frames && p < k->present_count; p++) {
                if (w->result.parts == most_frames)
                    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                                   "the labels need over the limit of %" PRId64
                                   " frames, which is all that a SEG of this size holds",
                                   most_frames);
                w->parts[w->result.parts++] = (vx_segment_part){k->present[p], .plane = (int32_t)z};
            }
        }
    /* Neither kind may be without a segment, nor a SEG without a frame. */
    if (!k->count)
        w->segments[k->count++] = (vx_segment){.label = 1, .colour = {-1}};
    w->result.parts = VX_MAX(w->result.parts, most_frames > 0);
    w->result.segments = k->count;
    number_segments(k);
    return true;
}

static bool name_segments(const work *k, voxcl_error *err) {
    const vx_writing *w = k->w;
    if (w->options->dicom_names &&
        !vx_names_apply(w->options->dicom_names, w->segments, k->count, err))
        return false;
    for (vx_segment *segment = w->segments; segment < w->segments + k->count; segment++) {
        vx_segment_complete(segment);
        if (strlen(segment->name) > LONGEST_NAME || strchr(segment->name, '\\'))
            vx_warn(&w->options->listener,
                    "%s: other programs will show the name of label %d changed, since DICOM allows "
                    "%d bytes and no backslash",
                    w->path, segment->label, LONGEST_NAME);
    }
    return true;
}

static void set_bits(uint8_t *bits, int64_t from, int64_t to) {
    for (; from < to && from % 8; from++)
        bits[from / 8] |= (uint8_t)(1 << from % 8);
    memset(bits + from / 8, 0xff, (size_t)((to - from) / 8));
    for (from += (to - from) / 8 * 8; from < to; from++)
        bits[from / 8] |= (uint8_t)(1 << from % 8);
}

/* `starts` has the first bit of each segment's frame. */
static void pack_plane(const work *k, const int64_t *starts, uint8_t *bits) {
    for (const int32_t *segment = k->present; segment < k->present + k->present_count; segment++)
        for (const vx_pixel_run *run = k->first[*segment]; run; run = run->next) {
            const int64_t row = starts[*segment] + run->y * k->w->view.grid.size[0];
            set_bits(bits, row + run->from, row + run->to);
        }
}

/* A frame need not end with a byte, so the last bits of a plane wait for the next. */
static bool write_frames(work *k, voxcl_error *err) {
    vx_writing *w = k->w;
    const int64_t pixels = w->view.grid.size[0] * w->view.grid.size[1];
    int64_t starts[VX_MOST_SEGMENTS], used = 0, written = 0;
    uint8_t *bits = vx_allocate((size_t)(pixels * VX_MIN(k->count, w->result.parts) / 8 + 8), err);
    vx_output *output = bits && vx_writing_encode(w, err) ? vx_writing_next(w, err) : NULL;
    for (int32_t p = 0; output && p < w->result.parts && err->code == VOXCL_OK;) {
        const int32_t z = w->parts[p].plane;
        for (; p < w->result.parts && w->parts[p].plane == z; p++, used += pixels)
            starts[w->parts[p].segment] = used;
        for (int32_t layer = 0; layer < w->view.desc->components; layer++)
            if (load_plane(k, z, layer, err))
                pack_plane(k, starts, bits);
        const int64_t bytes = p < w->result.parts
                                  ? used / 8
                                  : vx_round_up(written + vx_divide_up(used, 8), 2) - written;
        if (report(k, 1, z, err))
            vx_output_write(output, bits, (size_t)bytes, err);
        written += bytes;
        const uint8_t waiting = bits[bytes];
        memset(bits, 0, (size_t)bytes + 1);
        bits[0] = waiting;
        used %= 8;
    }
    free(bits);
    return err->code == VOXCL_OK;
}

static bool trace_plane(work *k, int32_t z, int32_t layer, vx_tracing *tracing, voxcl_error *err) {
    bool traced = load_plane(k, z, layer, err);
    for (int32_t p = 0; traced && p < k->present_count; p++)
        traced = vx_trace_outlines(tracing, k->first[k->present[p]], k->w->view.grid.size,
                                   (vx_segment_part){k->present[p], .plane = z}, err);
    return traced;
}

static bool write_contours(work *k, voxcl_error *err) {
    vx_writing *w = k->w;
    vx_tracing tracing = {0};
    bool between = false;
    for (int32_t z = 0; z < w->view.grid.size[2] && err->code == VOXCL_OK && report(k, 1, z, err);
         z++)
        for (int32_t layer = 0;
             layer < w->view.desc->components && trace_plane(k, z, layer, &tracing, err); layer++)
            between |= k->present_count && !w->planes[z].coincides;
    free(tracing.edges);
    free(w->parts);
    w->parts = tracing.parts;
    w->corners = tracing.corners;
    w->result.parts = (int32_t)tracing.part_count;
    w->result.points = (int32_t)tracing.corner_count;
    if (err->code == VOXCL_OK && between)
        vx_warn(&w->options->listener,
                "%s: some contours lie off the series' slices, where planning systems may drop "
                "them: %s",
                w->path,
                w->like.layout.uneven ? "the series is unevenly spaced"
                                      : "resample the labels with the series as --like first");
    return err->code == VOXCL_OK && vx_writing_encode(w, err) && vx_writing_next(w, err);
}

bool vx_write_labels(vx_writing *w, voxcl_error *err) {
    const voxcl_image_desc *desc = w->view.desc;
    if (desc->frames > 1 || desc->colour > VOXCL_COLOUR_GREY)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "a label map for DICOM cannot have %s",
                       desc->frames > 1 ? "several frames" : "colour");
    const size_t width = (size_t)w->view.grid.size[0];
    work *k = vx_allocate(sizeof *k, err);
    if (!k)
        return false;
    k->w = w;
    k->row = vx_allocate(width * sizeof(double), err);
    k->reals = vx_allocate(width * sizeof *k->reals, err);
    k->labels = vx_allocate(width * sizeof *k->labels, err);
    k->runs = vx_allocate(width * (size_t)w->view.grid.size[1] * sizeof *k->runs, err);
    w->segments = vx_allocate(VX_MOST_SEGMENTS * sizeof *w->segments, err);
    if (err->code == VOXCL_OK && vx_segments_from_keys(w->image, w->segments, &k->count, err)) {
        index_segments(k);
        if (survey(k, err) && name_segments(k, err))
            (w->result.kind == VX_DICOM_SEG ? write_frames : write_contours)(k, err);
    }
    free(k->row);
    free(k->reals);
    free(k->labels);
    free(k->runs);
    free(k);
    return err->code == VOXCL_OK;
}
