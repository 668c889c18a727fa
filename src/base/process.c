#include "base/process.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/sizes.h"

static atomic_bool driver_started, driver_lost, forked;

static void note_fork(void) {
    forked = true;
    driver_lost = driver_started;
}

/* At load, since the host program may start OpenMP's threads before we do. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

int vx_threads(int64_t jobs) {
    return forked || jobs <= 1 ? 1 : (int)VX_MIN(jobs, (int64_t)omp_get_max_threads());
}

bool vx_driver_usable(voxcl_error *err) {
    if (driver_lost)
        return vx_fail(err, VOXCL_ERROR_STATE,
                       "OpenCL cannot be used after fork(), because the parent process had "
                       "already used it. Start workers with exec, or in Python with "
                       "multiprocessing.get_context(\"spawn\")");
    if (!driver_started)
        driver_started = true;
    return true;
}
