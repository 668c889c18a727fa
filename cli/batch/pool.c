/* An operation may take all of a device's budget, so only one thread at a time has a device. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "batch/cohort.h"

struct device_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool failed;
    size_t idle_count;
    voxcl_context *idle[MOST_USES]; /* the longest idle first */
};

device_pool *pool_create(void) {
    device_pool *pool = allocate(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    return pool;
}

static size_t named_devices(const invocation *call, const voxcl_device_list *list, size_t *indices,
                            voxcl_error *err) {
    size_t count = 0;
    for (int u = 0; u < call->use_count; u++)
        if (strcmp(call->uses[u].name, "device") == 0)
            voxcl_device_choose(list, call->uses[u].value, &indices[count++], err);
    if (count == 0)
        voxcl_device_choose(list, NULL, &indices[count++], err);
    return count;
}

static bool means_any_gpu(const char *spec) {
    return !spec || !*spec || strcasecmp(spec, "gpu") == 0 || strcasecmp(spec, "auto") == 0;
}

/* The devices that the user names, else every GPU of the best one's platform: another platform
 * may list the same card again. */
static size_t choose_devices(const invocation *call, const voxcl_device_list *list, size_t *indices,
                             voxcl_error *err) {
    const size_t named = named_devices(call, list, indices, err);
    size_t best, count = 0;
    if (!voxcl_device_choose(list, "auto", &best, err) || named > 1 || indices[0] != best ||
        voxcl_device_at(list, best)->kind != VOXCL_DEVICE_GPU ||
        !means_any_gpu(call->context.device ? call->context.device : getenv("VOXCL_DEVICE")))
        return named;
    const voxcl_device_info *device;
    for (size_t d = 0; count < MOST_USES && (device = voxcl_device_at(list, d)); d++)
        if (device->kind == VOXCL_DEVICE_GPU &&
            strcmp(device->platform, voxcl_device_at(list, best)->platform) == 0)
            indices[count++] = d;
    return count;
}

size_t pool_open(device_pool *pool, const invocation *call, voxcl_error *err) {
    size_t indices[MOST_USES];
    voxcl_device_list *list = voxcl_device_list_open(err);
    const size_t count = list ? choose_devices(call, list, indices, err) : 0;
    voxcl_device_list_release(list);
    for (size_t d = 0; d < count && err->code == VOXCL_OK; d++) {
        char spec[24];
        snprintf(spec, sizeof spec, "%zu", indices[d]);
        voxcl_context_options options = call->context;
        options.device = spec;
        voxcl_context *ctx = voxcl_context_open(&options, err);
        report_device(ctx);
        if (ctx)
            pool_return(pool, ctx);
    }
    pthread_mutex_lock(&pool->lock);
    pool->failed = err->code != VOXCL_OK;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return count;
}

voxcl_context *pool_borrow(device_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (!pool->failed && pool->idle_count == 0)
        pthread_cond_wait(&pool->changed, &pool->lock);
    voxcl_context *ctx = pool->failed ? NULL : pool->idle[0];
    if (ctx)
        memmove(pool->idle, pool->idle + 1, --pool->idle_count * sizeof(voxcl_context *));
    pthread_mutex_unlock(&pool->lock);
    return ctx;
}

void pool_return(device_pool *pool, voxcl_context *ctx) {
    pthread_mutex_lock(&pool->lock);
    pool->idle[pool->idle_count++] = ctx;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void pool_release(device_pool *pool) {
    for (size_t d = 0; d < pool->idle_count; d++) {
        report_transfers(pool->idle[d]);
        voxcl_context_release(pool->idle[d]);
    }
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
