#include "io/table_file.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/format.h"

enum {
    LONGEST_VALUE = 32,
    LONGEST_ESCAPE = 6, /* of a byte of text */
    LONGEST_CELL = 80   /* with its column's name, and what stands around them */
};

bool vx_table_can_write(const char *path, voxcl_error *err) {
    return vx_ends_with(path, ".csv") || vx_ends_with(path, ".json")
               ? vx_folder_is_writable(path, err)
               : vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s: a table needs a name in .json or .csv",
                         path);
}

/* An apostrophe keeps a spreadsheet from taking it for a formula. */
static char *put_csv_text(char *next, const char *text) {
    if (!text[strspn(text, "abcdefghijklmnopqrstuvwxyz")])
        return stpcpy(next, text);
    const char first = text[strspn(text, " \t\r\n")];
    next = stpcpy(next, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (; *text; text++)
        next = *text == '"' ? stpcpy(next, "\"\"") : mempcpy(next, text, 1);
    return stpcpy(next, "\"");
}

/* What is not UTF-8 is taken for Latin-1. */
static char *put_json_text(char *next, const char *text) {
    json_t *as_utf8 = json_string(text);
    *next++ = '"';
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == '"' || *c == '\\' || (*c > 127 && !as_utf8))
            next += sprintf(next, "\\u%04x", *c);
        else
            *next++ = (char)*c;
    json_decref(as_utf8);
    return stpcpy(next, "\"");
}

static char *put_value(char *next, const voxcl_column *column, const void *cell, bool json) {
    if (column->names)
        return (json ? put_json_text : put_csv_text)(next, column->names[*(const int32_t *)cell]);
    if (column->type == VOXCL_UINT8)
        return stpcpy(next, *(const bool *)cell ? "true" : "false");
    if (column->type != VOXCL_FLOAT64)
        vx_format(next, LONGEST_VALUE, "%" PRId64,
                  column->type == VOXCL_INT32 ? *(const int32_t *)cell : *(const int64_t *)cell);
    else if (isfinite(*(const double *)cell))
        vx_format_exactly(next, *(const double *)cell + 0.0);
    else
        return stpcpy(next, json ? "null" : "nan");
    return strchr(next, '\0');
}

static void put_csv(char *next, const voxcl_table *table) {
    for (size_t line = 0; line <= table->row_count; line++)
        for (size_t c = 0; c < table->column_count; c++) {
            const voxcl_column *column = &table->columns[c].info;
            next = line ? put_value(next, column, voxcl_table_cell(table, line - 1, c), false)
                        : stpcpy(next, column->name);
            *next++ = c + 1 < table->column_count ? ',' : '\n';
        }
}

static void put_json(char *next, const voxcl_table *table) {
    const bool alone = table->is_record;
    next = stpcpy(next, alone ? "" : "[");
    for (size_t row = 0; row < table->row_count; row++) {
        next = stpcpy(next, alone ? "{\n  " : row ? ",\n  {" : "\n  {");
        for (size_t c = 0; c < table->column_count; c++) {
            const voxcl_column *column = &table->columns[c].info;
            next = stpcpy(next, c == 0 ? "\"" : alone ? ",\n  \"" : ", \"");
            next = stpcpy(stpcpy(next, column->name), "\": ");
            next = put_value(next, column, voxcl_table_cell(table, row, c), true);
        }
        next = stpcpy(next, alone ? "" : "}");
    }
    stpcpy(next, alone ? "\n}\n" : "\n]\n");
}

char *vx_table_text(const voxcl_table *table, const char *path, voxcl_error *err) {
    size_t size = (table->row_count + 1) * table->column_count * LONGEST_CELL;
    for (size_t c = 0; c < table->column_count; c++) {
        const char *const *names = table->columns[c].info.names;
        for (size_t row = 0; names && row < table->row_count; row++)
            size +=
                LONGEST_ESCAPE * strlen(names[*(const int32_t *)voxcl_table_cell(table, row, c)]);
    }
    char *text = vx_allocate(size, err);
    if (text)
        (vx_ends_with(path, ".json") ? put_json : put_csv)(text, table);
    return text;
}
