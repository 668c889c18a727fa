/* elastix's .toml: Key = value, or Key = [value, ...], with no tables. */
#include <string.h>

#include "io/transform/elastix.h"

#define COMMENT "#"

static bool read_value(const char **text, vx_elastix_map *map, voxcl_error *err) {
    const char *next = *text, quote = *next;
    if (quote != '"' && quote != '\'') {
        const size_t length = strcspn(next, " \t\r\n,[]#");
        vx_elastix_append(map, next, length);
        *text += length;
        return length || vx_fail(err, VOXCL_ERROR_FORMAT, "a value is expected");
    }
    vx_elastix_append(map, next, 0);
    for (next++; *next != quote; next++) {
        if (strchr("\r\n", *next))
            return vx_fail(err, VOXCL_ERROR_FORMAT, "the closing quotation mark is missing");
        /* Any other backslash is taken for one of a Windows path. */
        next += quote == '"' && *next == '\\' && (next[1] == '\\' || next[1] == '"');
        *map->end++ = *next;
    }
    *text = next + 1;
    return true;
}

static bool read_array(const char **text, vx_elastix_map *map, voxcl_error *err) {
    const char *next = *text + 1;
    while (*(next = vx_elastix_skip(map, next, COMMENT, true)) != ']') {
        if (!read_value(&next, map, err))
            return false;
        next = vx_elastix_skip(map, next, COMMENT, true);
        if (*next != ',' && *next != ']')
            return vx_fail(err, VOXCL_ERROR_FORMAT, "\",\" or \"]\" is expected after a value");
        next += *next == ',';
    }
    *text = next + 1;
    return true;
}

static bool read_entries(const char *text, vx_elastix_map *map, voxcl_error *err) {
    while (*(text = vx_elastix_skip(map, text, COMMENT, true))) {
        if (*text == '[')
            return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "elastix's TOML files have no tables");
        if (!vx_elastix_begin(map, &text, err))
            return false;
        text = vx_elastix_skip(map, text, COMMENT, false);
        if (*text != '=')
            return vx_fail(err, VOXCL_ERROR_FORMAT, "a line of a TOML file must be Key = value");
        text = vx_elastix_skip(map, text + 1, COMMENT, false);
        if (!(*text == '[' ? read_array : read_value)(&text, map, err))
            return false;
        vx_elastix_end(map);
        text = vx_elastix_skip(map, text, COMMENT, false);
        if (!strchr("\r\n", *text))
            return vx_fail(
                err, VOXCL_ERROR_FORMAT,
                "the line goes on after its value; write a decimal point, and lists as [1, 2]");
    }
    return true;
}

voxcl_transform *vx_elastix_toml_parse(char *text, const vx_transform_file *file,
                                       voxcl_error *err) {
    return vx_elastix_parse(read_entries, text, file, err);
}
