#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/text/lines.h"
#include "io/transform/elastix.h"
#include "io/transform/itk.h"
#include "model/grid.h"

#define KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum {
    MOST_KEYS = 1000,
    LONGEST_KEY = 200
};

voxcl_transform *vx_elastix_parse(vx_elastix_syntax *syntax, const char *text,
                                  const vx_transform_file *file, voxcl_error *err) {
    vx_elastix_map map = {.file = file, .line = 1};
    map.entries = vx_allocate(MOST_KEYS * sizeof *map.entries, err);
    /* A separator can follow each character. */
    map.words = map.end = vx_allocate(2 * strlen(text) + 2, err);
    voxcl_transform *transform = NULL;
    if (map.entries && map.words && syntax(text, &map, err))
        transform = vx_elastix_build(&map, err);
    else
        vx_blame_line(file->path, map.line, err);
    free(map.entries);
    free(map.words);
    return transform;
}

const char *vx_elastix_skip(vx_elastix_map *map, const char *text, const char *comment,
                            bool across_lines) {
    for (;; text++) {
        if (*text == *comment && vx_starts_with(text, comment))
            text += strcspn(text, "\r\n");
        if (across_lines && (*text == '\r' || *text == '\n'))
            map->line += *text == '\n' || text[1] != '\n';
        else if (*text != ' ' && *text != '\t')
            return text;
    }
}

static const vx_elastix_entry *find(const vx_elastix_map *map, const char *key) {
    for (size_t e = 0; e < map->count; e++)
        if (vx_same_text(map->entries[e].key, key))
            return &map->entries[e];
    return NULL;
}

bool vx_elastix_begin(vx_elastix_map *map, const char **text, voxcl_error *err) {
    /* Unknown keys are ignored, so a stray character must not make a known one unknown. */
    const size_t length = strspn(*text, KEY_CHARACTERS);
    if (length == 0 || length > LONGEST_KEY || !strchr(" \t\r\n=\")", (*text)[length]))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "a parameter's name, of letters and digits, is expected");
    if (map->count == MOST_KEYS)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "more than the limit of %d keys", MOST_KEYS);
    const char *key = map->end;
    map->end = mempcpy(map->end, *text, length);
    *map->end++ = '\0';
    *text += length;
    const vx_elastix_entry *earlier = find(map, key);
    if (earlier)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "%s is given twice, first in line %d", key,
                       earlier->line);
    map->entries[map->count++] = (vx_elastix_entry){key, map->end, map->line};
    return true;
}

void vx_elastix_append(vx_elastix_map *map, const char *value, size_t length) {
    if (map->end != map->entries[map->count - 1].values)
        *map->end++ = ' ';
    map->end = mempcpy(map->end, value, length);
}

void vx_elastix_end(vx_elastix_map *map) {
    *map->end++ = '\0';
}

const char *vx_elastix_text(vx_elastix_map *map, const char *key, const char *absent) {
    const vx_elastix_entry *entry = find(map, key);
    if (entry)
        map->line = entry->line;
    return entry ? entry->values : absent;
}

bool vx_elastix_numbers(vx_elastix_map *map, const char *key, bool required, double *values,
                        int count, voxcl_error *err) {
    const char *text = vx_elastix_text(map, key, NULL);
    if (text)
        return vx_parse_numbers(key, text, values, count, err);
    if (required)
        map->line = 0;
    return !required || vx_fail(err, VOXCL_ERROR_FORMAT, "%s is missing", key);
}

bool vx_elastix_integer(vx_elastix_map *map, const char *key, int least, int most, int *value,
                        voxcl_error *err) {
    double given = NAN;
    if (!vx_elastix_numbers(map, key, false, &given, 1, err) || isnan(given))
        return err->code == VOXCL_OK;
    if (given < least || given > most || given != floor(given))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "%s %g is not supported; whole numbers from %d to %d are", key, given, least,
                       most);
    *value = (int)given;
    return true;
}

bool vx_elastix_switch(vx_elastix_map *map, const char *key, bool *value, voxcl_error *err) {
    const char *text = vx_elastix_text(map, key, *value ? "true" : "false");
    *value = vx_same_text(text, "true");
    return *value || vx_same_text(text, "false") ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "%s must be true or false, not \"%.40s\"", key, text);
}

bool vx_elastix_grid(vx_elastix_map *map, const char *prefix, int dimensions, voxcl_grid *grid,
                     int32_t first_index[3], voxcl_error *err) {
    const ptrdiff_t n = dimensions;
    double fixed[18] = {0}, index[3] = {0}, columns[9] = {0};
    for (int a = 0; a < n; a++)
        fixed[2 * n + a] = columns[a * n + a] = 1;
    const struct {
        const char *name;
        double *values;
    } parts[] = {{"Direction", columns},
                 {"Index", index},
                 {"Origin", fixed + n},
                 {"Spacing", fixed + 2 * n},
                 {"Size", fixed}};
    for (size_t p = 0; p < VX_COUNT(parts); p++) {
        char key[32];
        vx_format(key, sizeof key, "%s%s", prefix, parts[p].name);
        const bool is_usual = parts[p].values == fixed + n || parts[p].values == fixed + 2 * n;
        if (is_usual && !find(map, key))
            vx_warn(map->file->listener, "%s: %s is missing; using %g", map->file->path, key,
                    parts[p].values[0]);
        if (!vx_elastix_numbers(map, key, parts[p].values == fixed, parts[p].values,
                                p ? dimensions : dimensions * dimensions, err))
            return false;
    }
    for (int at = 0; at < n * n; at++)
        fixed[3 * n + at] = columns[at % n * n + at / n];
    if (!vx_itk_grid(fixed, dimensions, grid, err))
        return false;
    for (int a = 0; a < 3; a++) {
        if (fabs(index[a]) > VX_LONGEST_AXIS || index[a] != floor(index[a]))
            return vx_fail(err, VOXCL_ERROR_FORMAT, "%sIndex must be whole numbers up to 2^30",
                           prefix);
        first_index[a] = (int32_t)index[a];
    }
    /* The origin is that of index 0, and the grid begins at `index`. */
    voxcl_grid_to_world(grid, index, index);
    for (int a = 0; a < 3; a++)
        grid->index_to_world[a][3] = index[a];
    return vx_grid_check(grid, err);
}
