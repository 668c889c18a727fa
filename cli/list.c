/* Lists of files and CSV tables, as editors and spreadsheets save them. */
#include "list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct reader {
    char *next;
    size_t line;
    char separator; /* NUL where a line is one cell */
    bool unclosed;
} reader;

static bool is_blank(const reader *in, char letter) {
    return letter == ' ' || (letter == '\t' && in->separator != '\t');
}

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

/* Copies a quoted cell's text to `to`, and returns its end. */
static char *unquote(reader *in, char *to) {
    for (in->next++; *in->next && (*in->next != '"' || in->next[1] == '"'); in->next++) {
        in->next += *in->next == '"';
        in->line += ends_line(in->next);
        *to++ = *in->next;
    }
    in->unclosed = !*in->next;
    in->next += !in->unclosed;
    return to;
}

static const char *read_cell(reader *in, bool *is_last) {
    while (is_blank(in, *in->next))
        in->next++;
    char *const cell = in->next;
    char *end = *cell == '"' ? unquote(in, cell) : cell;
    for (char *to = end; *in->next != in->separator && !strchr("\r\n", *in->next); in->next++) {
        *to++ = *in->next;
        if (!is_blank(in, *in->next))
            end = to;
    }
    *is_last = strchr("\r\n", *in->next) != NULL;
    in->line += *is_last;
    in->next += strncmp(in->next, "\r\n", 2) == 0 ? 2 : *in->next != '\0';
    *end = '\0';
    return cell;
}

/* The next line that holds anything, without its empty last cells. None at the end. */
static struct list_row read_row(reader *in, const char **cells) {
    struct list_row row = {.cells = cells};
    while (*in->next && row.cell_count == 0) {
        row.line = in->line;
        bool is_last = false;
        for (size_t c = 0; !is_last; c++)
            if (*(cells[c] = read_cell(in, &is_last)))
                row.cell_count = c + 1;
    }
    return row;
}

static size_t find_input(const struct list_row *header) {
    size_t column = 0;
    while (column < header->cell_count && strcasecmp(header->cells[column], "input") != 0)
        column++;
    return column;
}

/* Chooses the separator with which the first row names the column "input". False if there is
 * none; `has_columns` then says whether any separator divides that row. */
static bool find_header(reader *in, bool is_table, const char **cells, bool *has_columns) {
    static const char separators[] = {'\0', ',', ';', '\t'};
    const size_t size = strlen(in->next) + 1;
    char *copy = allocate(size, 1);
    bool found = false;
    for (size_t s = 0; s < sizeof separators && !found; s++) {
        reader trial = {.next = memcpy(copy, in->next, size), .separator = separators[s]};
        const struct list_row header = read_row(&trial, cells);
        *has_columns |= header.cell_count > 1;
        /* A plain list may begin with a folder of that name. */
        found = find_input(&header) < header.cell_count && (is_table || header.cell_count > 1);
        if (found)
            in->separator = separators[s];
    }
    free(copy);
    return found;
}

static bool refuse(file_list *list, size_t line, const char *problem) {
    snprintf(list->problem, sizeof list->problem, "line %zu %s", line, problem);
    return false;
}

static bool read_header(reader *in, bool is_table, file_list *list) {
    bool has_columns = false;
    if (!find_header(in, is_table, list->cells, &has_columns)) {
        list->names[list->column_count++] = "input";
        return !(is_table && has_columns) ||
               refuse(list, in->line,
                      "must name the columns, and call that of the images \"input\"");
    }
    const struct list_row header = read_row(in, list->cells);
    if (header.cell_count > MOST_COLUMNS)
        return refuse(list, header.line, "has more than 1024 columns");
    for (size_t c = 0; c < header.cell_count; c++)
        list->names[c] = header.cells[c];
    list->column_count = header.cell_count;
    list->input_column = find_input(&header);
    return !in->unclosed || refuse(list, header.line, "opens a quote that never closes");
}

static size_t count_of(const char *text, const char *letters) {
    size_t count = 0;
    for (; (text = strpbrk(text, letters)); text++)
        count++;
    return count;
}

bool list_parse(char *text, size_t size, bool is_table, file_list *list) {
    *list = (file_list){.rows = allocate(count_of(text, "\r\n") + 1, sizeof *list->rows),
                        .cells = allocate(count_of(text, ",;\t\r\n") + 1, sizeof *list->cells)};
    if (strlen(text) != size)
        return refuse(list, 1, "begins a file that is not UTF-8 text; save it as \"CSV UTF-8\"");
    reader in = {.next = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0), .line = 1};
    /* Excel's note of the separator. */
    if (strncasecmp(in.next, "sep=", 4) == 0)
        read_cell(&in, &(bool){false});
    if (!read_header(&in, is_table, list))
        return false;
    for (const char **cells = list->cells;;) {
        const struct list_row row = read_row(&in, cells);
        if (in.unclosed)
            return refuse(list, row.line, "opens a quote that never closes");
        if (row.cell_count > list->column_count)
            return refuse(list, row.line,
                          "has more cells than the header; quote a cell that holds the separator");
        if (row.cell_count == 0)
            return true;
        list->rows[list->row_count++] = row;
        cells += row.cell_count;
    }
}

const char *list_cell(const file_list *list, size_t row, size_t column) {
    return column < list->rows[row].cell_count ? list->rows[row].cells[column] : "";
}

void list_release(file_list *list) {
    free(list->rows);
    free(list->cells);
}
