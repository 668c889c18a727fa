/* Independent jobs that may fail, on all cores. */
#ifndef VX_JOBS_H
#define VX_JOBS_H

#include "base/error.h"

enum {
    VX_MOST_JOB_THREADS = 16
};

/* `thread` is below VX_MOST_JOB_THREADS, and no two jobs run with the same one at once. */
typedef bool vx_job(void *shared, int thread, size_t index, voxcl_error *err);

/* Stops at a failure, and reports that of the lowest index. A thread is started for each
 * `least_per_thread` jobs. The listener, which may be NULL, hears the progress of "read". */
bool vx_run_jobs(vx_job *job, void *shared, size_t count, size_t least_per_thread,
                 const voxcl_listener *listener, voxcl_error *err);

#endif
