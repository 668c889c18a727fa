/* The description tag: ImageJ's lines of key=value, or OME's XML. */
#include <expat.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/tiff/tiff.h"
#include "io/units.h"

enum {
    LONGEST_VALUE = 64
};

typedef struct fields {
    const char *lines;       /* ImageJ's, or NULL */
    const char **attributes; /* of an OME element: a key, its value and so on */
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

/* 0 in a unit that is unknown. */
static double seconds_of(fields *f, const char *key, const char *unit_key) {
    const double value = number_of(f, key);
    const char *unit = text_of(f, unit_key);
    return value * (!unit                         ? 1
                    : vx_starts_with(unit, "ms")  ? 1e-3
                    : vx_starts_with(unit, "min") ? 60
                                                  : vx_starts_with(unit, "s"));
}

static vx_tiff_stack parse_imagej(fields *f, const char *path, const voxcl_listener *listener) {
    vx_tiff_stack stack = {{count_of(f, "channels"), count_of(f, "slices"), count_of(f, "frames")},
                           {0, 1, 2},
                           .frame_step = seconds_of(f, "finterval", "tunit"),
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
    if (text_of(f, "cf"))
        vx_warn(listener, "%s: ImageJ's calibration of the values is not applied", path);
    return stack;
}

static vx_tiff_stack parse_ome(fields *f, const char *path, const voxcl_listener *listener) {
    vx_tiff_stack stack = {{count_of(f, "SizeC"), count_of(f, "SizeZ"), count_of(f, "SizeT")},
                           {0, 1, 2},
                           .frame_step = seconds_of(f, "TimeIncrement", "TimeIncrementUnit")};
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

static vx_tiff_span parse_span(fields *f) {
    /* Before 2008 the length had another name. */
    const char *length = text_of(f, "PlaneCount") ? "PlaneCount" : "NumPlanes";
    return (vx_tiff_span){(int64_t)number_of(f, "IFD"),
                          text_of(f, length)  ? (int64_t)number_of(f, length)
                          : text_of(f, "IFD") ? 1
                                              : -1,
                          {(int64_t)number_of(f, "FirstC"), (int64_t)number_of(f, "FirstZ"),
                           (int64_t)number_of(f, "FirstT")}};
}

typedef struct ome_reader {
    const char *path;
    const voxcl_listener *listener;
    vx_tiff_stack *stack;
    vx_tiff_span *spans;
    size_t span_count;
} ome_reader;

/* Elements may have any prefix. */
static bool is_element(const char *name, const char *wanted) {
    const char *colon = strrchr(name, ':');
    return vx_same_text(colon ? colon + 1 : name, wanted);
}

static void XMLCALL on_start(void *parser, const char *name, const char **attributes) {
    ome_reader *in = XML_GetUserData((XML_Parser)parser);
    fields f = {.attributes = attributes};
    if (is_element(name, "Pixels"))
        *in->stack = parse_ome(&f, in->path, in->listener);
    if (is_element(name, "TiffData"))
        in->spans[in->span_count++] = parse_span(&f);
}

/* Only the first image counts. */
static void XMLCALL on_end(void *parser, const char *name) {
    if (is_element(name, "Pixels"))
        XML_StopParser(parser, XML_FALSE);
}

static bool read_ome(const char *text, ome_reader *in, voxcl_error *err) {
    /* Untouched pages cost nothing. */
    const size_t length = strnlen(text, INT_MAX);
    in->spans = vx_allocate((length / strlen("<TiffData>") + 1) * sizeof *in->spans, err);
    if (!in->spans)
        return false;
    XML_Parser parser = XML_ParserCreate(NULL);
    if (parser) {
        XML_SetUserData(parser, in);
        XML_UseParserAsHandlerArg(parser);
        XML_SetElementHandler(parser, on_start, on_end);
        XML_Parse(parser, text, (int)length, XML_TRUE);
    }
    const enum XML_Error problem = parser ? XML_GetErrorCode(parser) : XML_ERROR_NO_MEMORY;
    if (problem != XML_ERROR_ABORTED)
        vx_warn(in->listener, "%s: its OME description %s: %s", in->path,
                in->stack->count[0] ? "is damaged" : "gives no sizes or spacing",
                problem ? XML_ErrorString(problem) : "it has no Pixels element");
    XML_ParserFree(parser);
    in->stack->spans = in->spans;
    in->stack->span_count = in->stack->count[0] ? in->span_count : 0;
    return true;
}

bool vx_tiff_stack_parse(vx_tiff_stack *stack, const char *description, const char *path,
                         const voxcl_listener *listener, voxcl_error *err) {
    *stack = (vx_tiff_stack){.order = {0, 1, 2}};
    if (vx_starts_with(description, "ImageJ") || vx_starts_with(description, "SCIFIO"))
        *stack = parse_imagej(&(fields){.lines = description}, path, listener);
    else if (strstr(description, "<OME") || strstr(description, ":OME"))
        return read_ome(description + strcspn(description, "<"),
                        &(ome_reader){path, listener, stack, NULL, 0}, err);
    return true;
}

uint64_t vx_tiff_stack_planes(const vx_tiff_stack *stack) {
    return vx_product(vx_product((uint64_t)stack->count[0], (uint64_t)stack->count[1]),
                      (uint64_t)stack->count[2]);
}

bool vx_tiff_stack_follow_spans(const vx_tiff_stack *stack, uint64_t *directories, size_t count,
                                uint64_t *planes) {
    const int64_t total = (int64_t)vx_tiff_stack_planes(stack);
    int64_t placed = 0;
    for (size_t s = 0; s < stack->span_count; s++) {
        const vx_tiff_span *span = &stack->spans[s];
        int64_t plane = 0;
        for (int a = 2; a >= 0; a--) {
            const int axis = stack->order[a];
            if (span->first[axis] >= stack->count[axis])
                return false;
            plane = plane * stack->count[axis] + span->first[axis];
        }
        const int64_t length = span->length < 0 ? (int64_t)count : span->length;
        for (int64_t n = 0; n < VX_MIN(length, total - plane); n++, placed++) {
            const size_t directory = (size_t)(span->directory + n);
            if (directory >= count || !directories[directory] || planes[plane + n])
                return false;
            planes[plane + n] = directories[directory];
            directories[directory] = 0;
        }
    }
    return placed == total;
}
