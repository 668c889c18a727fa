/* What a step prepares once for each context, such as an atlas. Threads may share it. */
#ifndef VX_MEMO_H
#define VX_MEMO_H

#include <pthread.h>

#include "engine/operation.h"

typedef struct vx_memo {
    pthread_mutex_t lock;
    struct vx_memo_entry *entries;
} vx_memo;

/* What is prepared must hold device memory, which keeps its context's address from being reused. */
typedef void *vx_preparer(const vx_job *job, voxcl_error *err);

/* The memo's value for the job's context, which it prepares if there is none, and owns. */
void *vx_memo_get(vx_memo *memo, const vx_job *job, vx_preparer *prepare,
                  void (*release)(void *value), voxcl_error *err);

void vx_memo_release(vx_memo *memo);

#endif
