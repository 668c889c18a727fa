/* The files that a command reads and writes. */
#ifndef CLI_CLASHES_H
#define CLI_CLASHES_H

#include "cli.h"

typedef struct file_uses {
    struct file_use *items;
    size_t count, room;
} file_uses;

void note_use(file_uses *uses, const char *path, size_t line, bool writes);
/* False after a usage error, if a file that is written has another use. */
bool check_uses(const command *cmd, file_uses *uses);
void file_uses_release(file_uses *uses);

/* For an output whose name the command has made up. */
bool spares_input(const char *output, const char *input, voxcl_error *err);

#endif
