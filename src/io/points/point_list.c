#include "io/points/point_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/points/layout.h"

typedef struct reader {
    vx_rows rows;
    vx_row row;
    vx_point_layout layout;
    vx_marks marks;
    double sums[3];
    size_t capacity;
    vx_point_list *list;
} reader;

static bool find_row(reader *r) {
    const bool found = vx_point_row_find(&r->rows, &r->layout);
    if (found)
        r->list->line = r->rows.line;
    return found;
}

static bool grow(reader *r, voxcl_error *err) {
    vx_point_list *list = r->list;
    r->capacity = 2 * r->capacity + 64;
    double *values = realloc(list->values, 3 * r->capacity * sizeof *values);
    list->values = values ? values : list->values;
    vx_span *spans = realloc(list->spans, 3 * r->capacity * sizeof *spans);
    list->spans = spans ? spans : list->spans;
    const bool has_labels = r->layout.label_column;
    char **labels =
        has_labels ? (char **)realloc((void *)list->labels, r->capacity * sizeof *labels) : NULL;
    list->labels = labels ? labels : list->labels;
    return (values && spans && (labels || !has_labels)) ||
           vx_fail(err, VOXCL_ERROR_MEMORY, "too many points for the memory");
}

/* A damaged coordinate in the first row would pass for a name, and leave 2D points. */
static bool check_guess(const reader *r, voxcl_error *err) {
    const int *columns = r->layout.columns;
    double value;
    for (int c = columns[0] - 1;
         r->layout.is_guessed && r->layout.dimensions == 2 && c <= columns[1] + 1; c += 3)
        if (c >= 0 && c < r->row.count && vx_cell_number(r->row.cells[c], &value))
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "column %d has a number here, but not in the first row; mend that row, "
                           "or add a header that names x and y",
                           c + 1);
    return true;
}

/* A spreadsheet's last row, which is named so and holds the sums of the others. */
static bool is_total(const reader *r, const double *point) {
    char name[8];
    vx_cell_text(r->row.cells[0], name, sizeof name);
    bool sums = r->list->count > 1 && (vx_starts_with(name, "total") || vx_same_text(name, "sum"));
    for (int a = 0; sums && a < r->list->dimensions; a++)
        sums = fabs(point[a] - r->sums[a]) < 0.01 * (double)r->list->count;
    return sums;
}

static bool add_point(reader *r, voxcl_error *err) {
    vx_point_list *list = r->list;
    const int *columns = r->layout.columns, wanted = r->layout.column_count, count = r->row.count;
    if (count != wanted)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "this row has %d values, but the first has %d%s",
                       count, wanted,
                       list->separator == ',' && count > wanted ? ": write decimals with a point"
                                                                : "");
    if (!check_guess(r, err) || (list->count == r->capacity && !grow(r, err)))
        return false;
    for (int a = 0; a < list->dimensions; a++) {
        const size_t at = list->count * (size_t)list->dimensions + (size_t)a;
        const vx_span cell = list->spans[at] = r->row.cells[columns[a]];
        if (!vx_cell_number(cell, &list->values[at]))
            return vx_fail_number(cell, err);
        vx_marks_note(&r->marks, cell, list->line);
    }
    const double *point = list->values + list->count * (size_t)list->dimensions;
    if (is_total(r, point))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "this row holds totals, not a point; remove it");
    for (int a = 0; a < list->dimensions; a++)
        r->sums[a] += point[a];
    if (list->labels) {
        const vx_span cell = r->row.cells[r->layout.label_column - 1];
        const size_t room = (size_t)(cell.end - cell.start) + 1;
        list->labels[list->count] = vx_allocate(room, err);
        if (!list->labels[list->count])
            return false;
        vx_cell_text(cell, list->labels[list->count], room);
    }
    list->count++;
    return (r->marks.point.is_decimal && r->marks.comma.is_decimal) ||
           vx_marks_agree(&r->marks, err);
}

static bool read_points(reader *r, voxcl_error *err) {
    vx_point_list *list = r->list;
    if (!vx_point_layout_find(&r->rows, &r->layout, err)) {
        list->line = r->rows.line;
        return false;
    }
    if (!r->layout.column_count)
        return list->is_elastix || vx_fail(err, VOXCL_ERROR_FORMAT, "the file holds no points");
    list->dimensions = r->layout.dimensions;
    list->is_ras = r->layout.is_ras;
    list->separator = r->rows.separator;
    while (find_row(r))
        if (!vx_rows_read(&r->rows, &r->row, err) || !add_point(r, err))
            return false;
    list->has_decimal_comma = list->separator != ',' && r->marks.comma.line;
    return true;
}

/* elastix's files begin with "point" or "index", or leave out the latter, and then the count. */
static bool read_elastix_head(reader *r, double *promised, voxcl_error *err) {
    vx_point_list *list = r->list;
    const vx_rows top = r->rows;
    if (!find_row(r) || vx_separator_of(r->rows.next) == ',') {
        r->rows = top;
        return true;
    }
    const char *start = r->rows.next;
    char word[32];
    if (!vx_rows_read(&r->rows, &r->row, err))
        return false;
    const vx_span *cells = r->row.cells;
    const bool is_point = vx_same_text(vx_cell_text(cells[0], word, sizeof word), "point"),
               has_keyword = is_point || vx_same_text(word, "index");
    const bool has_count = r->row.count == 1 + has_keyword && !strchr(word, ',') &&
                           vx_cell_number(cells[has_keyword], promised);
    if (!has_count && !(has_keyword && r->row.count == 1)) {
        r->rows = top;
        return true;
    }
    list->is_elastix = true;
    list->are_indices = !is_point;
    list->keyword = has_keyword ? cells[0] : (vx_span){start, start};
    return has_count ||
           (find_row(r) && vx_rows_read(&r->rows, &r->row, err) && r->row.count == 1 &&
            vx_cell_number(cells[0], promised)) ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "the number of points must follow \"%s\"", word);
}

bool vx_point_list_parse(const char *text, vx_point_list *list, voxcl_error *err) {
    *list = (vx_point_list){.dimensions = 3, .line = 1, .separator = VX_BLANKS};
    reader r = {.rows = vx_rows_of(text), .list = list};
    double promised = 0;
    if (!read_elastix_head(&r, &promised, err))
        return false;
    const int count_line = list->line;
    if (!read_points(&r, err))
        return false;
    list->line = count_line;
    return !list->is_elastix || promised == (double)list->count ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "the count is %.10g, but %zu points follow", promised,
                   list->count);
}

void vx_point_list_release(vx_point_list *list) {
    for (size_t p = 0; list->labels && p < list->count; p++)
        free(list->labels[p]);
    free((void *)list->labels);
    free(list->values);
    free(list->spans);
}
