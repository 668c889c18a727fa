#include "io/points/point_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    MOST_COLUMNS = 1024,
    LONGEST_WORD = 128,
    BLANKS = ' ' /* as a separator: any run of spaces and tabs */
};

typedef struct reader {
    const char *next;
    int next_line;
    const char *comment; /* the text of the last one that began with # */
    char separator;
    vx_span fields[MOST_COLUMNS]; /* of the current row, without quotes and padding */
    int field_count;
    int columns[3], column_count;
    size_t capacity;
    vx_point_list *list;
} reader;

static bool is_line_end(char c) {
    return c == '\0' || c == '\r' || c == '\n';
}

static bool is_comment(const char *text) {
    return text[0] == '#' || (text[0] == '/' && text[1] == '/');
}

static void skip_line(reader *r) {
    r->next += strcspn(r->next, "\r\n");
    r->next += r->next[0] == '\r';
    r->next += r->next[0] == '\n';
    r->next_line++;
}

/* False at the end of the text. Spreadsheets save an empty row as separators alone. */
static bool find_row(reader *r) {
    for (; *r->next; skip_line(r)) {
        const char *first = r->next + strspn(r->next, " \t,;");
        if (*first == '#')
            r->comment = first + 1;
        if (!is_line_end(*first) && !is_comment(first) && !vx_starts_with(first, "sep=")) {
            r->list->line = r->next_line;
            return true;
        }
    }
    return false;
}

static char separator_of(const char *line) {
    bool quoted = false, semicolon = false, comma = false, tab = false, words = false;
    for (const char *c = line; !is_line_end(*c) && (quoted || !is_comment(c)); c++) {
        quoted ^= *c == '"';
        words |= !strchr("0123456789+-.,eE \t", *c);
        semicolon |= !quoted && *c == ';';
        comma |= !quoted && *c == ',';
        tab |= !quoted && *c == '\t' && c > line && c[-1] != ',' && !strchr(" \t", c[1]);
    }
    if (semicolon)
        return ';';
    if (tab)
        return words ? '\t' : BLANKS;
    return comma ? ',' : BLANKS;
}

static bool read_quoted(reader *r, vx_span *field, voxcl_error *err) {
    field->start = ++r->next;
    for (; r->next[0] != '"' || r->next[1] == '"'; r->next += 1 + (r->next[0] == '"')) {
        if (!r->next[0])
            return vx_fail(err, VOXCL_ERROR_FORMAT, "a quotation mark is not closed");
        r->next_line += r->next[0] == '\n';
    }
    field->end = r->next++;
    return true;
}

static bool ends_field(const reader *r, const char *c) {
    return is_line_end(*c) || *c == r->separator || (r->separator == BLANKS && *c == '\t');
}

static bool read_row(reader *r, voxcl_error *err) {
    const char *padding = r->separator == '\t' ? " " : " \t";
    for (r->field_count = 0;;) {
        r->next += strspn(r->next, padding);
        if (r->separator == BLANKS && (is_line_end(*r->next) || is_comment(r->next)))
            break;
        if (r->field_count == MOST_COLUMNS)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "more than %d columns", MOST_COLUMNS);
        vx_span *field = &r->fields[r->field_count++];
        *field = (vx_span){r->next, r->next};
        if (*r->next == '"' && !read_quoted(r, field, err))
            return false;
        for (; !ends_field(r, r->next); r->next++)
            if (!strchr(padding, *r->next))
                field->end = r->next + 1;
        if (is_line_end(*r->next))
            break;
        r->next++;
    }
    skip_line(r);
    return true;
}

/* Empty if the field is too long to be a number or a name. */
static const char *word_of(vx_span field, char word[LONGEST_WORD]) {
    const size_t length = (size_t)(field.end - field.start);
    word[0] = '\0';
    return field.start && length < LONGEST_WORD ? strncat(word, field.start, length) : word;
}

static bool to_number(vx_span field, double *value) {
    char word[LONGEST_WORD], *end;
    char *comma = strchr(word_of(field, word), ',');
    if (comma && comma[1])
        *comma = '.';
    *value = vx_strtod(word, &end);
    return end != word && !*end && !isinf(*value) && !strpbrk(word, "xX");
}

static bool fail_number(vx_span field, voxcl_error *err) {
    const int shown = field.end - field.start < 40 ? (int)(field.end - field.start) : 40;
    return vx_fail(err, VOXCL_ERROR_FORMAT, "\"%.*s\" is not a number", shown, field.start);
}

static bool grow(reader *r, voxcl_error *err) {
    vx_point_list *list = r->list;
    r->capacity = 2 * r->capacity + 64;
    double *values = realloc(list->values, 3 * r->capacity * sizeof *values);
    list->values = values ? values : list->values;
    vx_span *spans = realloc(list->spans, 3 * r->capacity * sizeof *spans);
    list->spans = spans ? spans : list->spans;
    return (values && spans) || vx_fail(err, VOXCL_ERROR_MEMORY, "too many points for the memory");
}

static bool add_point(reader *r, voxcl_error *err) {
    vx_point_list *list = r->list;
    if (r->field_count != r->column_count)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "this row has %d values, but the first has %d%s",
                       r->field_count, r->column_count,
                       r->separator == ',' && r->field_count > r->column_count
                           ? ": write decimals with a point"
                           : "");
    if (list->count == r->capacity && !grow(r, err))
        return false;
    for (int a = 0; a < list->dimensions; a++) {
        const size_t at = list->count * (size_t)list->dimensions + (size_t)a;
        const vx_span field = list->spans[at] = r->fields[r->columns[a]];
        if (!to_number(field, &list->values[at]))
            return fail_number(field, err);
        list->has_decimal_comma |=
            r->separator != ',' && memchr(field.start, ',', (size_t)(field.end - field.start));
    }
    list->count++;
    return true;
}

static int column_named(const reader *r, char letter) {
    static const char *const units[] = {"", " (mm)", " [mm]", "_mm"};
    char word[LONGEST_WORD];
    for (int c = 0; c < r->field_count; c++)
        for (size_t u = 0; u < VX_COUNT(units); u++)
            if (vx_starts_with(word_of(r->fields[c], word), (const char[]){letter, '\0'}) &&
                vx_same_text(word + 1, units[u]))
                return c;
    return -1;
}

/* Slicer names its columns after the sides that they point to. */
static bool read_header(reader *r) {
    static const char *const namings[] = {"xyz", "lps", "ras"};
    for (size_t n = 0; n < VX_COUNT(namings); n++) {
        for (int a = 0; a < 3; a++)
            r->columns[a] = column_named(r, namings[n][a]);
        if (r->columns[0] >= 0 && r->columns[1] >= 0) {
            r->list->dimensions = r->columns[2] >= 0 ? 3 : 2;
            r->list->is_ras = namings[n][0] == 'r';
            return true;
        }
    }
    return false;
}

/* With no header, the coordinates are the row's only numbers, side by side. */
static bool find_numbers(reader *r, voxcl_error *err) {
    int found = 0;
    for (int c = 0; c < r->field_count; c++) {
        const vx_span field = r->fields[c];
        double value;
        if (!to_number(field, &value)) {
            if (field.end > field.start && strchr("0123456789+-.", *field.start))
                return fail_number(field, err);
        } else if (found++ < 3) {
            r->columns[found - 1] = c;
        }
    }
    r->list->dimensions = found;
    return ((found == 2 || found == 3) && r->columns[found - 1] == r->columns[0] + found - 1) ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "cannot tell the coordinates: give 2 or 3 numbers a row, with decimal points, "
                   "or a header row that names x, y and z");
}

/* NumPy writes a header as a comment. Slicer's "columns = ..." is none: it may mean RAS. */
static bool read_commented_header(reader *r) {
    if (!r->comment || r->comment[strcspn(r->comment, "=\r\n")] == '=')
        return false;
    reader ahead = *r;
    voxcl_error ignored = {0};
    ahead.next = r->comment;
    ahead.separator = separator_of(r->comment);
    if (!read_row(&ahead, &ignored) || ahead.field_count != r->field_count || !read_header(&ahead))
        return false;
    memcpy(r->columns, ahead.columns, sizeof r->columns);
    return true;
}

static bool read_points(reader *r, voxcl_error *err) {
    if (!find_row(r))
        return r->list->is_elastix || vx_fail(err, VOXCL_ERROR_FORMAT, "the file holds no points");
    r->separator = separator_of(r->next);
    if (!read_row(r, err))
        return false;
    r->column_count = r->field_count;
    if (!read_header(r) &&
        !((read_commented_header(r) || find_numbers(r, err)) && add_point(r, err)))
        return false;
    while (find_row(r))
        if (!read_row(r, err) || !add_point(r, err))
            return false;
    return true;
}

/* elastix's files begin with "point" or "index", or leave out the latter, and then the count. */
static bool read_elastix_head(reader *r, double *promised, voxcl_error *err) {
    vx_point_list *list = r->list;
    const char *start = r->next;
    const int line = r->next_line;
    char word[LONGEST_WORD];
    if (!read_row(r, err))
        return false;
    const bool is_point = vx_same_text(word_of(r->fields[0], word), "point"),
               has_keyword = is_point || vx_same_text(word, "index");
    const bool has_count = r->field_count == 1 + has_keyword && !strchr(word, ',') &&
                           to_number(r->fields[has_keyword], promised);
    if (!has_count && !(has_keyword && r->field_count == 1)) {
        r->next = start;
        r->next_line = line;
        return true;
    }
    list->is_elastix = true;
    list->are_indices = !is_point;
    list->keyword = has_keyword ? r->fields[0] : (vx_span){start, start};
    return has_count ||
           (find_row(r) && read_row(r, err) && r->field_count == 1 &&
            to_number(r->fields[0], promised)) ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "the number of points must follow \"%s\"", word);
}

bool vx_point_list_parse(const char *text, vx_point_list *list, voxcl_error *err) {
    *list = (vx_point_list){.dimensions = 3, .line = 1};
    reader r = {.next = text, .next_line = 1, .separator = BLANKS, .list = list};
    r.next += vx_mark_length(text);
    double promised = 0;
    if (find_row(&r) && separator_of(r.next) != ',' && !read_elastix_head(&r, &promised, err))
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
    free(list->values);
    free(list->spans);
}
