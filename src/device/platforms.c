/* The loader's platforms, and NVIDIA's where nothing has told the loader of it. Container runtimes
 * mount that driver without its .icd file. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "device/driver.h"

typedef void *function_finder(const char *name);
typedef cl_int dispatch_setter(cl_platform_id platform, void *table);

static bool drivers_are_chosen(void) {
    static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                            "OPENCL_VENDOR_PATH"};
    for (size_t v = 0; v < VX_COUNT(variables); v++) {
        const char *value = getenv(variables[v]);
        if (value && value[0])
            return true;
    }
    return false;
}

/* Oclgrind's wrapper takes the loader's place, and cannot pass calls on to a driver. */
static bool lacks_nvidia(const cl_platform_id *platforms, size_t count) {
    for (size_t p = 0; p < count; p++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        if (strcmp(name, VX_NVIDIA) == 0 || (count == 1 && strcmp(name, "Oclgrind") == 0))
            return false;
    }
    return true;
}

/* A loader passes each call to the table that its object begins with, so it need not know the
 * driver. The library stays open, as a loader's do. */
static cl_platform_id open_nvidia(void) {
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_NOW | RTLD_LOCAL);
    function_finder *find =
        library ? (function_finder *)dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    const clIcdGetPlatformIDsKHR_fn list =
        find ? (clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS || !platform)
        return NULL;
    /* From cl_khr_icd 2.0 on, a loader looks for the table in a field that it has set itself. */
    dispatch_setter *set = (dispatch_setter *)find("clIcdSetPlatformDispatchDataKHR");
    return !set || set(platform, *(void **)platform) == CL_SUCCESS ? platform : NULL;
}

/* Some versions of Khronos' loader split this list in place. Child processes would then see the
 * first driver alone, and might take a CPU for the best device. */
static size_t ask_loader(cl_platform_id *platforms, cl_uint most) {
    char *drivers = getenv("OCL_ICD_FILENAMES");
    const size_t length = drivers ? strlen(drivers) : 0;
    cl_uint listed = 0;
    const cl_int status = clGetPlatformIDs(most, platforms, &listed);
    for (size_t i = 0; i < length; i++)
        if (!drivers[i])
            drivers[i] = ':';
    return status == CL_SUCCESS ? VX_MIN(listed, most) : 0;
}

size_t vx_find_platforms(cl_platform_id platforms[VX_MOST_PLATFORMS]) {
    static cl_platform_id unregistered;
    size_t count = ask_loader(platforms, VX_MOST_PLATFORMS - 1);
    if (drivers_are_chosen() || !lacks_nvidia(platforms, count))
        return count;
    if (unregistered || (unregistered = open_nvidia()))
        platforms[count++] = unregistered;
    return count;
}
