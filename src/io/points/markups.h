/* Slicer's .mrk.json: point lists, lines, angles, curves, planes and boxes. Errors name the file.
 */
#ifndef VX_MARKUPS_H
#define VX_MARKUPS_H

#include <jansson.h>

#include "io/points/point_list.h"
#include "voxcl/points.h"

bool vx_is_markups(const char *text, const char *path);

/* Gives the root, to json_decref(). `list` gets the control points of all markups, in LPS
 * millimetres, and NaN for those that are not placed. Release it also after a failure. */
json_t *vx_markups_parse(const char *text, const char *path, vx_point_list *list, voxcl_error *err);

/* Puts `moved` in the place of those points, and takes the markups' other geometry along. */
bool vx_markups_save_moved(json_t *root, const double *moved, const voxcl_transform *transform,
                           const voxcl_points_options *options, const char *path, voxcl_error *err);

/* As one point list. */
bool vx_markups_save_points(const voxcl_points *points, const char *path, voxcl_error *err);

/* What the reader and the writer share. */

/* The factors from a markup's coordinates to LPS millimetres. */
bool vx_markup_scale(const json_t *markup, double scale[3], voxcl_error *err);

/* False unless `key` holds a list of so many numbers. */
bool vx_markup_numbers(const json_t *object, const char *key, size_t count, double *values);

/* In the markup's coordinates. False if the control point is not placed. */
bool vx_markup_position(const json_t *point, double position[3]);

#endif
