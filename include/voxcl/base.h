/* Errors, messages and the rules that hold for every call.
 *
 * Errors: a call that can fail takes a voxcl_error last, and returns false or NULL on failure.
 * The first error wins: a call that is handed a set error does nothing and fails.
 *
 * Ownership: inputs are borrowed, results are owned, and every release function accepts NULL.
 * Options and parameters are read during the call only, unless a header says otherwise.
 *
 * Threads: each needs a voxcl_error of its own, and no object may be released while another thread
 * uses it. Each header says what else threads may share.
 *
 * Growth: a struct that begins with `struct_size` starts from its _defaults() function, and later
 * releases add fields at its end. They may also give a meaning to a `reserved` field, and add
 * values to an enum.
 *
 * The library never prints, exits or aborts. */
#ifndef VOXCL_BASE_H
#define VOXCL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VOXCL_VERSION "0.1.0"

#define VOXCL_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define VOXCL_BEGIN extern "C" {
#define VOXCL_END }
#else
#define VOXCL_BEGIN
#define VOXCL_END
#endif

VOXCL_BEGIN

typedef enum voxcl_code {
    VOXCL_OK = 0,
    VOXCL_ERROR_ARGUMENT,    /* a parameter is wrong */
    VOXCL_ERROR_FILE,        /* a file cannot be opened, read or written */
    VOXCL_ERROR_FORMAT,      /* a file's content is damaged */
    VOXCL_ERROR_UNSUPPORTED, /* valid, but beyond voxcl, this build or this device */
    VOXCL_ERROR_MEMORY,      /* host memory, device memory or the budget is too small */
    VOXCL_ERROR_DEVICE,      /* no such device, or its driver failed */
    VOXCL_ERROR_BUILD,       /* a kernel does not compile */
    VOXCL_ERROR_STATE,       /* not allowed now: the image is mapped, or the process has forked */
    VOXCL_ERROR_CANCELLED,   /* the progress callback returned false */
} voxcl_code;

/* Caller-owned. Start it as {0}, and set `code` to VOXCL_OK to use it again. */
typedef struct voxcl_error {
    voxcl_code code;
    char message[4092];
} voxcl_error;

/* Callbacks run on the thread that made the call. Each may be NULL. Its texts last for the callback
 * only. */
typedef struct voxcl_listener {
    void (*warning)(void *user, const char *message);
    /* `done` runs from 0 to 1 in each task. Return false to cancel. */
    bool (*progress)(void *user, const char *task, double done);
    /* Setting this makes each stage wait for the device, so that its time is its own. */
    void (*timing)(void *user, const char *stage, double seconds);
    void *user;
} voxcl_listener;

/* The version of the library that is loaded, which may be later than VOXCL_VERSION. */
VOXCL_API const char *voxcl_version(void);

VOXCL_END
#endif
