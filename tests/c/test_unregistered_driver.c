/* NVIDIA's driver is on the library path, and the loader does not know of it. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

static enum {
    AS_INSTALLED,
    NO_PLATFORM,
    NVIDIA_ALONE,
    SPLITS_ITS_LIST
} loader;

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    char *drivers = getenv("OCL_ICD_FILENAMES");
    for (char *colon; loader == SPLITS_ITS_LIST && drivers && (colon = strrchr(drivers, ':'));)
        *colon = '\0';
    if (loader == NO_PLATFORM)
        return CL_PLATFORM_NOT_FOUND_KHR;
    void *list = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    if (loader == NVIDIA_ALONE) {
        void *(*find)(const char *) =
            dlsym(dlopen("libnvidia-opencl.so.1", RTLD_NOW), "clGetExtensionFunctionAddress");
        list = find("clIcdGetPlatformIDsKHR");
    }
    return ((clIcdGetPlatformIDsKHR_fn)list)(num_entries, platforms, num_platforms);
}

static void *count_doubles(void *count) {
    voxcl_device_list *list = voxcl_device_list_open(NULL);
    *(int *)count = 0;
    for (size_t d = 0; d < voxcl_device_count(list); d++)
        *(int *)count += strcmp(voxcl_device_at(list, d)->name, "Double") == 0;
    voxcl_device_list_release(list);
    return NULL;
}

static void threads_find_it_once_each(void **state) {
    pthread_t threads[4];
    int counts[COUNT(threads)];
    /* Other code has used the loader first. */
    cl_platform_id platforms[8];
    cl_uint known = 0, devices;
    clGetPlatformIDs(COUNT(platforms), platforms, &known);
    for (size_t p = 0; p < known && p < COUNT(platforms); p++)
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 0, NULL, &devices);
    for (size_t t = 0; t < COUNT(threads); t++)
        pthread_create(&threads[t], NULL, count_doubles, &counts[t]);
    for (size_t t = 0; t < COUNT(threads); t++) {
        pthread_join(threads[t], NULL);
        assert_int_equal(counts[t], 1);
    }
    assert_null(getenv("OCL_ICD_VENDORS"));
    assert_null(getenv("OCL_ICD_FILENAMES"));
}

static void it_opens_whatever_the_loader_lists(void **state) {
    for (loader = AS_INSTALLED; loader <= NVIDIA_ALONE; loader++) {
        int count;
        count_doubles(&count);
        assert_int_equal(count, 1);
        voxcl_context *ctx = open_context("", 0, NULL);
        assert_string_equal(voxcl_context_device(ctx)->name, "Double");
        voxcl_context_release(ctx);
    }
}

static void a_choice_of_drivers_leaves_it_out(void **state) {
    static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"};
    loader = AS_INSTALLED;
    for (size_t v = 0; v < COUNT(variables); v++) {
        int count;
        setenv(variables[v], "libpocl.so.2", 1);
        count_doubles(&count);
        assert_int_equal(count, 0);
        unsetenv(variables[v]);
    }
}

static void the_list_of_drivers_stays_whole(void **state) {
    int count;
    loader = SPLITS_ITS_LIST;
    setenv("OCL_ICD_FILENAMES", "libpocl.so.2:second.so:third.so", 1);
    count_doubles(&count);
    assert_string_equal(getenv("OCL_ICD_FILENAMES"), "libpocl.so.2:second.so:third.so");
    unsetenv("OCL_ICD_FILENAMES");
}

int main(void) {
    unsetenv("OCL_ICD_VENDORS");
    unsetenv("OCL_ICD_FILENAMES");
    unsetenv("VOXCL_DEVICE");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_find_it_once_each),
        cmocka_unit_test(it_opens_whatever_the_loader_lists),
        cmocka_unit_test(a_choice_of_drivers_leaves_it_out),
        cmocka_unit_test(the_list_of_drivers_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
