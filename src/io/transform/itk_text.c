/* ITK's text transform files: "Transform:", "Parameters:" and "FixedParameters:" lines. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/transform/itk.h"

typedef struct parser {
    int line;
    int record_line; /* where the open record began; 0 if there is none */
    vx_itk_record record;
    vx_itk_list list;
} parser;

static bool close_record(parser *p, voxcl_error *err) {
    if (p->record_line && err->code == VOXCL_OK && !vx_itk_list_add(&p->list, &p->record, err))
        p->line = p->record_line;
    free(p->record.parameters.data);
    free(p->record.fixed.data);
    p->record = (vx_itk_record){0};
    p->record_line = 0;
    return err->code == VOXCL_OK;
}

static bool read_line(parser *p, char *line, voxcl_error *err) {
    if (line[0] == '#' || !line[0])
        return true;
    char *value = line;
    const char *key = vx_trim(strsep(&value, ":"));
    if (value && vx_same_text(key, "Transform")) {
        if (!close_record(p, err))
            return false;
        p->record_line = p->line;
        return vx_itk_type_parse(vx_trim(value), &p->record.type, err);
    }
    const bool is_fixed = vx_same_text(key, "FixedParameters");
    if (!value || (!is_fixed && !vx_same_text(key, "Parameters")))
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "not an ITK text transform: a line must begin with \"Transform:\", "
                       "\"Parameters:\" or \"FixedParameters:\"");
    if (!p->record_line)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "parameters come before any \"Transform:\"");
    vx_numbers *list = is_fixed ? &p->record.fixed : &p->record.parameters;
    return list->data ? vx_fail(err, VOXCL_ERROR_FORMAT, "these parameters are given twice")
                      : vx_numbers_parse(value, list, err);
}

voxcl_transform *vx_itk_text_parse(char *text, const vx_transform_file *file, voxcl_error *err) {
    parser p = {0};
    while (text && err->code == VOXCL_OK) {
        p.line++;
        read_line(&p, vx_cut_line(&text), err);
    }
    if (close_record(&p, err))
        p.line = 0;
    voxcl_transform *transform = vx_itk_list_finish(&p.list, err);
    if (!transform)
        vx_blame_line(file->path, p.line, err);
    return transform;
}
