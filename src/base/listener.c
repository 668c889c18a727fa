#include "base/listener.h"

#include <time.h>

#include "base/text.h"

void vx_warn(const voxcl_listener *listener, const char *format, ...) {
    if (!listener || !listener->warning)
        return;
    char message[2048];
    va_list args;
    va_start(args, format);
    vx_vformat(message, sizeof message, format, args);
    va_end(args);
    listener->warning(listener->user, message);
}

bool vx_progress(const voxcl_listener *listener, const char *task, double done, voxcl_error *err) {
    if (!listener || !listener->progress || listener->progress(listener->user, task, done))
        return true;
    return vx_fail(err, VOXCL_ERROR_CANCELLED, "%s was cancelled", task);
}

double vx_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void vx_report_time(const voxcl_listener *listener, const char *stage, double started) {
    if (listener && listener->timing)
        listener->timing(listener->user, stage, vx_now() - started);
}
