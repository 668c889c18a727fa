/* The main jobs, from files in the working folder, as the test of faults runs them. */
#ifndef TEST_FAULT_JOBS_H
#define TEST_FAULT_JOBS_H

#include "support.h"

typedef struct fault_job {
    const char *name;
    voxcl_image *(*run)(voxcl_context *ctx, voxcl_error *err);
    const char *output;
    const char *disabled; /* for open_context, as is `memory` */
    uint64_t memory;
    uint64_t late_limit; /* a device of this size is too small for the job in one piece, or 0 */
    bool iterates;       /* one failure beneath each call site is enough */
} fault_job;

/* Ends with a NULL name. */
extern const fault_job fault_jobs[];

void write_job_inputs(void);

/* To within 1e-5 of the largest value. */
bool close_to(voxcl_image *image, voxcl_image *expected);

#endif
