/* elastix's .txt: (Key value "value" ...), and comments after two slashes. */
#include <string.h>

#include "io/transform/elastix.h"

#define COMMENT "//"

static bool read_values(const char **text, vx_elastix_map *map, voxcl_error *err) {
    const int first_line = map->line;
    const char *next = *text;
    while (*(next = vx_elastix_skip(map, next, COMMENT, true)) != ')') {
        if (!*next || *next == '(') {
            map->line = first_line;
            return vx_fail(err, VOXCL_ERROR_FORMAT, "the closing \")\" is missing");
        }
        const bool quoted = *next == '"';
        const size_t length = strcspn(next + quoted, quoted ? "\"\r\n" : " \t\r\n\"()");
        if (quoted && next[1 + length] != '"')
            return vx_fail(err, VOXCL_ERROR_FORMAT, "the closing quotation mark is missing");
        vx_elastix_append(map, next + quoted, length);
        next += length + (quoted ? 2 : 0);
    }
    vx_elastix_end(map);
    *text = next + 1;
    return true;
}

static bool read_entries(const char *text, vx_elastix_map *map, voxcl_error *err) {
    while (*(text = vx_elastix_skip(map, text, COMMENT, true))) {
        if (*text != '(')
            return vx_fail(
                err, VOXCL_ERROR_FORMAT,
                "a line of an elastix file must be (Key value ...), or a comment after " COMMENT);
        text = vx_elastix_skip(map, text + 1, COMMENT, false);
        if (!vx_elastix_begin(map, &text, err) || !read_values(&text, map, err))
            return false;
    }
    return true;
}

voxcl_transform *vx_elastix_text_parse(char *text, const vx_transform_file *file,
                                       voxcl_error *err) {
    return vx_elastix_parse(read_entries, text, file, err);
}
