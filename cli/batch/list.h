/* A list of files, which is split in place. It prints nothing. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "cli.h"

enum {
    MOST_COLUMNS = 1024
};

/* A plain list is a table whose one column is "input". */
typedef struct file_list {
    const char *names[MOST_COLUMNS];
    size_t column_count, input_column, row_count;
    struct list_row {
        size_t line, cell_count;
        const char **cells;
    } * rows;
    const char **cells;
    char problem[200];
} file_list;

/* `text` has a NUL after its `size` bytes, and must outlive the list. `is_table` says that
 * the file's name promises columns. On failure `problem` says why. */
bool list_parse(char *text, size_t size, bool is_table, file_list *list);
const char *list_cell(const file_list *list, size_t row, size_t column); /* never NULL */
void list_release(file_list *list);

#endif
