/* Finds files that a batch would write twice, or both write and read, under whatever names. */
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cohort.h"

struct file_use {
    char *key, *path;
    size_t line;
    bool writes;
};

/* As realpath, for a path whose last parts may not exist yet. */
static char *resolved(const char *path) {
    char *whole = realpath(path, NULL);
    if (whole || strcmp(path, ".") == 0)
        return whole ? whole : formatted(".");
    char *for_folder = formatted("%s", path), *for_name = formatted("%s", path);
    char *folder = resolved(dirname(for_folder));
    const char *name = basename(for_name);
    char *joined = strcmp(name, "..") == 0  ? formatted("%s", dirname(folder))
                   : strcmp(name, ".") == 0 ? formatted("%s", folder)
                                            : formatted("%s/%s", folder, name);
    whole = realpath(joined, NULL);
    free(whole ? joined : NULL);
    free(folder);
    free(for_folder);
    free(for_name);
    return whole ? whole : joined;
}

/* A header and its data file count as one. */
static char *key_of(const char *path) {
    static const char *const pairs[][2] = {
        {".hdr", ".img"}, {".hdr.gz", ".img.gz"}, {".mhd", ".raw"}, {".nhdr", ".raw"}};
    char *key = resolved(path);
    for (size_t p = 0; p < COUNT(pairs); p++)
        if (has_ending(key, pairs[p][0]))
            strcpy(key + strlen(key) - strlen(pairs[p][0]), pairs[p][1]); // NOLINT: never longer
    return key;
}

void note_use(file_uses *uses, const char *path, size_t line, bool writes) {
    /* No such file can be opened, and its row will say so. */
    if (strlen(path) >= PATH_MAX)
        return;
    if (uses->count == uses->room) {
        uses->room = 2 * uses->room + 64;
        uses->items = or_exit(reallocarray(uses->items, uses->room, sizeof *uses->items));
    }
    uses->items[uses->count++] =
        (struct file_use){key_of(path), formatted("%s", path), line, writes};
}

/* Each file's uses follow one another, writes first. */
static int compare_uses(const void *first, const void *second) {
    const struct file_use *a = first, *b = second;
    const int order = strcmp(a->key, b->key);
    if (order != 0 || a->writes != b->writes)
        return order ? order : b->writes - a->writes;
    return (a->line > b->line) - (a->line < b->line);
}

bool check_uses(const command *cmd, file_uses *uses) {
    if (uses->count > 0)
        qsort(uses->items, uses->count, sizeof *uses->items, compare_uses);
    for (size_t u = 1; u < uses->count; u++) {
        const struct file_use *write = &uses->items[u - 1], *other = &uses->items[u];
        if (!write->writes || strcmp(write->key, other->key) != 0)
            continue;
        if (other->writes)
            return usage_error(cmd,
                               "lines %zu and %zu would both write %s; put a column that tells "
                               "them apart in OUT, as in out/{subject}.nii.gz",
                               write->line, other->line, other->path);
        return usage_error(cmd, "line %zu would write over %s, which line %zu reads; change OUT",
                           write->line, other->path, other->line);
    }
    return true;
}

void file_uses_release(file_uses *uses) {
    for (size_t u = 0; u < uses->count; u++) {
        free(uses->items[u].key);
        free(uses->items[u].path);
    }
    free(uses->items);
}
