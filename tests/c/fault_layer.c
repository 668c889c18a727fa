#include "fault_layer.h"

#include <CL/cl.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

enum {
    MOST_SITES = 4096,
    DEEPEST_STACK = 64
};

static _Atomic fault_kind armed = FAULT_KINDS;
static atomic_long calls_left, live_objects, device_bytes, device_limit;
static atomic_int full_launch_status;
static const char *_Atomic struck;

static atomic_bool by_site;
static void *failed_sites[MOST_SITES];
static atomic_long site_count;

void fault_arm(fault_kind kind, long spared) {
    struck = NULL;
    calls_left = spared;
    by_site = false;
    armed = kind;
}

void fault_arm_new_site(fault_kind kind, long earlier) {
    struck = NULL;
    if (earlier == 0)
        site_count = 0;
    by_site = true;
    armed = kind;
}

const char *fault_disarm(void) {
    armed = FAULT_KINDS;
    return struck;
}

void fault_limit_device(uint64_t bytes, int launch_status) {
    full_launch_status = launch_status;
    device_limit = (long)bytes;
}

long fault_live_objects(void) {
    return live_objects;
}

static bool note_new_sites(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *sites[DEEPEST_STACK];
    int depth = backtrace(sites, DEEPEST_STACK);
    pthread_mutex_lock(&lock);
    const long before = site_count;
    while (armed != FAULT_KINDS && depth-- > 0) {
        long s = 0;
        while (s < site_count && failed_sites[s] != sites[depth])
            s++;
        if (s == MOST_SITES)
            abort();
        if (s == site_count)
            failed_sites[site_count++] = sites[depth];
    }
    const bool is_new = site_count > before;
    if (is_new)
        armed = FAULT_KINDS;
    pthread_mutex_unlock(&lock);
    return is_new;
}

static bool strikes(fault_kind kind, const char *name) {
    if (armed != kind || !(by_site ? note_new_sites() : calls_left-- == 0))
        return false;
    struck = name;
    errno = kind == FAULT_FILE ? ENOSPC : ENOMEM;
    return true;
}

static cl_int driver_fault(const char *name, bool uses_memory) {
    if (uses_memory && strikes(FAULT_DEVICE_MEMORY, name))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return strikes(FAULT_DRIVER, name) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int full_status(const char *name) {
    return strstr(name, "Kernel") ? full_launch_status : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

/* Pinned buffers are the host's. */
static long device_size(void *memory) {
    size_t bytes = 0;
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags & CL_MEM_ALLOC_HOST_PTR ? 0 : (long)bytes;
}

/* The wrappers only pass their arguments on, so they take each as a machine word. */
typedef uintptr_t word;
#define WORDS_1 word a
#define WORDS_2 WORDS_1, word b
#define WORDS_3 WORDS_2, word c
#define WORDS_4 WORDS_3, word d
#define WORDS_5 WORDS_4, word e
#define WORDS_6 WORDS_5, word f
#define WORDS_8 WORDS_6, word g, word h
#define WORDS_9 WORDS_8, word i
#define WORDS_12 WORDS_9, word j, word k, word l
#define WORDS_13 WORDS_12, word m
#define PASS_1 a
#define PASS_2 PASS_1, b
#define PASS_3 PASS_2, c
#define PASS_4 PASS_3, d
#define PASS_5 PASS_4, e
#define PASS_6 PASS_5, f
#define PASS_8 PASS_6, g, h
#define PASS_9 PASS_8, i
#define PASS_12 PASS_9, j, k, l
#define PASS_13 PASS_12, m

// NOLINTBEGIN(bugprone-reserved-identifier): the linker dictates these names.
#define WRAP(name, result, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

#define WRAP_SYSTEM(name, kind, result, failure, count)                        \
    WRAP(name, result, WORDS_##count) {                                        \
        return strikes(kind, #name) ? (failure) : __real_##name(PASS_##count); \
    }

#define CL_CALL(name, count)                                  \
    WRAP(name, cl_int, WORDS_##count) {                       \
        const cl_int status = driver_fault(#name, false);     \
        return status ? status : __real_##name(PASS_##count); \
    }

/* A wait that fails has ended all the same. */
#define CL_WAIT(name, count)                                 \
    WRAP(name, cl_int, WORDS_##count) {                      \
        const cl_int status = __real_##name(PASS_##count);   \
        return status ? status : driver_fault(#name, false); \
    }

#define CL_ENQUEUE(name, count)                                                  \
    WRAP(name, cl_int, WORDS_##count, cl_event *event) {                         \
        cl_int status = device_limit && device_bytes > device_limit && count > 3 \
                            ? full_status(#name)                                 \
                            : driver_fault(#name, count > 3);                    \
        status = status ? status : __real_##name(PASS_##count, event);           \
        live_objects += event && !status;                                        \
        return status;                                                           \
    }

#define CL_CREATE(name, count, is_memory)                                  \
    WRAP(name, void *, WORDS_##count, cl_int *status) {                    \
        const cl_int fault = driver_fault(#name, is_memory);               \
        if (fault && status)                                               \
            *status = fault;                                               \
        void *object = fault ? NULL : __real_##name(PASS_##count, status); \
        live_objects += object != NULL;                                    \
        device_bytes += object && is_memory ? device_size(object) : 0;     \
        return object;                                                     \
    }

#define CL_RELEASE(name, is_memory)                          \
    WRAP(name, cl_int, void *object) {                       \
        live_objects--;                                      \
        device_bytes -= is_memory ? device_size(object) : 0; \
        return __real_##name(object);                        \
    }

// clang-format off
WRAP_SYSTEM(malloc, FAULT_HOST_MEMORY, void *, NULL, 1)
WRAP_SYSTEM(calloc, FAULT_HOST_MEMORY, void *, NULL, 2)
WRAP_SYSTEM(realloc, FAULT_HOST_MEMORY, void *, NULL, 2)
WRAP_SYSTEM(strdup, FAULT_HOST_MEMORY, void *, NULL, 1)
WRAP_SYSTEM(open_memstream, FAULT_HOST_MEMORY, void *, NULL, 2)
WRAP_SYSTEM(posix_memalign, FAULT_HOST_MEMORY, int, ENOMEM, 3)
WRAP_SYSTEM(open, FAULT_FILE, int, -1, 3)
WRAP_SYSTEM(fopen, FAULT_FILE, void *, NULL, 2)
WRAP_SYSTEM(write, FAULT_FILE, ssize_t, -1, 3)
WRAP_SYSTEM(pwrite, FAULT_FILE, ssize_t, -1, 4)
WRAP_SYSTEM(rename, FAULT_FILE, int, -1, 2)
CL_CALL(clGetPlatformIDs, 3)
CL_CALL(clGetPlatformInfo, 5)
CL_CALL(clGetDeviceIDs, 5)
CL_CALL(clGetDeviceInfo, 5)
CL_CALL(clGetSupportedImageFormats, 6)
CL_CALL(clBuildProgram, 6)
CL_CALL(clGetProgramInfo, 5)
CL_CALL(clGetKernelWorkGroupInfo, 6)
CL_CALL(clSetKernelArg, 4)
CL_CALL(clSetMemObjectDestructorCallback, 3)
CL_CALL(clFlush, 1)
CL_WAIT(clFinish, 1)
CL_WAIT(clWaitForEvents, 2)
CL_ENQUEUE(clEnqueueMarkerWithWaitList, 3)
CL_ENQUEUE(clEnqueueNDRangeKernel, 8)
CL_ENQUEUE(clEnqueueReadBuffer, 8)
CL_ENQUEUE(clEnqueueWriteBuffer, 8)
CL_ENQUEUE(clEnqueueCopyBuffer, 8)
CL_ENQUEUE(clEnqueueFillBuffer, 8)
CL_ENQUEUE(clEnqueueCopyBufferToImage, 8)
CL_ENQUEUE(clEnqueueCopyImageToBuffer, 8)
CL_ENQUEUE(clEnqueueCopyBufferRect, 12)
CL_ENQUEUE(clEnqueueReadBufferRect, 13)
CL_ENQUEUE(clEnqueueWriteBufferRect, 13)
CL_CREATE(clCreateContext, 5, false)
CL_CREATE(clCreateCommandQueue, 3, false)
CL_CREATE(clCreateProgramWithSource, 4, false)
CL_CREATE(clCreateProgramWithBinary, 6, false)
CL_CREATE(clCreateKernel, 2, false)
CL_CREATE(clCreateBuffer, 4, true)
CL_CREATE(clCreateImage, 5, true)
CL_RELEASE(clReleaseContext, false)
CL_RELEASE(clReleaseCommandQueue, false)
CL_RELEASE(clReleaseProgram, false)
CL_RELEASE(clReleaseKernel, false)
CL_RELEASE(clReleaseEvent, false)
CL_RELEASE(clReleaseMemObject, true)
// clang-format on

/* A full disk may show only here, and the file is closed all the same. */
WRAP(close, int, int fd) {
    return __real_close(fd) != 0 || strikes(FAULT_FILE, "close") ? -1 : 0;
}

WRAP(clEnqueueMapBuffer, void *, WORDS_9, cl_int *status) {
    *status = driver_fault("clEnqueueMapBuffer", true);
    return *status ? NULL : __real_clEnqueueMapBuffer(PASS_9, status);
}
// NOLINTEND(bugprone-reserved-identifier)
