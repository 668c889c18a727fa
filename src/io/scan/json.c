/* Reads voxcl's own scan file. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/scan/scan_files.h"

static bool has_only(json_t *object, const char *const *keys, const char *listed,
                     voxcl_error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        const char *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (!*known)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "unknown key \"%.60s\"; the keys are %s", key,
                           listed);
    }
    return true;
}

static bool get_numbers(json_t *object, const char *key, double *values, size_t count,
                        voxcl_error *err) {
    json_t *list = json_object_get(object, key);
    bool fits = json_array_size(list) == count;
    for (size_t n = 0; n < count; n++) {
        fits &= json_is_number(json_array_get(list, n));
        values[n] = json_number_value(json_array_get(list, n));
    }
    return fits ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "\"%s\" must be a list of %zu numbers", key, count);
}

static bool get_view(json_t *object, voxcl_beam beam, voxcl_view *view, voxcl_error *err) {
    const bool is_cone = beam == VOXCL_BEAM_CONE;
    const char *const keys[] = {is_cone ? "source" : "direction", "center", "u", "v", "time", NULL};
    json_t *time = json_object_get(object, "time");
    view->time = time && !json_is_number(time) ? NAN : json_number_value(time);
    return has_only(object, keys,
                    is_cone ? "source, center, u, v and time for a cone beam"
                            : "direction, center, u, v and time for a parallel beam",
                    err) &&
           get_numbers(object, keys[0], view->source, 3, err) &&
           get_numbers(object, "center", view->center, 3, err) &&
           get_numbers(object, "u", view->u, 3, err) && get_numbers(object, "v", view->v, 3, err);
}

static bool get_head(json_t *root, voxcl_beam *beam, int64_t detector[2], voxcl_error *err) {
    json_t *version = json_object_get(root, "voxcl_scan"), *name = json_object_get(root, "beam");
    if (!json_is_number(version))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "not a scan: it lacks \"voxcl_scan\": 1");
    if (json_number_value(version) != 1)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "the scan is of version %g, and this voxcl reads version 1",
                       json_number_value(version));
    const char *text = !name ? "cone" : json_is_string(name) ? json_string_value(name) : "";
    *beam = vx_same_text(text, "cone") ? VOXCL_BEAM_CONE : VOXCL_BEAM_PARALLEL;
    if (*beam == VOXCL_BEAM_PARALLEL && !vx_same_text(text, "parallel"))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "\"beam\" must be \"cone\" or \"parallel\"");
    double size[2];
    if (!has_only(root, (const char *const[]){"voxcl_scan", "beam", "detector", "views", NULL},
                  "voxcl_scan, beam, detector and views", err) ||
        !get_numbers(root, "detector", size, 2, err))
        return false;
    for (int a = 0; a < 2; a++) {
        if (size[a] != floor(size[a]) || fabs(size[a]) > 1e18)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "\"detector\" must be whole numbers of pixels");
        detector[a] = (int64_t)size[a];
    }
    return vx_scan_check_detector(detector, err);
}

voxcl_scan *vx_scan_json_parse(const char *text, voxcl_error *err) {
    json_error_t syntax;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &syntax);
    if (!root)
        vx_fail(err, VOXCL_ERROR_FORMAT, "line %d: %s", syntax.line, syntax.text);
    json_t *views = json_object_get(root, "views");
    voxcl_beam beam;
    int64_t detector[2];
    voxcl_scan *scan = root && get_head(root, &beam, detector, err)
                           ? vx_scan_start(beam, detector, json_array_size(views), err)
                           : NULL;
    for (size_t k = 0; scan && !err->code && k < scan->count; k++)
        if (!get_view(json_array_get(views, k), beam, &scan->views[k], err)) {
            char place[32];
            vx_format(place, sizeof place, "view %zu", k);
            vx_error_prefix(err, place);
        }
    json_decref(root);
    return vx_scan_finish(scan, err);
}
