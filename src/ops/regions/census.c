#include "ops/regions/census.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "model/grid.h"

enum {
    FIRST_SLOTS = 1024,
    GROWTH = 16,
    GPU_SHARE = 16
};

int vx_by_label(const void *a, const void *b) {
    const int32_t first = ((const vx_label_box *)a)->label,
                  second = ((const vx_label_box *)b)->label;
    return (first > second) - (first < second);
}

/* False if the table is too small. */
static bool fill_table(vx_workspace *work, voxcl_image *image, const voxcl_box *whole,
                       vx_buffer *table) {
    extern const vx_source vx_cl_regions_table, vx_cl_regions_census;
    static const vx_source *const sources[] = {VX_REGIONS_SOURCES, &vx_cl_regions_table,
                                               &vx_cl_regions_census, NULL};
    vx_program *program = vx_regions_program(work, sources, image, VX_BY_LABEL, (vx_defines){0});
    const uint32_t slots = (uint32_t)(table->bytes / sizeof(vx_census_slot));
    int32_t is_full = 0;
    vx_pieces pieces;
    if (!vx_workspace_cut(work, whole, (const int64_t[]){1, 1, 1}, &pieces) ||
        !vx_buffer_zero(table, work->err))
        return false;
    for (int64_t p = 0; p < vx_pieces_count(&pieces) && vx_working(work); p++) {
        const voxcl_box box = vx_pieces_at(&pieces, p);
        const vx_window input = vx_window_open(work, image, &box, VOXCL_READ);
        const vx_box_args args = vx_box_args_of(&input);
        const vx_buffer *words = vx_pack_rows(work, program, &input, &args, 0);
        VX_LAUNCH_TASKS(work, program, "regions_census", vx_word_count(&args), GPU_SHARE,
                        VX_MEMORY(input.buffer), VX_MEMORY(words), VX_MEMORY(table),
                        VX_MEMORY(work->flags), VX_VALUE(args), VX_VALUE(slots));
        vx_piece_end(work);
    }
    vx_move_numbers(work, work->flags, VX_FOUND_TABLE_FULL, 1, &is_full, false);
    if (is_full)
        vx_move_numbers(work, work->flags, VX_FOUND_TABLE_FULL, 1, &(int32_t){0}, true);
    return vx_working(work) && !is_full;
}

typedef struct label_list {
    vx_label_box *labels;
    size_t count;
} label_list;

static void read_table(vx_workspace *work, vx_buffer *table, int64_t frame, label_list *list) {
    const size_t slots = table->bytes / sizeof(vx_census_slot);
    vx_label_box *labels = realloc(list->labels, (list->count + slots) * sizeof *labels);
    if (!labels) {
        vx_fail(work->err, VOXCL_ERROR_MEMORY, "out of memory for a list of labels");
        return;
    }
    list->labels = labels;
    vx_census_slot *found = vx_allocate(table->bytes, work->err);
    const bool is_read = found && vx_buffer_to_table(table, found, work->err);
    for (size_t s = 0; is_read && s < slots; s++) {
        vx_label_box *next = &labels[list->count];
        *next = (vx_label_box){found[s].label, found[s].label, {.frame = frame}};
        for (int a = 0; a < 3; a++) {
            next->box.start[a] = INT32_MAX - found[s].inverted_start[a];
            next->box.size[a] = found[s].end[a] - next->box.start[a];
        }
        list->count += next->label != 0;
    }
    free(found);
}

static void add_frame(vx_workspace *work, voxcl_image *image, int64_t frame, label_list *list) {
    const size_t most = VX_MAX(work->table_bytes / sizeof(vx_census_slot), 1);
    voxcl_box whole = vx_grid_box(&voxcl_image_describe(image)->grid);
    whole.frame = frame;
    bool is_filled = false;
    for (size_t slots = FIRST_SLOTS; !is_filled && vx_working(work); slots *= GROWTH) {
        vx_buffer *table = vx_buffer_create(
            work->job->ctx, VX_MIN(slots, most) * sizeof(vx_census_slot), work->err);
        if ((is_filled = table && fill_table(work, image, &whole, table)))
            read_table(work, table, frame, list);
        else if (slots >= most)
            vx_fail(work->err, VOXCL_ERROR_UNSUPPORTED,
                    "the image has too many labels: with a memory budget of %" PRIu64
                    " bytes, %s takes about %zu",
                    work->budget, work->job->op->info.name, most / 2);
        vx_buffer_release(table);
    }
}

vx_label_box *vx_census(vx_workspace *work, voxcl_image *image, int64_t first_frame, int frames,
                        size_t *count) {
    label_list list = {0};
    for (int f = 0; f < frames; f++)
        add_frame(work, image, first_frame + f, &list);
    if ((*count = vx_working(work) ? list.count : 0) > 0)
        qsort(list.labels, list.count, sizeof *list.labels, vx_by_label);
    return list.labels;
}
