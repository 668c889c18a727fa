#include "io/points/layout.h"

#include <string.h>

#include "base/text.h"

enum {
    MOST_TITLES = 100,
    LONGEST_NAME = 32,
    SLICERS_UNNAMED_COLUMNS = 2
};

static const vx_point_layout no_layout = {0};

bool vx_fail_number(vx_span cell, voxcl_error *err) {
    const int shown = cell.end - cell.start < 40 ? (int)(cell.end - cell.start) : 40;
    return vx_fail(err, VOXCL_ERROR_FORMAT, "\"%.*s\" is not a number", shown, cell.start);
}

/* A spreadsheet quotes a comment that holds its separator. */
static const char *text_of(const vx_rows *rows) {
    return rows->next + strspn(rows->next, " \t,;\"");
}

/* With no cells if it is malformed. */
static void peek(vx_rows rows, char separator, vx_row *row) {
    voxcl_error malformed;
    malformed.code = VOXCL_OK;
    rows.separator = separator;
    if (!vx_rows_read(&rows, row, &malformed))
        row->count = 0;
}

static int count_coordinates(const vx_row *row, const vx_point_layout *layout) {
    int count = 0;
    double value;
    for (int a = 0; a < layout->dimensions && row->count == layout->column_count; a++)
        count += vx_cell_number(row->cells[layout->columns[a]], &value);
    return count;
}

/* Where the # stands in a coordinate's column, it has commented the point out. */
static bool is_named_point(const vx_rows *rows, const vx_point_layout *layout) {
    const char *name = text_of(rows);
    vx_row row;
    peek(*rows, rows->separator, &row);
    for (int a = 0; a < layout->dimensions; a++)
        if (layout->columns[a] < row.count && row.cells[layout->columns[a]].start == name)
            return false;
    if (name[0] != '#' || !layout->column_count)
        return false;
    const bool is_spaced = name[1] == ' ';
    if (name[1 + is_spaced] < '0' || name[1 + is_spaced] > '9')
        return !is_spaced && count_coordinates(&row, layout) > 0;
    return count_coordinates(&row, layout) > 0 ||
           (!is_spaced && row.count > 1 && rows->separator != VX_BLANKS);
}

bool vx_point_row_find(vx_rows *rows, const vx_point_layout *layout) {
    for (; vx_rows_find(rows); vx_rows_skip(rows))
        if (!vx_is_comment(text_of(rows)) || is_named_point(rows, layout))
            return true;
    return false;
}

static int column_named(const vx_row *row, char letter) {
    static const char *const units[] = {"", " (mm)", "(mm)", " [mm]", "[mm]", "_mm"};
    for (int c = 0; c < row->count; c++) {
        char text[LONGEST_NAME];
        vx_cell_text(row->cells[c], text, sizeof text);
        vx_clean_text(text);
        const char *name = vx_trim(text);
        for (size_t u = 0; u < VX_COUNT(units); u++)
            if (vx_starts_with(name, (const char[]){letter, '\0'}) &&
                vx_same_text(name + 1, units[u]))
                return c;
    }
    return -1;
}

static int label_column(const vx_row *row) {
    static const char *const names[] = {"label", "name", "id"};
    char text[LONGEST_NAME];
    for (size_t n = 0; n < VX_COUNT(names); n++)
        for (int c = 0; c < row->count; c++)
            if (vx_same_text(vx_cell_text(row->cells[c], text, sizeof text), names[n]))
                return c + 1;
    return 0;
}

/* Slicer names its columns after the sides that they point to. */
static bool is_header(const vx_row *row, vx_point_layout *layout) {
    static const char *const namings[] = {"xyz", "lps", "ras"};
    for (size_t n = 0; n < VX_COUNT(namings); n++) {
        vx_point_layout named = {.column_count = row->count, .is_ras = namings[n][0] == 'r'};
        for (int a = 0; a < 3; a++)
            named.columns[a] = column_named(row, namings[n][a]);
        named.dimensions = named.columns[2] >= 0 ? 3 : 2;
        if (named.columns[0] >= 0 && named.columns[1] >= 0) {
            *layout = named;
            layout->label_column = label_column(row);
            return true;
        }
    }
    return false;
}

/* The last header before the first point, since a title may speak of x and y too. */
static bool find_header(vx_rows *rows, vx_point_layout *layout, voxcl_error *err) {
    const vx_rows top = *rows;
    vx_rows at = top;
    vx_row row;
    const char *header = NULL;
    for (int n = 0; n < MOST_TITLES && vx_point_row_find(&at, &no_layout); n++, vx_rows_skip(&at)) {
        peek(at, rows->separator, &row);
        if (count_coordinates(&row, layout) > 0)
            break;
        vx_rows after = {at.next, at.line, vx_separator_of(at.next)};
        if (vx_rows_read(&after, &row, &(voxcl_error){0}) && is_header(&row, layout)) {
            header = at.next;
            *rows = after;
        }
    }
    at = (vx_rows){top.next, top.line, rows->separator};
    for (; header && vx_point_row_find(&at, layout) && at.next < header; vx_rows_skip(&at)) {
        peek(at, at.separator, &row);
        if (count_coordinates(&row, layout) == layout->dimensions) {
            *rows = at;
            return vx_fail(err, VOXCL_ERROR_FORMAT, "this point stands above the header row");
        }
    }
    return header;
}

/* With no header, the coordinates are the row's only numbers, side by side. */
static bool find_numbers(const vx_row *row, vx_point_layout *layout, voxcl_error *err) {
    int found = 0;
    for (int c = 0; c < row->count; c++) {
        const vx_span cell = row->cells[c];
        double value;
        if (!vx_cell_number(cell, &value)) {
            if (cell.end > cell.start && strchr("0123456789+-.", *cell.start))
                return vx_fail_number(cell, err);
            if (!layout->label_column && cell.end > cell.start)
                layout->label_column = c + 1;
        } else if (found++ < 3) {
            layout->columns[found - 1] = c;
        }
    }
    if ((found != 2 && found != 3) || layout->columns[found - 1] != layout->columns[0] + found - 1)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "cannot tell the coordinates: give 2 or 3 numbers a row, with decimal "
                       "points, or a header row that names x, y and z");
    layout->is_guessed = true;
    layout->dimensions = found;
    layout->column_count = row->count;
    return true;
}

/* One cell of text, or a sentence. A row of several cells could be a header in unknown words. */
static bool is_title(const vx_rows *at, const vx_rows *next) {
    const char separator = vx_separator_of(next->next), own = vx_separator_of(at->next);
    vx_row row, below;
    peek(*at, (char)(separator == VX_BLANKS ? own : separator), &row);
    peek(*next, separator, &below);
    int filled = 0, numbers = 0;
    double value;
    for (int c = 0; c < row.count; c++) {
        filled += row.cells[c].end > row.cells[c].start;
        numbers += vx_cell_number(row.cells[c], &value);
    }
    if (!filled || *text_of(at) == '#' || vx_cell_number(row.cells[0], &value))
        return false;
    if (separator != VX_BLANKS)
        return filled == 1 && !numbers;
    return numbers < 2 && row.count != below.count;
}

/* What follows "# key =" in a comment from `top` up to `end`. */
static const char *setting(vx_rows top, const char *end, const char *key) {
    for (; vx_rows_find(&top) && top.next < end; vx_rows_skip(&top)) {
        const char *text = text_of(&top), *name = text + strspn(text, "# \t");
        if (*text != '#' || !vx_starts_with(name, key))
            continue;
        const char *after = name + strlen(key) + strspn(name + strlen(key), " \t");
        if (*after == '=')
            return after + 1 + strspn(after + 1, " \t");
    }
    return NULL;
}

static bool is_header_at(const char *text, vx_point_layout *layout) {
    vx_row row;
    peek(vx_rows_of(text), vx_separator_of(text), &row);
    return is_header(&row, layout);
}

/* NumPy writes a header as a comment. Slicer writes "# columns = ...". */
static bool find_commented_header(vx_rows top, const char *end, int column_count,
                                  vx_point_layout *layout) {
    const char *columns = setting(top, end, "columns");
    vx_point_layout named;
    if (columns && is_header_at(columns, &named) && column_count >= named.column_count &&
        column_count <= named.column_count + SLICERS_UNNAMED_COLUMNS) {
        *layout = named;
        layout->column_count = column_count;
        return true;
    }
    for (; vx_rows_find(&top) && top.next < end; vx_rows_skip(&top)) {
        const char *text = text_of(&top);
        if (*text == '#' && text[strcspn(text, "=\r\n")] != '=' && is_header_at(text + 1, &named) &&
            named.column_count == column_count)
            *layout = named;
    }
    return layout->column_count;
}

/* Slicer 3 wrote RAS and did not say so. Slicer 4 wrote 0 for RAS and 1 for LPS. */
static bool find_system(vx_rows top, const char *end, vx_point_layout *layout, voxcl_error *err) {
    const char *system = setting(top, end, "CoordinateSystem");
    if (!system && vx_starts_with(top.next, "# Fiducial List file"))
        system = "RAS";
    if (!system)
        return !setting(top, end, "columns") || layout->is_ras ||
               vx_fail(err, VOXCL_ERROR_FORMAT,
                       "Slicer's points may be RAS or LPS; add the line \"# CoordinateSystem = "
                       "RAS\" or \"= LPS\" above them");
    layout->is_ras = vx_starts_with(system, "RAS") || system[0] == '0';
    return layout->is_ras || vx_starts_with(system, "LPS") || system[0] == '1' ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "the CoordinateSystem must be RAS or LPS");
}

/* Gives the first row that is surely meant as a point, or else the last with a name such as #1. */
static bool find_sample(vx_rows *rows, vx_rows *sample) {
    vx_rows at = *rows;
    if (!vx_point_row_find(&at, &no_layout)) {
        sample->next = NULL;
        for (at = *rows; vx_rows_find(&at); vx_rows_skip(&at))
            if (text_of(&at)[0] == '#' && text_of(&at)[1] >= '0' && text_of(&at)[1] <= '9')
                *sample = at;
        return sample->next;
    }
    for (int n = 0; n < MOST_TITLES; n++) {
        *sample = at;
        vx_rows_skip(&at);
        const vx_rows after = at;
        if (!vx_point_row_find(&at, &no_layout) || !is_title(sample, &at))
            break;
        *rows = after;
    }
    return true;
}

bool vx_point_layout_find(vx_rows *rows, vx_point_layout *layout, voxcl_error *err) {
    const vx_rows top = *rows;
    *layout = no_layout;
    if (find_header(rows, layout, err))
        return find_system(top, rows->next, layout, err);
    vx_rows sample;
    if (err->code != VOXCL_OK || !find_sample(rows, &sample))
        return err->code == VOXCL_OK;
    rows->separator = sample.separator = vx_separator_of(sample.next);
    vx_rows after = sample;
    vx_row row;
    if (vx_rows_read(&after, &row, err) &&
        (find_commented_header(top, sample.next, row.count, layout) ||
         find_numbers(&row, layout, err)) &&
        find_system(top, sample.next, layout, err))
        return true;
    *rows = sample;
    return false;
}
