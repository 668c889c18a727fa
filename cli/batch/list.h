/* The two kinds of text that pipelines come with: a step's words, and a list of files.
 * Both are cut up in place, and neither prints. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "cli.h"

enum {
    MOST_COLUMNS = 1024
};

/* words.c: splits at blanks, with a shell's quotes and backslashes and none of its expansions.
 * `words` needs room for strlen(text) / 2 + 1. Gives the count, or -1 if a quote is left open. */
int split_words(char *text, char **words);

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

/* list.c. `text` has a NUL after its `size` bytes, and must outlive the list. `is_table` says that
 * the file's name promises columns. On failure `problem` says why. */
bool list_parse(char *text, size_t size, bool is_table, file_list *list);
const char *list_cell(const file_list *list, size_t row, size_t column); /* never NULL */
void list_release(file_list *list);

#endif
