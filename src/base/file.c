#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

bool vx_fail_errno(voxcl_error *err, const char *path, const char *action) {
    char buffer[128];
    return vx_fail(err, VOXCL_ERROR_FILE, "%s: cannot %s: %s", path, action,
                   strerror_r(errno, buffer, sizeof buffer));
}

static char *load_stream(FILE *file, const char *path, size_t limit, size_t *size,
                         voxcl_error *err) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0) {
        vx_fail_errno(err, path, "read");
        return NULL;
    }
    /* A pipe has no size; untouched pages of the allocation cost nothing. */
    const size_t room = S_ISREG(status.st_mode) ? (size_t)status.st_size : limit;
    char *content = room <= limit ? vx_allocate(room + 2, err) : NULL;
    *size = content ? fread(content, 1, room + 1, file) : room;
    if (ferror(file))
        vx_fail_errno(err, path, "read");
    if (*size > limit)
        vx_fail(err, VOXCL_ERROR_FORMAT, "%s: larger than the limit of %zu bytes for its kind",
                path, limit);
    if (err->code == VOXCL_OK)
        return content;
    free(content);
    return NULL;
}

char *vx_file_load(const char *path, size_t limit, size_t *size, voxcl_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        vx_fail_errno(err, path, "open");
        return NULL;
    }
    char *content = load_stream(file, path, limit, size, err);
    fclose(file);
    return content;
}

char *vx_file_load_text(const char *path, size_t limit, voxcl_error *err) {
    size_t size = 0;
    char *text = vx_file_load(path, limit, &size, err);
    if (!text || strlen(text) == size)
        return text;
    vx_fail(err, VOXCL_ERROR_FORMAT,
            "%s: not UTF-8 text; save UTF-16 (\"Unicode\") text as UTF-8, and a workbook as CSV",
            path);
    free(text);
    return NULL;
}

static int open_temporary(vx_output *output) {
    char folder[PATH_MAX];
    uint64_t tag;
    memcpy(folder, output->target, sizeof folder);
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return -1;
    errno = ENAMETOOLONG;
    if (!vx_format(output->temporary, PATH_MAX, "%s/.voxcl-%016llx.part", dirname(folder),
                   (unsigned long long)tag))
        return -1;
    return open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool vx_output_open(vx_output *output, const char *path, voxcl_error *err) {
    output->path = path;
    output->temporary[0] = '\0';
    if (!realpath(path, output->target) && !vx_format(output->target, PATH_MAX, "%s", path))
        return vx_fail_errno(err, path, "write");
    struct stat existing;
    const bool exists = stat(output->target, &existing) == 0;
    if (exists && access(output->target, W_OK) != 0)
        return vx_fail_errno(err, path, "write");
    output->fd = exists && !S_ISREG(existing.st_mode) ? open(output->target, O_WRONLY | O_CLOEXEC)
                                                      : open_temporary(output);
    if (output->fd < 0)
        return vx_fail_errno(err, path, "write");
    /* A private scan stays private when it is replaced. */
    if (exists && output->temporary[0])
        fchmod(output->fd, existing.st_mode & 0777);
    return true;
}

bool vx_output_write(vx_output *output, const void *data, size_t bytes, voxcl_error *err) {
    const char *next = data;
    while (bytes > 0) {
        const ssize_t written = write(output->fd, next, bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return vx_fail_errno(err, output->path, "write");
        next += written;
        bytes -= (size_t)written;
    }
    return true;
}

bool vx_output_close(vx_output *output, voxcl_error *err) {
    if (close(output->fd) != 0)
        vx_fail_errno(err, output->path, "write");
    if (output->temporary[0]) {
        if (err->code == VOXCL_OK && rename(output->temporary, output->target) != 0)
            vx_fail_errno(err, output->path, "write");
        if (err->code != VOXCL_OK)
            unlink(output->temporary);
    }
    return err->code == VOXCL_OK;
}

bool vx_file_save(const char *path, const void *data, size_t bytes, voxcl_error *err) {
    vx_output output;
    if (!vx_output_open(&output, path, err))
        return false;
    vx_output_write(&output, data, bytes, err);
    return vx_output_close(&output, err);
}

bool vx_make_folder(const char *path) {
    char partial[PATH_MAX];
    vx_format(partial, sizeof partial, "%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool there = mkdir(partial, 0700) == 0 || errno == EEXIST;
        *slash = '/';
        if (!there)
            return false;
    }
    return access(partial, W_OK | X_OK) == 0;
}

bool vx_user_path(char path[PATH_MAX], const char *variable, const char *under_home,
                  const char *name) {
    const char *folder = getenv(variable);
    if (folder && folder[0])
        return vx_format(path, PATH_MAX, "%s/%s", folder, name);
    const char *home = getenv("HOME");
    return home && home[0] && vx_format(path, PATH_MAX, "%s/%s/%s", home, under_home, name);
}
