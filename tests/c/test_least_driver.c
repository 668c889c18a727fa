/* A driver that gives no more than OpenCL 1.2 promises. The functions here hide the loader's. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/buffer.h"
#include "device/program.h"
#include "support.h"
#include "support_images.h"
#include "voxcl/opencl.h"

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static const char *version;  /* NULL: the device's own */
static size_t largest_group; /* 0: likewise */
static size_t groups_launched;

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    const cl_int status = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                                param_value_size_ret);
    if (param_name == CL_DEVICE_VERSION && version)
        memcpy(param_value, version, strlen(version) + 1);
    if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE && largest_group)
        *(size_t *)param_value = largest_group;
    if (param_name == CL_DEVICE_MAX_WORK_ITEM_SIZES && largest_group)
        *(size_t *)param_value = largest_group;
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    if (!global_work_size[0] || !global_work_size[1] || !global_work_size[2])
        return CL_INVALID_GLOBAL_WORK_SIZE;
    if (largest_group && local_work_size[0] > largest_group)
        return CL_INVALID_WORK_GROUP_SIZE;
    groups_launched = global_work_size[0] / local_work_size[0];
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

static int as_it_is(void **state) {
    version = NULL;
    largest_group = 0;
    return 0;
}

static void a_device_of_opencl_1_1_is_not_used(void **state) {
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_error err = {0};
    version = "OpenCL 1.1 Mesa";
    assert_null(voxcl_device_list_open(&err));
    assert_error(&err, VOXCL_ERROR_DEVICE, "no device with OpenCL 1.2");
    assert_null(voxcl_context_adopt(voxcl_context_cl(ctx), NULL, NULL, &err));
    assert_error(&err, VOXCL_ERROR_UNSUPPORTED, "needs a device with OpenCL 1.2");
    voxcl_context_release(ctx);
}

static void launches_are_fitted_to_the_device(void **state) {
    static const vx_source idle = {"idle.cl", "kernel void idle(int unused) {}"};
    static const vx_source *const sources[] = {&idle, NULL};
    largest_group = 16;
    voxcl_context *ctx = open_context("", 0, NULL);
    voxcl_error err = {0};
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(ctx, sources, &(vx_defines){0}, &err), "idle", &err);
    const int32_t unused = 0;
    const vx_arg arg = VX_VALUE(unused);
    assert_true(vx_launch(kernel, &(vx_range){{0, 1, 1}, {64, 1, 1}, {0}}, &arg, 1, &err));
    const vx_range range = {{192, 1, 1}, {64, 1, 1}, {0}};
    assert_true(vx_launch(kernel, &range, &arg, 1, &err));
    assert_int_equal(groups_launched, 12);
    assert_true(vx_launch_groups(kernel, &range, &arg, 1, &err));
    assert_int_equal(groups_launched, 3);
    voxcl_context_release(ctx);
}

static double *reconstructed(const char *disabled, size_t *count) {
    voxcl_error err = {0};
    voxcl_context *ctx = open_context(disabled, 0, NULL);
    voxcl_orbit orbit = voxcl_orbit_defaults();
    orbit.views = 6;
    orbit.detector[0] = 21;
    orbit.detector[1] = 35;
    voxcl_scan *scan = voxcl_scan_orbit(&orbit, &err);
    const voxcl_image_desc desc = plain_desc(VOXCL_FLOAT32, 1, 21, 35, 6);
    voxcl_image *views = random_image(&(uint64_t){1}, &desc, 0, 1);
    const voxcl_grid grid = voxcl_grid_make((int64_t[]){5, 6, 37}, (double[]){0.5, 0.5, 0.5},
                                            (double[]){-1, -1, -9}, NULL);
    voxcl_fdk_params params = voxcl_fdk_defaults();
    params.scan = scan;
    params.like = &grid;
    /* Small groups would otherwise take a GPU's textures, with their coarse weights. */
    params.precision = VOXCL_PRECISION_EXACT;
    voxcl_image *volume = voxcl_fdk(ctx, views, &params, &err);
    assert_clear(err);
    double *values = values_of(volume);
    *count = value_count(volume);
    voxcl_image_release(volume);
    voxcl_image_release(views);
    voxcl_scan_release(scan);
    voxcl_context_release(ctx);
    return values;
}

static void fdk_needs_no_large_groups(void **state) {
    size_t count;
    double *expected = reconstructed("zero-copy", &count), most = 0;
    largest_group = 32;
    double *actual = reconstructed("zero-copy,cpu-kernels", &count);
    for (size_t v = 0; v < count; v++)
        most = fmax(most, fabs(expected[v]));
    assert_true(most > 0);
    for (size_t v = 0; v < count; v++)
        assert_true(fabs(actual[v] - expected[v]) <= 1e-4 * most);
    free(expected);
    free(actual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_device_of_opencl_1_1_is_not_used, as_it_is),
        cmocka_unit_test_teardown(launches_are_fitted_to_the_device, as_it_is),
        cmocka_unit_test_teardown(fdk_needs_no_large_groups, as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
