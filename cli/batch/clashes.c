/* Finds files that a command would write twice, or both write and read, under whatever names. */
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "batch/clashes.h"

struct file_use {
    char *key, *path;
    size_t line;
    bool writes;
    bool is_implied; /* the usual data file of the header at `path` */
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

static char *with_ending(const char *path, const char *const pairs[2][2]) {
    for (size_t p = 0; p < 2; p++)
        if (has_ending(path, pairs[p][0]))
            return formatted("%.*s%s", (int)(strlen(path) - strlen(pairs[p][0])), path,
                             pairs[p][1]);
    return NULL;
}

/* The halves of a NIfTI pair count as one. */
static char *key_of(const char *path) {
    static const char *const pairs[2][2] = {{".hdr", ".img"}, {".hdr.gz", ".img.gz"}};
    char *real = resolved(path), *key = with_ending(real, pairs);
    free(key ? real : NULL);
    return key ? key : real;
}

static void add_use(file_uses *uses, struct file_use use) {
    if (uses->count == uses->room) {
        uses->room = 2 * uses->room + 64;
        uses->items = or_exit(reallocarray(uses->items, uses->room, sizeof *uses->items));
    }
    uses->items[uses->count++] = use;
}

void note_use(file_uses *uses, const char *path, size_t line, bool writes) {
    static const char *const detached[2][2] = {{".mhd", ".raw"}, {".nhdr", ".raw"}};
    /* No such file can be opened, and its row will say so. */
    if (strlen(path) >= PATH_MAX)
        return;
    char *key = key_of(path), *data = with_ending(key, detached);
    add_use(uses, (struct file_use){key, formatted("%s", path), line, writes, false});
    if (data)
        add_use(uses, (struct file_use){data, formatted("%s", path), line, writes, true});
}

/* The library gives a header's data another name, unless the old header alone has that file. */
static bool clash(const struct file_use *write, const struct file_use *other) {
    return write->writes && strcmp(write->key, other->key) == 0 &&
           (other->writes || !write->is_implied ||
            (!other->is_implied && access(write->path, F_OK) == 0));
}

bool spares_input(const char *output, const char *input, voxcl_error *err) {
    file_uses uses = {0};
    note_use(&uses, output, 0, true);
    const size_t writes = uses.count;
    note_use(&uses, input, 0, false);
    for (size_t w = 0; w < writes; w++)
        for (size_t r = writes; r < uses.count; r++)
            if (err->code == VOXCL_OK && clash(&uses.items[w], &uses.items[r])) {
                err->code = VOXCL_ERROR_FILE;
                snprintf(err->message, sizeof err->message,
                         "%.1000s would be written over the input %.1000s; choose another output",
                         output, input);
            }
    file_uses_release(&uses);
    return err->code == VOXCL_OK;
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
    for (size_t u = 1, first = 0; u < uses->count; u++) {
        const struct file_use *write = &uses->items[first], *other = &uses->items[u];
        if (strcmp(write->key, other->key) != 0)
            first = u;
        if (!clash(write, other))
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
