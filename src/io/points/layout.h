/* Finds out which rows and columns of a table hold the coordinates. */
#ifndef VX_POINT_LAYOUT_H
#define VX_POINT_LAYOUT_H

#include "io/text/cells.h"

typedef struct vx_point_layout {
    int dimensions, columns[3];
    int column_count; /* 0 where the table has no rows */
    int label_column; /* from 1; 0 if there is none */
    bool is_ras;
    bool is_guessed; /* from the numbers of the first row */
} vx_point_layout;

/* Sets the rows' separator, and moves them past titles and the header. After a failure they stand
 * at the line to blame. */
bool vx_point_layout_find(vx_rows *rows, vx_point_layout *layout, voxcl_error *err);

/* Goes past comments, though not past a point with a name such as #1. False at the end. */
bool vx_point_row_find(vx_rows *rows, const vx_point_layout *layout);

bool vx_fail_number(vx_span cell, voxcl_error *err);

#endif
