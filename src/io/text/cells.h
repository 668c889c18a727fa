/* Rows, cells and numbers of a table, as people type it and spreadsheets save it. */
#ifndef VX_CELLS_H
#define VX_CELLS_H

#include <stdio.h>

#include "base/error.h"

enum {
    VX_MOST_COLUMNS = 1024,
    VX_BLANKS = ' ' /* as a separator: any run of spaces and tabs */
};

typedef struct vx_span {
    const char *start, *end;
} vx_span;

/* A place in a text, which is not changed. Copy it to come back. */
typedef struct vx_rows {
    const char *next;
    int line; /* of `next` */
    char separator;
} vx_rows;

typedef struct vx_row {
    int count;
    vx_span cells[VX_MOST_COLUMNS]; /* without their quotes and padding */
} vx_row;

/* After the byte order mark. */
vx_rows vx_rows_of(const char *text);

/* Goes past empty rows and Excel's "sep=" line. False at the end of the text. */
bool vx_rows_find(vx_rows *rows);
void vx_rows_skip(vx_rows *rows);

/* A semicolon, a tab, a comma or VX_BLANKS. */
char vx_separator_of(const char *line);

/* Errors do not name the line. */
bool vx_rows_read(vx_rows *rows, vx_row *row, voxcl_error *err);

/* With "" as one quotation mark. Gives `text`, which is empty if the cell does not fit. */
const char *vx_cell_text(vx_span cell, char *text, size_t size);

/* With a decimal point or comma. NaN is a number here, and infinity is not. */
bool vx_cell_number(vx_span cell, double *value);

/* It begins with # or //, and not with a spreadsheet's error value, such as #N/A or #DIV/0!. */
bool vx_is_comment(const char *text);

/* Where the numbers of a table first have a point and a comma, and whether each has shown itself to
 * be decimal: 1,234 may be a thousand and more; 0,234 and 1,25 may not. */
typedef struct vx_marks {
    struct vx_mark {
        int line;
        bool is_decimal;
    } point, comma;
} vx_marks;

void vx_marks_note(vx_marks *seen, vx_span number, int line);

/* Fails if both occur. */
bool vx_marks_agree(const vx_marks *seen, voxcl_error *err);

/* Copies a table, with an apostrophe before each cell that a spreadsheet would compute. */
bool vx_write_without_formulas(FILE *out, const char *table, char separator, voxcl_error *err);

#endif
