#include "io/text/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "model/pixel.h"

#define HEX "0123456789abcdefABCDEF"

bool vx_lines_open(vx_lines *lines, const char *path, voxcl_error *err) {
    *lines = (vx_lines){0};
    vx_input *input = vx_input_open(path, false, NULL, err);
    if (!input)
        return false;
    lines->stream = vx_input_stream(input, err);
    /* Untouched pages cost nothing. */
    lines->room = VX_MIN(vx_input_left(input), (uint64_t)VX_LONGEST_HEADER);
    lines->line = vx_allocate(lines->room + 1, err);
    vx_input_close(input);
    return err->code == VOXCL_OK;
}

void vx_lines_close(vx_lines *lines) {
    if (lines->stream)
        fclose(lines->stream);
    free(lines->line);
    vx_listing_clear(&lines->pairs);
}

char *vx_lines_next(vx_lines *lines, voxcl_error *err) {
    if (err->code != VOXCL_OK)
        return NULL;
    const uint64_t start = lines->at;
    size_t length = 0;
    for (int next = 0; next != '\n' && (next = getc_unlocked(lines->stream)) != EOF;) {
        if (next == '\0')
            vx_fail(err, VOXCL_ERROR_FORMAT,
                    "damaged, or of another format: byte %" PRIu64 " of the header is not ASCII or "
                    "UTF-8 text",
                    lines->at);
        if (++lines->at > lines->room)
            vx_fail(err, VOXCL_ERROR_FORMAT, "the header is longer than the limit of %d MiB",
                    VX_LONGEST_HEADER >> 20);
        if (err->code != VOXCL_OK)
            return NULL;
        lines->line[length++] = (char)next;
    }
    lines->line[length] = '\0';
    if (start == 0 && strchr(lines->line, '\r') && !strchr(lines->line, '\n')) {
        vx_fail(err, VOXCL_ERROR_FORMAT, "its lines end in CR alone; save it with LF or CRLF");
        return NULL;
    }
    return length ? vx_trim(lines->line + (start == 0 ? vx_mark_length(lines->line) : 0)) : NULL;
}

/* ITK copies every DICOM tag into the files that it writes, as "0010|0010". */
static bool may_identify(const char *key) {
    return vx_starts_with(key, "patient") || vx_starts_with(key, "DICOM_") ||
           (strspn(key, HEX) == 4 && key[4] == '|');
}

bool vx_lines_keep(vx_lines *lines, const char *key, const char *value, voxcl_error *err) {
    if (!key[0] || may_identify(key))
        return true;
    if (lines->pairs.count >= 2 * (size_t)VX_MOST_PAIRS)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "the header has more than the limit of %d keys",
                       VX_MOST_PAIRS);
    return vx_listing_add(&lines->pairs, key, err) && vx_listing_add(&lines->pairs, value, err);
}

/* Another program may have changed the components and kept the key. */
static void take_own_pair(const char *key, const char *value, voxcl_image_desc *desc) {
    for (voxcl_space s = 0; !strcmp(key, VX_PAIR_SPACE) && voxcl_space_name(s); s++)
        if (vx_same_text(value, voxcl_space_name(s)))
            desc->grid.space = s;
    for (voxcl_colour_model c = 0; !strcmp(key, VX_PAIR_COLOUR) && voxcl_colour_name(c); c++)
        if (vx_same_text(value, voxcl_colour_name(c)) &&
            vx_colour_components(c) == desc->components)
            desc->colour = c;
}

voxcl_image *vx_lines_create_image(const vx_lines *lines, voxcl_image_desc *desc,
                                   voxcl_error *err) {
    char *const *pairs = lines->pairs.paths;
    for (size_t p = 0; p + 1 < lines->pairs.count; p += 2)
        take_own_pair(pairs[p], pairs[p + 1], desc);
    voxcl_image *image = voxcl_image_create(desc, err);
    for (size_t p = 0; image && p + 1 < lines->pairs.count; p += 2)
        if (strcmp(pairs[p], VX_PAIR_SPACE) != 0 && strcmp(pairs[p], VX_PAIR_COLOUR) != 0)
            voxcl_image_set_meta(image, pairs[p], pairs[p + 1], err);
    return vx_read_result(image, err);
}

bool vx_parse_numbers(const char *field, const char *text, double *values, int count,
                      voxcl_error *err) {
    const char *next = text;
    int found = 0;
    for (char *end; found < count; found++, next = end + strspn(end, " \t")) {
        values[found] = vx_strtod(next, &end);
        if (end == next || !isfinite(values[found]) || !strchr(" \t", *end))
            break;
    }
    return (found == count && !*next) ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "%s must be %d number(s) with decimal points, between spaces, not \"%.100s\"",
                   field, count, text);
}

bool vx_parse_integer(const char *field, const char *text, int64_t least, int64_t *value,
                      voxcl_error *err) {
    char *end;
    const long long parsed = strtoll(text, &end, 10);
    if (end == text || *end || parsed < least || parsed > (long long)VX_LARGEST_IMAGE)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s must be a whole number from %" PRId64 " up, not \"%.100s\"", field,
                       least, text);
    *value = parsed;
    return true;
}
