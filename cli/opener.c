#include <pthread.h>

#include "cli.h"

struct opener {
    pthread_t thread;
    bool threaded;
    const voxcl_context_options *options;
    voxcl_context *ctx;
    voxcl_error err;
};

static void *open_device(void *argument) {
    opener *pending = argument;
    pending->ctx = voxcl_context_open(pending->options, &pending->err);
    return NULL;
}

opener *opener_start(const voxcl_context_options *options) {
    static opener pending;
    pending = (opener){.options = options};
    pending.threaded = pthread_create(&pending.thread, NULL, open_device, &pending) == 0;
    return &pending;
}

voxcl_context *opener_finish(opener *pending, voxcl_error *err) {
    if (pending->threaded)
        pthread_join(pending->thread, NULL);
    else
        open_device(pending);
    if (err->code == VOXCL_OK)
        *err = pending->err;
    report_device(pending->ctx);
    return pending->ctx;
}
