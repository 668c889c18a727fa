#include "io/table_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/format.h"

enum {
    LONGEST_VALUE = 32,
    LONGEST_CELL = 80 /* with its column's name, and what stands around them */
};

bool vx_table_can_write(const char *path, voxcl_error *err) {
    return vx_ends_with(path, ".csv") || vx_ends_with(path, ".json")
               ? vx_folder_is_writable(path, err)
               : vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s: a report needs a name in .json or .csv",
                         path);
}

static char *put_value(char *next, const voxcl_column *column, const void *cell, bool json) {
    if (column->names)
        vx_format(next, LONGEST_VALUE, json ? "\"%s\"" : "%s",
                  column->names[*(const int32_t *)cell]);
    else if (column->type == VOXCL_UINT8)
        return stpcpy(next, *(const bool *)cell ? "true" : "false");
    else if (column->type != VOXCL_FLOAT64)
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
    char *text = vx_allocate((table->row_count + 1) * table->column_count * LONGEST_CELL, err);
    if (text)
        (vx_ends_with(path, ".json") ? put_json : put_csv)(text, table);
    return text;
}
