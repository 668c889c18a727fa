#include "base/error.h"

#include <string.h>

#include "base/text.h"

const char *voxcl_version(void) {
    return VOXCL_VERSION;
}

void vx_error_set(voxcl_error *err, voxcl_code code, const char *format, ...) {
    if (!err || err->code != VOXCL_OK)
        return;
    err->code = code;
    va_list args;
    va_start(args, format);
    vx_vformat(err->message, sizeof err->message, format, args);
    va_end(args);
}

bool vx_error_prefix(voxcl_error *err, const char *prefix) {
    const voxcl_error inner = *err;
    vx_format(err->message, sizeof err->message, "%s: %s", prefix, inner.message);
    return false;
}

bool vx_options_copy(void *ours, size_t size, const void *theirs, voxcl_error *err) {
    if (!theirs)
        return true;
    size_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (their_size < sizeof their_size || their_size > size)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "struct_size is %zu: start the struct from its defaults function, and run "
                       "with a voxcl no older than the headers",
                       their_size);
    memcpy(ours, theirs, their_size);
    return true;
}
