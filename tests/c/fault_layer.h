/* Makes one of the library's calls of OpenCL, the allocator or the file system fail. */
#ifndef TEST_FAULT_LAYER_H
#define TEST_FAULT_LAYER_H

#include <stdint.h>

typedef enum fault_kind {
    FAULT_DRIVER,        /* any OpenCL call: out of resources */
    FAULT_DEVICE_MEMORY, /* one that makes or first uses device memory */
    FAULT_HOST_MEMORY,
    FAULT_FILE,
    FAULT_KINDS
} fault_kind;

/* The call of this kind that has `spared` others before it will fail. */
void fault_arm(fault_kind kind, long spared);

/* For jobs that repeat a few calls thousands of times. The first call of this kind will fail that
 * has a call site on its stack which no earlier failure had. With no `earlier` ones, all are new.
 */
void fault_arm_new_site(fault_kind kind, long earlier);

/* Gives the name of the call that failed, or NULL if there were too few. */
const char *fault_disarm(void);

/* Launches and transfers fail while the device holds more, as with a driver that allocates at
 * first use. Launches give `launch_status`. 0 bytes lift the limit. */
void fault_limit_device(uint64_t bytes, int launch_status);

/* OpenCL objects that were made and not released. */
long fault_live_objects(void);

#endif
