/* A table of single numbers as the text of a .csv or .json file. */
#ifndef VX_TABLE_FILE_H
#define VX_TABLE_FILE_H

#include "model/table.h"

bool vx_table_can_write(const char *path, voxcl_error *err);

/* To free(). JSON has a list of rows, or for a record the one row alone. */
char *vx_table_text(const voxcl_table *table, const char *path, voxcl_error *err);

#endif
