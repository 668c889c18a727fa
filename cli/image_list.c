/* Writes an operation's list of images, a file for each. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* out.nii.gz becomes out_0.nii.gz. */
static char *numbered_path(const char *path, size_t number) {
    const size_t end = strlen(path) - (has_ending(path, ".gz") ? strlen(".gz") : 0);
    size_t stem = end;
    while (stem > 0 && !strchr("./", path[stem - 1]))
        stem--;
    stem = stem > 0 && path[stem - 1] == '.' ? stem - 1 : end;
    return formatted("%.*s_%zu%s", (int)stem, path, number, path + stem);
}

bool can_write_image_list(const invocation *call, size_t count, voxcl_error *err) {
    for (size_t i = 0; i < count; i++) {
        char *path = numbered_path(call->operands[1], i);
        voxcl_image_can_write(path, err);
        spares_input(path, call->operands[0], err);
        free(path);
    }
    return err->code == VOXCL_OK;
}

void write_image_list(const invocation *call, const voxcl_result *result, voxcl_error *err) {
    can_write_image_list(call, result->image_count, err);
    for (size_t i = 0; i < result->image_count; i++) {
        char *path = numbered_path(call->operands[1], i);
        voxcl_image_write(result->images[i], path, &call->write, err);
        free(path);
    }
}
