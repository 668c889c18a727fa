/* Whole-file reads, writes that replace a file only when complete, and the user's folders. */
#ifndef VX_FILE_H
#define VX_FILE_H

#include <limits.h>

#include "base/error.h"

/* "path: cannot <action>: <errno's text>" */
bool vx_fail_errno(voxcl_error *err, const char *path, const char *action);

/* The content with a NUL after it, to free(). Refuses more than `limit` bytes. */
char *vx_file_load(const char *path, size_t limit, size_t *size, voxcl_error *err);

/* The same, but refuses NUL bytes. */
char *vx_file_load_text(const char *path, size_t limit, voxcl_error *err);

typedef struct vx_output {
    int fd;
    const char *path;         /* as the caller gave it */
    char target[PATH_MAX];    /* after symbolic links */
    char temporary[PATH_MAX]; /* empty for a device or pipe, which is written in place */
} vx_output;

/* After a successful open, always call vx_output_close. */
bool vx_output_open(vx_output *output, const char *path, voxcl_error *err);
bool vx_output_write(vx_output *output, const void *data, size_t bytes, voxcl_error *err);

/* Puts the file in place if `err` is clear, and removes it otherwise. There is no fsync: waiting
 * for the disk can take longer than all other work, and results can be made again. */
bool vx_output_close(vx_output *output, voxcl_error *err);

bool vx_file_save(const char *path, const void *data, size_t bytes, voxcl_error *err);

/* With its parents. False, with errno set, unless it ends up writable. */
bool vx_make_folder(const char *path);

/* $variable/name, else $HOME/under_home/name. False if neither is set. */
bool vx_user_path(char path[PATH_MAX], const char *variable, const char *under_home,
                  const char *name);

#endif
