/* The description tag: ImageJ's lines of key=value, or OME's XML. */
#include <expat.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/listener.h"
#include "base/text.h"
#include "io/tiff/tiff.h"
#include "io/units.h"

enum {
    LONGEST_VALUE = 64
};

typedef struct fields {
    const char *lines;       /* ImageJ's, or NULL */
    const char **attributes; /* of OME's Pixels element: a key, its value and so on */
    char value[LONGEST_VALUE];
} fields;

static const char *find_value(const fields *f, const char *key) {
    for (const char **pair = f->attributes; pair && *pair; pair += 2)
        if (vx_same_text(pair[0], key))
            return pair[1];
    for (const char *next = f->lines; next && *next; next += strcspn(next, "\r\n")) {
        next += strspn(next, " \t\r\n");
        if (!vx_starts_with(next, key))
            continue;
        const char *sign = next + strlen(key) + strspn(next + strlen(key), " \t");
        if (*sign == '=')
            return sign + 1 + strspn(sign + 1, " \t\"'");
    }
    return NULL;
}

/* NULL where absent; valid until the next call. */
static const char *text_of(fields *f, const char *key) {
    const char *value = find_value(f, key);
    if (!value)
        return NULL;
    vx_format(f->value, sizeof f->value, "%.*s", (int)strcspn(value, "\r\n"), value);
    return vx_trim(f->value);
}

/* 0 where absent, or not above 0. Each value is one number, so a comma can only be a decimal one.
 */
static double number_of(fields *f, const char *key) {
    const char *text = text_of(f, key);
    char *comma = strchr(f->value, ',');
    if (comma)
        *comma = '.';
    const double value = text ? fabs(vx_strtod(text, NULL)) : 0;
    return value < 1e15 ? value : 0;
}

static int64_t count_of(fields *f, const char *key) {
    return (int64_t)fmax(number_of(f, key), 1);
}

static vx_tiff_stack parse_imagej(fields *f, const char *path, const voxcl_listener *listener) {
    vx_tiff_stack stack = {{count_of(f, "channels"), count_of(f, "slices"), count_of(f, "frames")},
                           {0, 1, 2},
                           .frame_step = number_of(f, "finterval"),
                           .is_imagej = true};
    if (!text_of(f, "slices") && !text_of(f, "frames"))
        stack.count[1] = count_of(f, "images") / stack.count[0];
    /* Programs that copy the description of a stack leave it with no counts that hold. */
    if (!text_of(f, "images"))
        memset(stack.count, 0, sizeof stack.count);
    if (text_of(f, "unit"))
        stack.unit = vx_millimetres(text_of(f, "unit"), path, listener);
    const double z_unit =
        text_of(f, "zunit") ? vx_millimetres(text_of(f, "zunit"), path, listener) : stack.unit;
    const double z_step = number_of(f, "spacing");
    /* ImageJ leaves out a spacing of 1. */
    stack.spacing[2] = (z_step > 0 ? z_step : stack.count[1] > 1) * (z_unit > 0 ? z_unit : 1);
    const char *time_unit = text_of(f, "tunit");
    if (time_unit)
        stack.frame_step *= vx_starts_with(time_unit, "ms")    ? 1e-3
                            : vx_starts_with(time_unit, "min") ? 60
                                                               : vx_starts_with(time_unit, "s");
    if (text_of(f, "cf"))
        vx_warn(listener, "%s: ImageJ's calibration of the values is not applied", path);
    return stack;
}

static vx_tiff_stack parse_ome(fields *f, const char *path, const voxcl_listener *listener) {
    vx_tiff_stack stack = {
        {count_of(f, "SizeC"), count_of(f, "SizeZ"), count_of(f, "SizeT")}, {0, 1, 2}, .unit = 0};
    static const char *const orders[] = {"XYCZT", "XYCTZ", "XYZCT", "XYZTC", "XYTCZ", "XYTZC"};
    static const char letters[] = "CZT";
    const char *order = text_of(f, "DimensionOrder");
    for (size_t o = 0; order && o < VX_COUNT(orders); o++)
        for (int a = 0; a < 3 && vx_same_text(order, orders[o]); a++)
            stack.order[a] = (int)(strchr(letters, orders[o][2 + a]) - letters);
    for (int a = 0; a < 3; a++) {
        char key[32];
        vx_format(key, sizeof key, "PhysicalSize%cUnit", "XYZ"[a]);
        const double unit = vx_millimetres(text_of(f, key) ? f->value : "um", path, listener);
        key[strlen("PhysicalSizeX")] = '\0';
        stack.spacing[a] = number_of(f, key) * unit;
    }
    return stack;
}

typedef struct ome_reader {
    const char *path;
    const voxcl_listener *listener;
    vx_tiff_stack stack;
} ome_reader;

/* Only the first image counts. Its elements may have any prefix. */
static void XMLCALL on_element(void *parser, const char *name, const char **attributes) {
    ome_reader *in = XML_GetUserData((XML_Parser)parser);
    if (!vx_same_text(name, "Pixels") && !vx_ends_with(name, ":Pixels"))
        return;
    in->stack = parse_ome(&(fields){.attributes = attributes}, in->path, in->listener);
    XML_StopParser(parser, XML_FALSE);
}

static void read_ome(const char *text, ome_reader *in) {
    XML_Parser parser = XML_ParserCreate(NULL);
    if (parser) {
        XML_SetUserData(parser, in);
        XML_UseParserAsHandlerArg(parser);
        XML_SetStartElementHandler(parser, on_element);
        XML_Parse(parser, text, (int)strnlen(text, INT_MAX), XML_TRUE);
    }
    const enum XML_Error problem = parser ? XML_GetErrorCode(parser) : XML_ERROR_NO_MEMORY;
    if (problem != XML_ERROR_ABORTED)
        vx_warn(in->listener, "%s: its OME description gives no sizes or spacing: %s", in->path,
                problem ? XML_ErrorString(problem) : "it has no Pixels element");
    XML_ParserFree(parser);
}

vx_tiff_stack vx_tiff_stack_parse(const char *description, const char *path,
                                  const voxcl_listener *listener) {
    if (vx_starts_with(description, "ImageJ") || vx_starts_with(description, "SCIFIO"))
        return parse_imagej(&(fields){.lines = description}, path, listener);
    ome_reader in = {path, listener, {.order = {0, 1, 2}}};
    if (strstr(description, "<OME") || strstr(description, ":OME"))
        read_ome(description + strcspn(description, "<"), &in);
    return in.stack;
}
