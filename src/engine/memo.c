#include "engine/memo.h"

#include <stdlib.h>

#include "base/memory.h"

typedef struct vx_memo_entry {
    struct vx_memo_entry *next;
    const voxcl_context *ctx;
    void *value;
    void (*release)(void *value);
} entry;

void *vx_memo_get(vx_memo *memo, const vx_job *job, vx_preparer *prepare,
                  void (*release)(void *value), voxcl_error *err) {
    pthread_mutex_lock(&memo->lock);
    entry *found = memo->entries;
    while (found && found->ctx != job->ctx)
        found = found->next;
    void *value = found ? found->value : prepare(job, err);
    if (value && !found && (found = vx_allocate(sizeof *found, err))) {
        *found = (entry){memo->entries, job->ctx, value, release};
        memo->entries = found;
    }
    pthread_mutex_unlock(&memo->lock);
    if (value && !found)
        release(value);
    return found ? value : NULL;
}

void vx_memo_release(vx_memo *memo) {
    for (entry *next; memo->entries; memo->entries = next) {
        next = memo->entries->next;
        memo->entries->release(memo->entries->value);
        free(memo->entries);
    }
    pthread_mutex_destroy(&memo->lock);
}
