/* What `batch` has to do: for each row of a list, an input, an output and the steps between. */
#ifndef CLI_COHORT_H
#define CLI_COHORT_H

#include "batch/list.h"

typedef struct cohort {
    const invocation *call;
    char *text;
    file_list list;
    bool column_used[MOST_COLUMNS];
    char **outputs;
    int step_count;
    voxcl_step *shared[MOST_STEPS]; /* NULL for a step that differs from row to row */
    voxcl_step
        *models[MOST_STEPS]; /* of those, the first row's, whose atlas the others may share */
} cohort;

/* Reads the list and checks all of it, but no file that it names. Gives an exit status. */
int cohort_open(const invocation *call, cohort *all, voxcl_error *err);
void cohort_release(cohort *all);

const char *cohort_input(const cohort *all, size_t row);

/* Fills `steps` for one row; threads may call it. False after a usage error, which cannot happen
 * once the cohort is open. Give them back with cohort_steps_release either way. */
bool cohort_steps(cohort *all, size_t row, voxcl_step *steps[MOST_STEPS]);
void cohort_steps_release(const cohort *all, voxcl_step *steps[MOST_STEPS]);

/* pool.c: lends each of the batch's devices to one thread at a time. */
typedef struct device_pool device_pool;
device_pool *pool_create(void);
/* Threads may wait for a device meanwhile. Gives the number of devices. */
size_t pool_open(device_pool *pool, const invocation *call, voxcl_error *err);
voxcl_context *pool_borrow(device_pool *pool); /* NULL if opening failed */
void pool_return(device_pool *pool, voxcl_context *ctx);
void pool_release(device_pool *pool);

#endif
