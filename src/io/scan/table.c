#include "io/scan/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"

char *vx_table_load(const char *path, size_t limit, voxcl_error *err) {
    char *text = vx_file_load_text(path, limit, err);
    if (text)
        vx_clean_text(text);
    return text;
}

/* Whether something other than a comma stands between two of the line's cells. */
static bool has_other_separator(const char *line) {
    for (const char *next = line + strspn(line, " \t[]"); *next;) {
        next += strcspn(next, " \t[];,");
        const size_t gap = strspn(next, " \t[];,");
        if (memchr(next, ';', gap) || (next[gap] && !memchr(next, ',', gap)))
            return true;
        next += gap;
    }
    return false;
}

/* Where a point or a comma is first in a number, and whether it has shown itself to be decimal. */
typedef struct mark {
    int line;
    bool is_decimal;
} mark;

typedef struct marks {
    mark point, comma;
    bool has_semicolons; /* as a spreadsheet has where points group thousands */
} marks;

/* 1,234 may be a thousand and more; 0,234 and 1,25 may not. */
static void note_mark(const char *cell, const char *at, int line, mark *seen) {
    if (!at)
        return;
    cell += strspn(cell, "+-");
    seen->line = seen->line ? seen->line : line;
    seen->is_decimal |=
        at == cell || at - cell > 3 || *cell == '0' || strspn(at + 1, DIGITS) != 3 || at[4];
}

static bool read_cell(char *cell, int line, marks *seen, double *value, voxcl_error *err) {
    char *comma = strchr(cell, ','), *end;
    note_mark(cell, strchr(cell, '.'), line, &seen->point);
    note_mark(cell, comma, line, &seen->comma);
    if (comma)
        *comma = '.';
    *value = vx_strtod(cell, &end);
    if (comma)
        *comma = ',';
    return (end != cell && !*end && isfinite(*value)) ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "line %d: \"%.40s\" is not a finite number%s", line,
                   cell,
                   comma ? "; leave out thousands separators, and separate cells in one way" : "");
}

/* Leaves single blanks between cells, and only those commas that lie within one. */
static void blank_separators(char *line) {
    const bool commas_separate = !has_other_separator(line);
    bool quoted = false;
    for (char *c = line; *c; c++) {
        quoted ^= *c == '"';
        const bool in_cell = (quoted || !commas_separate) && strspn(c + 1, DIGITS) > 0;
        if (strchr("\t;[]\"", *c) || (*c == ',' && !in_cell))
            *c = ' ';
    }
}

/* It begins with a letter, of any script, and not with a number such as NaN. */
static bool is_title(const char *line) {
    line += strspn(line, " ");
    char *end;
    vx_strtod(line, &end);
    const int first = (unsigned char)*line;
    const bool is_letter = first < 0x80 ? (first | 0x20) >= 'a' && (first | 0x20) <= 'z'
                                        : first != 0xe2; /* which begins dashes and minus signs */
    return is_letter && (end == line || !strchr(" ", *end));
}

static bool check_marks(const marks *seen, voxcl_error *err) {
    if (seen->comma.line && seen->point.line)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "line %d has a comma in a number and line %d a point; save the numbers with "
                       "one decimal mark and no thousands separator",
                       seen->comma.line, seen->point.line);
    const bool is_point = seen->has_semicolons && seen->point.line;
    const mark *used = is_point ? &seen->point : &seen->comma;
    if (used->line && !used->is_decimal)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "line %d: a %s before three digits may be a decimal mark or a thousands "
                       "separator; save the numbers with a fourth decimal, or no such separator",
                       used->line, is_point ? "point" : "comma");
    return true;
}

bool vx_table_parse(char *text, vx_table *table, voxcl_error *err) {
    /* Untouched pages cost nothing. */
    *table = (vx_table){.values = vx_allocate((strlen(text) / 2 + 1) * sizeof(double), err)};
    marks seen = {0};
    for (int number = 1; table->values && text; number++) {
        char *line = vx_cut_line(&text), *rest;
        line[strcspn(line, "#")] = '\0';
        seen.has_semicolons |= strchr(line, ';') != NULL;
        blank_separators(line);
        if (line[0] == '%' || vx_starts_with(line, "//") || (!table->rows && is_title(line)))
            continue;
        double *row = table->values + table->rows * table->columns;
        size_t count = 0;
        for (char *cell; (cell = strtok_r(count ? NULL : line, " ", &rest)); count++)
            if (!read_cell(cell, number, &seen, &row[count], err))
                return false;
        if (count && table->rows && count != table->columns)
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "line %d has %zu numbers, and the lines before it have %zu; fill each "
                           "cell that is empty or begins with #, and with decimal "
                           "commas, separate cells by semicolons or tabs",
                           number, count, table->columns);
        table->columns = count ? count : table->columns;
        table->rows += count > 0;
    }
    return table->values && check_marks(&seen, err);
}

bool vx_table_write_row(vx_output *output, const char *before, const double *values, size_t count,
                        const char *between, const char *after, voxcl_error *err) {
    char row[512];
    vx_format(row, sizeof row, "%s", before);
    for (size_t n = 0; n < count; n++) {
        char number[32];
        vx_format_exactly(number, values[n]);
        const size_t used = strlen(row);
        vx_format(row + used, sizeof row - used, "%s%s", number, n + 1 < count ? between : after);
    }
    return !err->code && vx_output_write(output, row, strlen(row), err);
}
