#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

void make_folders_for(const char *path) {
    char *copy = formatted("%s", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
    free(copy);
}
