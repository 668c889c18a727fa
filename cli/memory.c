/* Small allocations, without which the command cannot go on. */
#include <stdarg.h>
#include <stdlib.h>

#include "cli.h"

void *or_exit(void *memory) {
    if (memory)
        return memory;
    fputs("voxcl: error: out of memory\n", stderr);
    exit(EXIT_FAILED);
}

void *allocate(size_t count, size_t size) {
    return or_exit(calloc(count, size));
}

char *formatted(const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text;
    const int length = vasprintf(&text, format, args);
    va_end(args);
    return or_exit(length < 0 ? NULL : text);
}
