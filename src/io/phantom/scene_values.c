/* The values of a scene's keys. */
#include <math.h>

#include "base/text.h"
#include "io/phantom/scene.h"

static json_t *value_of(const vx_scene_item *item, const char *key) {
    return item->err->code == VOXCL_OK ? json_object_get(item->object, key) : NULL;
}

static bool is_well(const vx_scene_item *item) {
    return item->err->code == VOXCL_OK;
}

int vx_scene_measure(const json_t *value, size_t lengths[VX_DEEPEST_LIST]) {
    int rank = 0;
    for (; rank < VX_DEEPEST_LIST && json_is_array(value); value = json_array_get(value, 0))
        lengths[rank++] = json_array_size(value);
    return rank;
}

bool vx_scene_array(const vx_scene_item *item, const char *key, const size_t *lengths, int rank,
                    const char *wanted, double *values) {
    const json_t *value = value_of(item, key);
    if (value && !vx_json_numbers(value, lengths, rank, values))
        vx_fail(item->err, VOXCL_ERROR_FORMAT, "\"%s\" must be %s", key, wanted);
    return is_well(item);
}

bool vx_scene_numbers(const vx_scene_item *item, const char *key, size_t count, double *values) {
    char wanted[40] = "a number";
    if (count > 1)
        vx_format(wanted, sizeof wanted, "a list of %zu numbers", count);
    return vx_scene_array(item, key, &count, count > 1, wanted, values);
}

static bool one_or_all(const vx_scene_item *item, const char *key, size_t count, double *values) {
    const json_t *value = value_of(item, key);
    for (size_t n = 0; json_is_number(value) && n < count; n++)
        values[n] = json_number_value(value);
    return json_is_number(value) || (value && vx_scene_numbers(item, key, count, values));
}

bool vx_scene_sizes(const vx_scene_item *item, const char *key, size_t count, double *values) {
    const bool given = one_or_all(item, key, count, values);
    for (size_t n = 0; given && n < count; n++)
        if (values[n] <= 0)
            vx_fail(item->err, VOXCL_ERROR_FORMAT, "\"%s\" must be above 0, not %g", key,
                    values[n]);
    return is_well(item);
}

bool vx_scene_whole(const vx_scene_item *item, const char *key, size_t count, int least, int most,
                    int *values) {
    double numbers[3] = {0};
    const bool given = one_or_all(item, key, count, numbers);
    for (size_t n = 0; given && n < count; n++) {
        if (numbers[n] < least || numbers[n] > most || numbers[n] != floor(numbers[n]))
            return vx_fail(item->err, VOXCL_ERROR_FORMAT,
                           "\"%s\" must be whole and from %d to %d, not %g", key, least, most,
                           numbers[n]);
        values[n] = (int)numbers[n];
    }
    return is_well(item);
}

bool vx_scene_text(const vx_scene_item *item, const char *key, size_t longest, const char **text) {
    const json_t *value = value_of(item, key);
    if (!value)
        return is_well(item);
    const size_t length = json_string_length(value);
    bool is_plain = length > 0 && length <= longest;
    for (size_t n = 0; is_plain && n < length; n++)
        is_plain = (unsigned char)json_string_value(value)[n] >= ' ';
    if (!is_plain)
        return vx_fail(item->err, VOXCL_ERROR_FORMAT,
                       "\"%s\" must be one line of text in quotes, of 1 to %zu bytes", key,
                       longest);
    *text = json_string_value(value);
    return true;
}

bool vx_scene_require(const vx_scene_item *item, const char *key) {
    return value_of(item, key) || vx_fail(item->err, VOXCL_ERROR_FORMAT, "\"%s\" is missing", key);
}
