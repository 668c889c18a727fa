/* What survives fork(): OpenMP's and the drivers' threads do not, and waiting for them hangs. */
#ifndef VX_PROCESS_H
#define VX_PROCESS_H

#include "base/error.h"

/* The team size for an OpenMP loop of so many independent jobs. Every loop asks here. */
int vx_threads(int64_t jobs);

/* Call before using OpenCL. Fails in the child of a process that has used it. */
bool vx_driver_usable(voxcl_error *err);

#endif
