/* ITK's text transform files: "Transform:", "Parameters:" and "FixedParameters:" lines. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/matrix_kinds.h"
#include "model/transform.h"

enum {
    LARGEST_FILE = 256 << 20
};

typedef struct parser {
    int line;
    int stage_line;             /* where the open stage began */
    const vx_matrix_kind *kind; /* of the open stage; NULL if there is none */
    vx_matrix_parameters parameters, fixed;
    bool composite, planar;
    int stages;
    vx_affine folded;
} parser;

static bool close_stage(parser *p, voxcl_error *err) {
    if (!p->kind)
        return true;
    vx_affine stage;
    if (!vx_matrix_kind_build(p->kind, &p->parameters, &p->fixed, &stage, err)) {
        p->line = p->stage_line;
        return false;
    }
    /* In a composite, the last stage acts first. */
    p->folded = vx_affine_compose(&p->folded, &stage);
    p->kind = NULL;
    return true;
}

/* `name` is like AffineTransform_double_3_3. */
static bool open_stage(parser *p, char *name, voxcl_error *err) {
    if (!close_stage(p, err))
        return false;
    const int dimensions = vx_ends_with(name, "_2") ? 2 : vx_ends_with(name, "_3") ? 3 : 0;
    name[strcspn(name, "_")] = '\0';
    if (!dimensions)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "this %.80s is neither 2D nor 3D", name);
    if (vx_same_text(name, "CompositeTransform") && p->stages == 0) {
        p->composite = true;
        return true;
    }
    p->kind = vx_matrix_kind_find(name, dimensions);
    if (!p->kind)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "the transform kind %.80s is not supported",
                       name);
    if (p->stages++ > 0 && !p->composite)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "several transforms that are no CompositeTransform are ambiguous: they may "
                       "be a chain, or one for each frame");
    p->planar |= dimensions == 2;
    p->stage_line = p->line;
    p->parameters.count = p->fixed.count = 0;
    return true;
}

static bool read_numbers(char *text, vx_matrix_parameters *list, voxcl_error *err) {
    if (list->count)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "these parameters are given twice");
    char *rest;
    for (char *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        char *end;
        const double value = vx_strtod(word, &end);
        if (*end)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "\"%.40s\" is not a number%s", word,
                           *end == ',' ? ": write a decimal point, and spaces between numbers"
                                       : "");
        if (list->count < VX_MOST_MATRIX_PARAMETERS)
            list->values[list->count] = value;
        list->count++;
    }
    return true;
}

static bool read_line(parser *p, char *line, voxcl_error *err) {
    char *value = line;
    const char *key = vx_trim(strsep(&value, ":"));
    if (key[0] == '#' || (!key[0] && !value))
        return true;
    if (value && vx_same_text(key, "Transform"))
        return open_stage(p, vx_trim(value), err);
    const bool is_fixed = vx_same_text(key, "FixedParameters");
    if (!value || (!is_fixed && !vx_same_text(key, "Parameters")))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "not an ITK text transform: a line must begin with \"Transform:\", "
                       "\"Parameters:\" or \"FixedParameters:\"");
    if (!p->kind)
        return p->composite ||
               vx_fail(err, VOXCL_ERROR_FORMAT, "parameters come before any \"Transform:\"");
    return read_numbers(vx_trim(value), is_fixed ? &p->fixed : &p->parameters, err);
}

static voxcl_transform *parse(char *text, const char *path, voxcl_error *err) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    parser p = {.folded = vx_affine_identity()};
    text += vx_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    while (text && err->code == VOXCL_OK) {
        char *line = text;
        const size_t length = strcspn(line, "\r\n");
        text = line[length] ? line + length + 1 + (strncmp(line + length, "\r\n", 2) == 0) : NULL;
        line[length] = '\0';
        p.line++;
        read_line(&p, line, err);
    }
    if (err->code != VOXCL_OK || !close_stage(&p, err)) {
        char place[PATH_MAX];
        vx_format(place, sizeof place, "%s:%d", path, p.line);
        vx_error_prefix(err, place);
        return NULL;
    }
    if (p.stages == 0 && !p.composite)
        vx_fail(err, VOXCL_ERROR_FORMAT, "holds no \"Transform:\" line");
    voxcl_transform *transform = err->code ? NULL : vx_transform_create(&p.folded, p.planar, err);
    if (!transform)
        vx_error_prefix(err, path);
    return transform;
}

voxcl_transform *voxcl_transform_read(const char *path, voxcl_error *err) {
    VX_ENTER(err, NULL);
    size_t size = 0;
    char *text = vx_given(path, err) ? vx_file_load(path, LARGEST_FILE, &size, err) : NULL;
    if (text && strlen(text) != size)
        vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                "%s: not UTF-8 text; transforms are read from ITK's .tfm and .txt files", path);
    voxcl_transform *transform = text && err->code == VOXCL_OK ? parse(text, path, err) : NULL;
    free(text);
    return transform;
}
