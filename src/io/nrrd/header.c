#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/nrrd/nrrd.h"

enum {
    LONGEST_FIELD = 2048,
    LONGEST_NAME = 32,
    PEEKED_BYTES = 256
};

/* What teem is given, in an order that it accepts. The first four are required. */
static const int described[] = {nrrdField_type,
                                nrrdField_encoding,
                                nrrdField_dimension,
                                nrrdField_sizes,
                                nrrdField_endian,
                                nrrdField_space,
                                nrrdField_space_dimension,
                                nrrdField_space_units,
                                nrrdField_space_origin,
                                nrrdField_space_directions,
                                nrrdField_measurement_frame,
                                nrrdField_spacings,
                                nrrdField_axis_mins,
                                nrrdField_axis_maxs,
                                nrrdField_centers,
                                nrrdField_kinds,
                                nrrdField_units};

typedef struct parser {
    vx_lines *lines;
    const char *path;
    vx_data *data;
    bool seen[NRRD_FIELD_MAX + 1];
    char values[VX_COUNT(described)][LONGEST_FIELD];
} parser;

/* Lower case, with single spaces, and none inside brackets. False if it was cut. */
static bool tidy(char *out, size_t size, const char *text) {
    size_t length = 0;
    bool bracketed = false;
    for (; *text && length + 1 < size; text++) {
        bracketed = *text == '(' || (bracketed && *text != ')');
        const bool blank = (unsigned char)*text <= ' ';
        if (!blank)
            out[length++] = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        else if (length > 0 && out[length - 1] != ' ' &&
                 !(bracketed &&
                   (strchr("(,", out[length - 1]) || strchr(",)", text[strspn(text, " \t")]))))
            out[length++] = ' ';
    }
    out[length - (length > 0 && out[length - 1] == ' ')] = '\0';
    return !*text;
}

int vx_nrrd_field(const char *name) {
    char tidied[LONGEST_NAME];
    return strlen(name) < LONGEST_FIELD && tidy(tidied, sizeof tidied, name)
               ? airEnumVal(nrrdField, tidied)
               : nrrdField_unknown;
}

bool vx_nrrd_counts_voxels(const char *key) {
    return vx_starts_with(key, "Segment") &&
           (vx_ends_with(key, "_Extent") || vx_ends_with(key, "ExtentOffset"));
}

static char *unescape(char *text) {
    char *out = text;
    for (const char *next = text; *next; next++)
        if (*next == '\\' && (next[1] == 'n' || next[1] == '\\'))
            *out++ = *++next == 'n' ? '\n' : '\\';
        else
            *out++ = *next;
    *out = '\0';
    return text;
}

static bool take_pair(parser *p, char *key, char *value, voxcl_error *err) {
    char prefixed[LONGEST_FIELD];
    vx_format(prefixed, sizeof prefixed, "grid.%s", key);
    return vx_lines_keep(p->lines, vx_nrrd_counts_voxels(key) ? prefixed : unescape(key),
                         unescape(value), err);
}

/* teem reads a number up to the first letter that is no part of it, and ignores the rest. */
static bool is_numeric(int field, const char *value) {
    if (field == nrrdField_dimension || field == nrrdField_sizes ||
        field == nrrdField_space_dimension)
        return !value[strspn(value, "0123456789 ")];
    if (field != nrrdField_spacings && field != nrrdField_axis_mins && field != nrrdField_axis_maxs)
        return true;
    for (char *end; *value; value = end) {
        vx_strtod(value, &end);
        if (end == value || !strchr(" ", *end))
            return false;
    }
    return true;
}

static bool take_field(parser *p, const char *name, const char *value, voxcl_error *err) {
    const int field = vx_nrrd_field(name);
    if (field == nrrdField_unknown)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "\"%.60s\" is no NRRD field; a key of one's own takes \":=\"", name);
    if (p->seen[field])
        return vx_fail(err, VOXCL_ERROR_FORMAT, "gives the field \"%s\" twice", name);
    p->seen[field] = true;
    if (field == nrrdField_data_file)
        return vx_data_name_files(p->data, p->path, value, p->lines, err);
    if (field == nrrdField_line_skip)
        return vx_parse_integer("line skip", value, 0, &p->data->line_skip, err);
    if (field == nrrdField_byte_skip)
        return vx_parse_integer("byte skip", value, -1, &p->data->byte_skip, err);
    if (field == nrrdField_content)
        return vx_lines_keep(p->lines, VX_META_DESCRIPTION, value, err);
    for (size_t d = 0; d < VX_COUNT(described); d++)
        if (described[d] == field &&
            (strlen(value) >= LONGEST_FIELD || !tidy(p->values[d], LONGEST_FIELD, value) ||
             !p->values[d][0] || !is_numeric(field, p->values[d])))
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "damaged header: \"%s\" cannot be \"%.100s\"; numbers take decimal "
                           "points",
                           name, value);
    return true;
}

static bool take_line(parser *p, char *line, voxcl_error *err) {
    char *colon = strchr(line, ':'), *pair = strstr(line, ":=");
    if (!colon)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "truncated or damaged: the header line \"%.60s\" has no colon", line);
    *colon = '\0';
    if (!pair || (pair != colon && vx_nrrd_field(line) != nrrdField_unknown))
        return take_field(p, vx_trim(line), vx_trim(colon + 1), err);
    *colon = ':';
    *pair = '\0';
    return take_pair(p, vx_trim(line), vx_trim(pair + 2), err);
}

/* A blank line ends the header, unless what follows is plainly more of it. */
static bool header_goes_on(const parser *p) {
    char next[PEEKED_BYTES + 1];
    next[fread(next, 1, PEEKED_BYTES, p->lines->stream)] = '\0';
    fseeko(p->lines->stream, (off_t)p->lines->at, SEEK_SET);
    if (p->seen[nrrdField_data_file] || !p->seen[nrrdField_encoding] || !p->seen[nrrdField_sizes])
        return true;
    char *line = next + strspn(next, " \t\r\n");
    size_t length = 0;
    while (line[length] == '\t' || (line[length] >= ' ' && line[length] <= '~'))
        length++;
    const bool whole =
        line + length == next + PEEKED_BYTES || line[length] == '\r' || line[length] == '\n';
    line[length] = '\0';
    char *colon = strchr(line, ':');
    if (!whole || p->data->line_skip || p->data->byte_skip > 0)
        return false;
    if (line[0] == '#' || !colon)
        return vx_starts_with(line, "# ") && strspn(line, "# ") + 4 <= length &&
               strpbrk(line, "aeiou");
    *colon = '\0';
    return (colon[1] == '=' && colon - line >= 2) || vx_nrrd_field(line) != nrrdField_unknown;
}

static bool take_lines(parser *p, voxcl_error *err) {
    char *line;
    while ((line = vx_lines_next(p->lines, err)) && !line[0]) {
    }
    if (!line || !vx_starts_with(line, "NRRD00") || strlen(line) > strlen("NRRD00.01"))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "not a NRRD file: its first line is not NRRD000x");
    while ((line = vx_lines_next(p->lines, err)) && (line[0] || header_goes_on(p)))
        if (line[0] && line[0] != '#')
            take_line(p, line, err);
    p->data->header_bytes = p->lines->at;
    for (int r = 0; r < 4; r++)
        if (!p->seen[described[r]])
            vx_fail(err, VOXCL_ERROR_FORMAT, "truncated or damaged: the header has no field \"%s\"",
                    airEnumStr(nrrdField, described[r]));
    return err->code == VOXCL_OK;
}

/* teem's messages run from the outermost function to the cause, each as "[nrrd] function: text". */
static void fail_as_teem_says(voxcl_error *err) {
    char *all = biffGetDone(NRRD), text[1024] = "", *rest = NULL;
    for (char *line = all ? strtok_r(all, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *words = strstr(line, ": ");
        if (words && strstr(words, "trouble parsing"))
            vx_format(text, sizeof text, "%s", words);
        else if (words && !*rest)
            vx_format(text + strlen(text), sizeof text - strlen(text), "%s", words);
    }
    vx_fail(err, VOXCL_ERROR_FORMAT, "damaged header%s", text);
    free(all);
}

static bool take_coding(const NrrdIoState *state, vx_data *data, voxcl_error *err) {
    const NrrdEncoding *const encodings[] = {[VX_CODING_RAW] = nrrdEncodingRaw,
                                             [VX_CODING_DEFLATE] = nrrdEncodingGzip,
                                             [VX_CODING_BZIP2] = nrrdEncodingBzip2,
                                             [VX_CODING_TEXT] = nrrdEncodingAscii,
                                             [VX_CODING_HEX] = nrrdEncodingHex};
    for (size_t e = 0; e < VX_COUNT(encodings); e++)
        if (state->encoding == encodings[e]) {
            data->coding = (vx_coding)e;
            data->skips_inflated = true;
            data->form.swapped = e != VX_CODING_TEXT && state->endian != airEndianUnknown &&
                                 vx_is_swapped(state->endian == airEndianBig);
            return true;
        }
    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "the encoding %s is not supported",
                   state->encoding->name);
}

/* teem keeps its errors in globals, and reads numbers in the thread's locale. */
static bool parse_with_teem(const char *text, Nrrd *array, vx_data *data, voxcl_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(plain);
    pthread_mutex_lock(&lock);
    NrrdIoState *state = nrrdIoStateNew();
    if (!state) {
        vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for the header");
    } else {
        state->skipData = AIR_TRUE;
        if (nrrdStringRead(array, text, state) == 0)
            take_coding(state, data, err);
        else
            fail_as_teem_says(err);
        nrrdIoStateNix(state);
    }
    pthread_mutex_unlock(&lock);
    uselocale(previous);
    freelocale(plain);
    return err->code == VOXCL_OK;
}

static const char *value_of(const parser *p, int field) {
    size_t d = 0;
    while (described[d] != field)
        d++;
    return p->values[d];
}

/* teem leaks memory when it refuses a vector. */
static bool are_vectors(const char *text, unsigned long length) {
    while (*(text += strspn(text, " "))) {
        if (vx_starts_with(text, "none") && strchr(" ", text[strlen("none")])) {
            text += strlen("none");
            continue;
        }
        unsigned long finite = 0;
        for (unsigned long n = 0; n < length; n++) {
            char *end;
            if (*text++ != (n ? ',' : '('))
                return false;
            const double value = vx_strtod(text, &end);
            if (end == text || isinf(value))
                return false;
            finite += isfinite(value) != 0;
            text = end;
        }
        if (*text++ != ')' || (finite && finite < length))
            return false;
    }
    return true;
}

/* The same holds for strings, and for too many of them. */
static bool are_strings(const char *text, unsigned long most) {
    for (; *(text += strspn(text, " ")); most--) {
        const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
        if (!end || end[-1] == '\\' || !most)
            return false;
        text = end + 1;
    }
    return true;
}

static bool check_lists(const parser *p, voxcl_error *err) {
    static const int fields[] = {nrrdField_space_origin, nrrdField_space_directions,
                                 nrrdField_measurement_frame};
    const int space = airEnumVal(nrrdSpace, value_of(p, nrrdField_space));
    const unsigned long length = space ? nrrdSpaceDimension(space)
                                       : strtoul(value_of(p, nrrdField_space_dimension), NULL, 10);
    if (!are_strings(value_of(p, nrrdField_space_units), length) ||
        !are_strings(value_of(p, nrrdField_units),
                     strtoul(value_of(p, nrrdField_dimension), NULL, 10)))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "damaged header: units must be quoted, one for each axis");
    /* With no space, teem refuses the field before it comes to the vectors. */
    for (size_t f = 0; length && f < VX_COUNT(fields); f++)
        if (!are_vectors(value_of(p, fields[f]), length))
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "damaged header: \"%s\" takes vectors of %lu numbers with decimal "
                           "points, not \"%.100s\"",
                           airEnumStr(nrrdField, fields[f]), length, value_of(p, fields[f]));
    return true;
}

bool vx_nrrd_header_read(vx_lines *lines, const char *path, Nrrd *array, vx_data *data,
                         voxcl_error *err) {
    parser p = {.lines = lines, .path = path, .data = data};
    if (!take_lines(&p, err) || !check_lists(&p, err))
        return false;
    char text[VX_COUNT(described) * (LONGEST_NAME + LONGEST_FIELD)] = "NRRD0005\n";
    for (size_t d = 0; d < VX_COUNT(described); d++)
        /* Some writers name the space and give its dimension too, which teem refuses. */
        if (p.seen[described[d]] &&
            !(described[d] == nrrdField_space_dimension && p.seen[nrrdField_space]))
            vx_format(text + strlen(text), sizeof text - strlen(text), "%s: %s\n",
                      airEnumStr(nrrdField, described[d]), p.values[d]);
    return parse_with_teem(text, array, data, err);
}
