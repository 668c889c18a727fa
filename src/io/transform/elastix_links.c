/* Finds the files that an elastix file names. */
#include <string.h>

#include "base/listener.h"
#include "base/text.h"
#include "io/listing.h"
#include "io/transform/elastix.h"

static bool is_being_read(const vx_transform_file *file, const struct stat *status) {
    for (; file; file = file->linked_from)
        if (file->status.st_dev == status->st_dev && file->status.st_ino == status->st_ino)
            return true;
    return false;
}

static bool exists(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool vx_elastix_resolve(const vx_elastix_map *map, const char *name, bool beside_first,
                        char path[PATH_MAX], voxcl_error *err) {
    const vx_transform_file *from = map->file;
    const int folder = (int)(vx_file_name(from->path) - from->path);
    char given[PATH_MAX];
    vx_format(given, sizeof given, "%s", name);
    for (char *c = given; (c = strchr(c, '\\'));)
        *c = '/';
    struct stat status;
    for (int attempt = 0; attempt < 2; attempt++) {
        const bool beside = given[0] != '/' && attempt != beside_first;
        if (vx_format(path, PATH_MAX, "%.*s%s", beside ? folder : 0, from->path, given) &&
            exists(path, &status))
            return !is_being_read(from, &status) ||
                   vx_fail(err, VOXCL_ERROR_FORMAT, "the link to %.200s closes a cycle", path);
    }
    /* Results get moved. Every run has the same names, so one in the chain is not the one meant. */
    if (!vx_format(path, PATH_MAX, "%.*s%s", folder, from->path, vx_file_name(given)) ||
        !exists(path, &status) || is_being_read(from, &status))
        return vx_fail(
            err, VOXCL_ERROR_FILE,
            "the linked file \"%.200s\" is neither in the working folder nor beside this one",
            name);
    vx_warn(from->listener, "%s:%d: %s is not found; using %s", from->path, map->line, name, path);
    return true;
}
