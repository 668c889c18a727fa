/* The points of a table or of an elastix point file, and where their numbers stand in its text. */
#ifndef VX_POINT_LIST_H
#define VX_POINT_LIST_H

#include "io/text/cells.h"

typedef struct vx_point_list {
    size_t count;
    int dimensions;
    double *values; /* `dimensions` for each point, as they are written */
    vx_span *spans; /* one for each value */
    char **labels;  /* one for each point, or NULL */
    bool is_elastix, are_indices, is_ras, has_decimal_comma;
    char separator;
    vx_span keyword; /* elastix's "point" or "index"; empty, where it belongs, if it is left out */
    int line;        /* of an error */
} vx_point_list;

/* The list points into `text`. Release it also after a failure. */
bool vx_point_list_parse(const char *text, vx_point_list *list, voxcl_error *err);
void vx_point_list_release(vx_point_list *list);

#endif
