/* OME's XML: which image is meant, its sizes, and the files and pages of its planes. */
#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/listener.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/references.h"
#include "io/tiff/fields.h"
#include "io/tiff/tiff.h"
#include "io/units.h"

enum {
    LARGEST_COMPANION = 1 << 30,
    LONGEST_UUID = 64
};

typedef struct reader {
    const char *path, *series;
    const voxcl_listener *listener;
    vx_tiff_stack *stack; /* of the image being read, until one is chosen */
    vx_tiff_span *spans;
    size_t span_count;
    bool is_named, is_chosen, in_uuid;
    char own_uuid[LONGEST_UUID], uuid[2 * LONGEST_UUID], metadata_file[PATH_MAX];
    int images;
    voxcl_error *err;
} reader;

static void parse_pixels(reader *in, vx_fields *f) {
    vx_tiff_stack *stack = in->stack;
    *stack = (vx_tiff_stack){
        {vx_field_count(f, "SizeC"), vx_field_count(f, "SizeZ"), vx_field_count(f, "SizeT")},
        {0, 1, 2},
        .frame_step = vx_field_seconds(f, "TimeIncrement", "TimeIncrementUnit"),
        .writer = VX_TIFF_OME};
    static const char *const orders[] = {"XYCZT", "XYCTZ", "XYZCT", "XYZTC", "XYTCZ", "XYTZC"};
    static const char letters[] = "CZT";
    const char *order = vx_field_text(f, "DimensionOrder");
    for (size_t o = 0; order && o < VX_COUNT(orders); o++)
        for (int a = 0; a < 3 && vx_same_text(order, orders[o]); a++)
            stack->order[a] = (int)(strchr(letters, orders[o][2 + a]) - letters);
    for (int a = 0; a < 3; a++) {
        char key[32];
        vx_format(key, sizeof key, "PhysicalSize%cUnit", "XYZ"[a]);
        const double unit =
            vx_millimetres(vx_field_text(f, key) ? f->value : "um", in->path, in->listener);
        key[strlen("PhysicalSizeX")] = '\0';
        stack->spacing[a] = vx_field_number(f, key) * unit;
    }
}

static vx_tiff_span parse_span(vx_fields *f) {
    /* Before 2008 the length had another name. */
    const char *length = vx_field_text(f, "PlaneCount") ? "PlaneCount" : "NumPlanes";
    return (vx_tiff_span){(int64_t)vx_field_number(f, "IFD"),
                          vx_field_text(f, length)  ? (int64_t)vx_field_number(f, length)
                          : vx_field_text(f, "IFD") ? 1
                                                    : -1,
                          {(int64_t)vx_field_number(f, "FirstC"),
                           (int64_t)vx_field_number(f, "FirstZ"),
                           (int64_t)vx_field_number(f, "FirstT")},
                          NULL};
}

static void forget_files(vx_tiff_span *spans, size_t count) {
    for (size_t s = 0; s < count; s++) {
        free(spans[s].file);
        spans[s].file = NULL;
    }
}

/* Elements may have any prefix. */
static bool is_element(const char *name, const char *wanted) {
    const char *colon = strrchr(name, ':');
    return vx_same_text(colon ? colon + 1 : name, wanted);
}

static void keep_text(char *text, size_t size, const vx_fields *f, const char *key) {
    const char *value = vx_field_find(f, key);
    vx_format(text, size, "%s", value ? value : "");
}

static void begin_uuid(reader *in, const vx_fields *f) {
    const char *name = vx_field_find(f, "FileName");
    char **file = &in->spans[in->span_count - 1].file;
    if (*file || !name || strcmp(name, vx_file_name(in->path)) == 0)
        return;
    *file = vx_copy_text(name, in->err);
    in->in_uuid = true;
    in->uuid[0] = '\0';
}

static void XMLCALL on_start(void *user, const char *name, const char **attributes) {
    reader *in = user;
    vx_fields f = {.attributes = attributes};
    in->images += is_element(name, "Pixels");
    if (in->is_chosen)
        return;
    if (is_element(name, "OME") && !in->metadata_file[0]) {
        keep_text(in->own_uuid, sizeof in->own_uuid, &f, "UUID");
    } else if (is_element(name, "BinaryOnly")) {
        keep_text(in->metadata_file, sizeof in->metadata_file, &f, "MetadataFile");
    } else if (is_element(name, "Image")) {
        const char *title = vx_field_find(&f, "Name");
        in->is_named = title && in->series && strcmp(title, in->series) == 0;
    } else if (is_element(name, "Pixels")) {
        forget_files(in->spans, in->span_count);
        in->span_count = 0;
        parse_pixels(in, &f);
    } else if (is_element(name, "TiffData")) {
        in->spans[in->span_count++] = parse_span(&f);
    } else if (is_element(name, "UUID") && in->span_count) {
        begin_uuid(in, &f);
    }
}

static void XMLCALL on_text(void *user, const char *text, int length) {
    reader *in = user;
    const size_t used = strlen(in->uuid);
    if (in->in_uuid)
        vx_format(in->uuid + used, sizeof in->uuid - used, "%.*s", length, text);
}

/* Each file of a set describes all images, so the one that is meant has a plane in this file. */
static bool is_meant(const reader *in) {
    char number[16];
    vx_format(number, sizeof number, "%d", in->images);
    if (in->series)
        return in->is_named || strcmp(in->series, number) == 0;
    for (size_t s = 0; s < in->span_count; s++)
        if (!in->spans[s].file)
            return true;
    return in->span_count == 0;
}

static void XMLCALL on_end(void *user, const char *name) {
    reader *in = user;
    /* A file that was renamed is still known by its UUID. */
    if (in->in_uuid && in->span_count && in->own_uuid[0] &&
        vx_same_text(vx_trim(in->uuid), in->own_uuid))
        forget_files(in->spans + in->span_count - 1, 1);
    in->in_uuid = false;
    if (is_element(name, "Pixels") && !in->is_chosen && is_meant(in)) {
        in->is_chosen = true;
        in->stack->image = in->images;
    }
}

static enum XML_Error parse(reader *in, const char *text) {
    text += strcspn(text, "<");
    const size_t length = strnlen(text, INT_MAX);
    forget_files(in->spans, in->span_count);
    free(in->spans);
    in->span_count = 0;
    in->images = 0;
    /* Untouched pages cost nothing. */
    in->spans = vx_allocate((length / strlen("<TiffData>") + 1) * sizeof *in->spans, in->err);
    /* A DTD's entities could multiply the elements. */
    if (strstr(text, "<!ENTITY"))
        return XML_ERROR_SYNTAX;
    XML_Parser parser = in->spans ? XML_ParserCreate(NULL) : NULL;
    if (!parser)
        return XML_ERROR_NO_MEMORY;
    XML_SetUserData(parser, in);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_Parse(parser, text, (int)length, XML_TRUE);
    const enum XML_Error problem = XML_GetErrorCode(parser);
    XML_ParserFree(parser);
    return problem;
}

static bool has_one_file(const reader *in) {
    for (size_t s = 1; s < in->span_count; s++)
        if (strcmp(in->spans[s].file, in->spans[0].file) != 0)
            return false;
    return true;
}

static void choose_image(reader *in, const char *text) {
    enum XML_Error problem = parse(in, text);
    /* The series is then meant for another file of the command. */
    if (!in->is_chosen && in->series && in->images == 1) {
        in->series = NULL;
        problem = parse(in, text);
    }
    /* No plane is in a file of this name, so it was renamed. */
    if (!in->is_chosen && !in->series && in->images && !problem) {
        in->series = "1";
        problem = parse(in, text);
        in->series = NULL;
        if (!in->metadata_file[0] && has_one_file(in))
            forget_files(in->spans, in->span_count);
    }
    if (!in->is_chosen && in->series && !problem && in->images)
        vx_fail(in->err, VOXCL_ERROR_ARGUMENT,
                "%s: no OME image has the name or number \"%.80s\"; it has %d", in->path,
                in->series, in->images);
    else if (!in->is_chosen && (problem || !in->metadata_file[0]))
        vx_warn(in->listener, "%s: its OME description %s: %s", in->path,
                in->images ? "is damaged" : "gives no sizes or spacing",
                problem ? XML_ErrorString(problem) : "it has no Pixels element");
}

/* The description is in a .companion.ome file, or in another file of the set. */
static void choose_in_companion(reader *in, bool allow_outside) {
    char path[PATH_MAX];
    if (!vx_find_reference(in->path, in->metadata_file, allow_outside, path, in->err)) {
        vx_error_prefix(in->err, in->path);
        return;
    }
    char *loaded = NULL;
    const char *text = "";
    vx_tiff other = {0};
    if (vx_ends_with(path, ".ome") || vx_ends_with(path, ".xml"))
        text = loaded = vx_file_load_text(path, LARGEST_COMPANION, in->err);
    else if (vx_tiff_open(&other, path, path, VX_TIFF_READING, in->err))
        TIFFGetField(other.handle, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (in->err->code == VOXCL_OK)
        choose_image(in, text);
    else
        vx_error_prefix(in->err, in->path);
    vx_tiff_close(&other);
    free(loaded);
}

bool vx_ome_parse(vx_tiff_stack *stack, const char *description, const char *path,
                  const voxcl_read_options *options, voxcl_error *err) {
    reader in = {path, options->series, &options->listener, stack, .err = err};
    choose_image(&in, description);
    if (!in.images && in.metadata_file[0] && options->reading != VOXCL_READING_STORED)
        choose_in_companion(&in, options->allow_outside);
    stack->spans = in.spans;
    stack->span_count = in.span_count;
    stack->images = in.images;
    return err->code == VOXCL_OK;
}

void vx_tiff_stack_clear(vx_tiff_stack *stack) {
    forget_files(stack->spans, stack->span_count);
    free(stack->spans);
    stack->spans = NULL;
    stack->span_count = 0;
}
