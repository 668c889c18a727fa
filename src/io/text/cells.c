#include "io/text/cells.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92" /* U+2212, as in typeset text */

enum {
    LONGEST_NUMBER = 400 /* the largest double, written out */
};

static bool is_line_end(char c) {
    return c == '\0' || c == '\r' || c == '\n';
}

/* Each language has its own words, all in capitals. A narrow column is saved as ####. */
static bool is_error_value(const char *text) {
    size_t length = 1;
    for (; !is_line_end(text[length]) && !strchr(" \t,;\"", text[length]); length++)
        if (text[length] >= 'a' && text[length] <= 'z')
            return vx_starts_with(text, "#n/a");
    if (length < 3 || strchr(DIGITS "+-.", text[1]))
        return false;
    const char *gap = text + length, *next = gap + strspn(gap, " \t,;\"");
    const bool before_value = !is_line_end(*next) && strchr(DIGITS "+-.#", *next);
    if (strchr("!?", gap[-1]) || memchr(text, '/', length))
        return before_value || *gap != ' ' || is_line_end(*next);
    return before_value && *gap != ' ';
}

bool vx_is_comment(const char *text) {
    return text[0] == '#' ? !is_error_value(text) : text[0] == '/' && text[1] == '/';
}

vx_rows vx_rows_of(const char *text) {
    return (vx_rows){text + vx_mark_length(text), 1, VX_BLANKS};
}

void vx_rows_skip(vx_rows *rows) {
    rows->next += strcspn(rows->next, "\r\n");
    rows->next += rows->next[0] == '\r';
    rows->next += rows->next[0] == '\n';
    rows->line++;
}

/* Spreadsheets save an empty row as separators alone. */
bool vx_rows_find(vx_rows *rows) {
    for (; *rows->next; vx_rows_skip(rows)) {
        const char *first = rows->next + strspn(rows->next, " \t,;\"");
        if (!is_line_end(*first) && !vx_starts_with(first, "sep="))
            return true;
    }
    return false;
}

char vx_separator_of(const char *line) {
    bool quoted = false, semicolon = false, comma = false, tab = false, words = false;
    line += strspn(line, " ");
    for (const char *c = line; !is_line_end(*c); c++) {
        if (!quoted && c > line && strchr(" \t", c[-1]) && vx_is_comment(c))
            break;
        quoted ^= *c == '"';
        words |= !strchr(DIGITS "+-.,eE \t", *c);
        semicolon |= !quoted && *c == ';';
        comma |= !quoted && *c == ',';
        tab |= !quoted && *c == '\t' && c > line && c[-1] != ',' && !strchr(" \t", c[1]);
    }
    if (semicolon)
        return ';';
    if (tab)
        return words ? '\t' : VX_BLANKS;
    return comma ? ',' : VX_BLANKS;
}

static bool read_quoted(vx_rows *rows, vx_span *cell, voxcl_error *err) {
    const char *c = rows->next + 1;
    int lines = 0;
    *cell = (vx_span){c, c + strcspn(c, "\"\r\n")};
    for (; c[0] != '"' || c[1] == '"'; c += 1 + (c[0] == '"')) {
        if (!c[0])
            return vx_fail(err, VOXCL_ERROR_FORMAT, "a quotation mark is not closed");
        lines += c[0] == '\n';
    }
    cell->end = c;
    rows->next = c + 1;
    rows->line += lines;
    return true;
}

static bool ends_cell(const vx_rows *rows, char c) {
    return is_line_end(c) || c == rows->separator || (rows->separator == VX_BLANKS && c == '\t');
}

bool vx_rows_read(vx_rows *rows, vx_row *row, voxcl_error *err) {
    const char *padding = rows->separator == '\t' ? " " : " \t";
    bool whole = true;
    for (row->count = 0;; rows->next++) {
        rows->next += strspn(rows->next, padding);
        if (rows->separator == VX_BLANKS &&
            (is_line_end(*rows->next) || (row->count && vx_is_comment(rows->next))))
            break;
        if (row->count == VX_MOST_COLUMNS) {
            whole = vx_fail(err, VOXCL_ERROR_FORMAT, "more than %d columns", VX_MOST_COLUMNS);
            break;
        }
        vx_span *cell = &row->cells[row->count++];
        *cell = (vx_span){rows->next, rows->next};
        if (*rows->next == '"' && !(whole = read_quoted(rows, cell, err)))
            break;
        for (; !ends_cell(rows, *rows->next); rows->next++)
            if (!strchr(padding, *rows->next))
                cell->end = rows->next + 1;
        if (is_line_end(*rows->next))
            break;
    }
    vx_rows_skip(rows);
    return whole;
}

const char *vx_cell_text(vx_span cell, char *text, size_t size) {
    size_t length = 0;
    const bool fits = (size_t)(cell.end - cell.start) < size;
    for (const char *c = cell.start; fits && c < cell.end; c += 1 + (c[0] == '"' && c[1] == '"'))
        text[length++] = *c;
    text[length] = '\0';
    return text;
}

bool vx_cell_number(vx_span cell, double *value) {
    char word[LONGEST_NUMBER], *end;
    vx_cell_text(cell, word, sizeof word);
    vx_clean_text(word);
    char *number = vx_trim(word), *comma = strchr(number, ',');
    if (vx_starts_with(number, MINUS_SIGN))
        *(number += strlen(MINUS_SIGN) - 1) = '-';
    if (comma && comma[1])
        *comma = '.';
    *value = vx_strtod(number, &end);
    return end != number && !*end && !isinf(*value) && !strpbrk(number, "xX");
}

static void note_mark(vx_span number, char mark, int line, struct vx_mark *seen) {
    const char *at = memchr(number.start, mark, (size_t)(number.end - number.start));
    if (!at)
        return;
    const char *first = number.start + strspn(number.start, "+-" MINUS_SIGN);
    seen->line = seen->line ? seen->line : line;
    seen->is_decimal |= at == first || at - first > 3 || *first == '0' || number.end - at != 4 ||
                        strspn(at + 1, DIGITS) != 3;
}

void vx_marks_note(vx_marks *seen, vx_span number, int line) {
    note_mark(number, '.', line, &seen->point);
    note_mark(number, ',', line, &seen->comma);
}

bool vx_marks_agree(const vx_marks *seen, voxcl_error *err) {
    return !seen->comma.line || !seen->point.line ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "line %d has a comma in a number and line %d a point; save the numbers with "
                   "one decimal mark and no thousands separator",
                   seen->comma.line, seen->point.line);
}

/* It begins with =, +, - or @, and is no number. */
static bool is_formula(vx_span cell) {
    while (cell.start < cell.end && (unsigned char)*cell.start <= ' ')
        cell.start++;
    double number;
    return cell.end - cell.start > 1 && strchr("=+-@", *cell.start) &&
           !vx_cell_number(cell, &number);
}

bool vx_write_without_formulas(FILE *out, const char *table, char separator, voxcl_error *err) {
    vx_rows rows = vx_rows_of(table);
    rows.separator = separator;
    vx_row row;
    voxcl_error problem = {0};
    while (*rows.next) {
        const bool is_prose = separator == VX_BLANKS &&
                              (vx_starts_with(rows.next, "# ") || vx_starts_with(rows.next, "//"));
        /* A comment may leave a quotation mark open. */
        if (!vx_rows_read(&rows, &row, &problem) && row.count == VX_MOST_COLUMNS)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "more than %d columns", VX_MOST_COLUMNS);
        for (int c = 0; c < row.count && !is_prose; c++) {
            if (!is_formula(row.cells[c]))
                continue;
            fwrite(table, 1, (size_t)(row.cells[c].start - table), out);
            fputc('\'', out);
            table = row.cells[c].start;
        }
    }
    fputs(table, out);
    return true;
}
