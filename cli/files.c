/* What several commands ask of the files that they name. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

bool asks_to_describe(const invocation *call) {
    for (const flag *own = call->command->flags; own->name; own++)
        if (flag_value(call, own->name))
            return false;
    struct stat file;
    return stat(call->operands[0], &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
}

void make_folders_for(const char *path) {
    char *copy = formatted("%s", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
    free(copy);
}

bool spares_input(const char *output, const char *input, voxcl_error *err) {
    const voxcl_file_use uses[] = {{output, true}, {input, false}};
    if (voxcl_find_clash(uses, COUNT(uses), (size_t[2]){0}, err))
        fail(err, VOXCL_ERROR_FILE,
             "%.1000s would be written over the input %.1000s; choose another output", output,
             input);
    return err->code == VOXCL_OK;
}

voxcl_image *read_like(const invocation *call, const char *path, const char *like,
                       voxcl_error *err) {
    voxcl_read_options options = call->read;
    options.like = like;
    return voxcl_image_read(path, &options, err);
}

voxcl_image *header_of_flag(const invocation *call, const char *name, voxcl_error *err) {
    const char *path = flag_value(call, name);
    return path ? voxcl_header_read(path, &call->read, err) : NULL;
}

bool names_transform(const invocation *call) {
    struct stat status;
    return voxcl_is_transform_name(call->operands[0]) && !call->read.raw_size[0] &&
           (stat(call->operands[0], &status) != 0 || !S_ISDIR(status.st_mode));
}
