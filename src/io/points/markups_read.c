#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/points/markups.h"
#include "io/text/json.h"

#define BLANKS " \t\r\n"

bool vx_is_markups(const char *text, const char *path) {
    text += vx_mark_length(text);
    text += strspn(text, BLANKS);
    return vx_ends_with(path, ".json") ||
           (text[0] == '{' && text[1 + strspn(text + 1, BLANKS)] == '"');
}

/* "" where the value is no text. */
static const char *text_or(const json_t *value, const char *absent) {
    return !value ? absent : json_is_string(value) ? json_string_value(value) : "";
}

bool vx_markup_scale(const json_t *markup, double scale[3], voxcl_error *err) {
    /* A unit may be a DICOM code: its value, its scheme and its meaning. */
    const json_t *units = json_object_get(markup, "coordinateUnits");
    const char *unit = text_or(json_array_size(units) ? json_array_get(units, 0) : units, "mm"),
               *system = text_or(json_object_get(markup, "coordinateSystem"), "LPS");
    const bool is_ras = strcmp(system, "RAS") == 0, is_micrometres = strcmp(unit, "um") == 0;
    scale[2] = is_micrometres ? 1e-3 : 1;
    scale[0] = scale[1] = is_ras ? -scale[2] : scale[2];
    if (!is_ras && strcmp(system, "LPS") != 0)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "the coordinateSystem must be LPS or RAS");
    return is_micrometres || strcmp(unit, "mm") == 0 ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "the coordinateUnits must be mm or um");
}

bool vx_markup_numbers(const json_t *object, const char *key, size_t count, double *values) {
    return vx_json_numbers(json_object_get(object, key), &count, 1, values);
}

static bool is_said_to_be_placed(const json_t *point) {
    const char *status = text_or(json_object_get(point, "positionStatus"), "defined");
    return strcmp(status, "undefined") != 0 && strcmp(status, "missing") != 0;
}

bool vx_markup_position(const json_t *point, double position[3]) {
    return is_said_to_be_placed(point) && vx_markup_numbers(point, "position", 3, position);
}

/* Slicer writes "" for a position that it lacks. */
static bool check_numbers(const json_t *object, const char *key, size_t count, voxcl_error *err) {
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value)) ||
           vx_markup_numbers(object, key, count, (double[16]){0}) ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "\"%s\" must be a list of %zu numbers", key, count);
}

static bool add_point(const json_t *point, const double scale[3], vx_point_list *list,
                      voxcl_error *err) {
    if (!json_is_object(point))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "this must be an object with a \"position\"");
    if ((is_said_to_be_placed(point) && !check_numbers(point, "position", 3, err)) ||
        !check_numbers(point, "orientation", 9, err))
        return false;
    double *position = list->values + 3 * list->count;
    const bool is_placed = vx_markup_position(point, position);
    for (int a = 0; a < 3; a++)
        position[a] = is_placed ? position[a] * scale[a] : NAN;
    const char *label = text_or(json_object_get(point, "label"), "");
    return (list->labels[list->count++] = vx_copy_text(label, err)) != NULL;
}

static bool add_markup(const json_t *markup, vx_point_list *list, voxcl_error *err) {
    static const struct {
        const char *key;
        size_t count;
    } lists[] = {{"center", 3},      {"normal", 3},      {"size", 3},
                 {"planeBounds", 4}, {"orientation", 9}, {"baseToNode", 16}};
    const json_t *points = json_object_get(markup, "controlPoints");
    if (!json_is_object(markup) || (points && !json_is_array(points)))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "this must be an object with a list of \"controlPoints\"");
    double scale[3];
    if (!vx_markup_scale(markup, scale, err))
        return false;
    for (size_t n = 0; n < VX_COUNT(lists); n++)
        if (!check_numbers(markup, lists[n].key, lists[n].count, err))
            return false;
    for (size_t p = 0; p < json_array_size(points); p++)
        if (!add_point(json_array_get(points, p), scale, list, err)) {
            char place[48];
            vx_format(place, sizeof place, "control point %zu", p + 1);
            return vx_error_prefix(err, place);
        }
    return true;
}

static bool add_markups(const json_t *markups, vx_point_list *list, voxcl_error *err) {
    if (!json_is_array(markups))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "not Slicer's markups: it has no list named \"markups\"");
    size_t room = 1;
    for (size_t m = 0; m < json_array_size(markups); m++)
        room += json_array_size(json_object_get(json_array_get(markups, m), "controlPoints"));
    list->values = vx_allocate(3 * room * sizeof *list->values, err);
    list->labels = (char **)vx_allocate(room * sizeof *list->labels, err);
    if (!list->values || !list->labels)
        return false;
    for (size_t m = 0; m < json_array_size(markups); m++)
        if (!add_markup(json_array_get(markups, m), list, err)) {
            char place[48];
            vx_format(place, sizeof place, "markup %zu", m + 1);
            return vx_error_prefix(err, place);
        }
    return true;
}

json_t *vx_markups_parse(const char *text, const char *path, vx_point_list *list,
                         voxcl_error *err) {
    *list = (vx_point_list){.dimensions = 3};
    json_error_t problem;
    json_t *root = json_loads(text + vx_mark_length(text), 0, &problem);
    if (!root)
        vx_fail(err, VOXCL_ERROR_FORMAT, "line %d: not JSON: %s", problem.line, problem.text);
    if (root && add_markups(json_object_get(root, "markups"), list, err))
        return root;
    json_decref(root);
    vx_error_prefix(err, path);
    return NULL;
}
