#include "device/driver.h"

#define NAME(code) \
    case code:     \
        return #code

static const char *status_name(cl_int status) {
    switch (status) {
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_IMAGE_SIZE);
        NAME(CL_INVALID_BUILD_OPTIONS);
        NAME(CL_INVALID_KERNEL_NAME);
        NAME(CL_INVALID_ARG_INDEX);
        NAME(CL_INVALID_ARG_VALUE);
        NAME(CL_INVALID_ARG_SIZE);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_WORK_ITEM_SIZE);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_GL_OBJECT);
        NAME(CL_INVALID_BUFFER_SIZE);
        NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
        return "OpenCL error";
    }
}

static bool fail_resources(voxcl_code code, const char *task, voxcl_error *err) {
    return vx_fail(err, code,
                   "the driver failed to %s (CL_OUT_OF_RESOURCES). The device may be out of "
                   "memory: try a smaller memory budget. Or a kernel went outside its buffers, or "
                   "ran too long for a GPU that drives a display",
                   task);
}

bool vx_cl_ok(cl_int status, const char *task, voxcl_error *err) {
    if (status == CL_SUCCESS)
        return true;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        return vx_fail(err, VOXCL_ERROR_MEMORY,
                       "the driver has no memory to %s (%s); try a smaller memory budget", task,
                       status_name(status));
    if (status == CL_OUT_OF_RESOURCES)
        return fail_resources(VOXCL_ERROR_DEVICE, task, err);
    return vx_fail(err, VOXCL_ERROR_DEVICE, "the driver failed to %s: %s (%d)", task,
                   status_name(status), status);
}

bool vx_cl_accepted(cl_int status, const char *task, voxcl_error *err) {
    return status == CL_OUT_OF_RESOURCES ? fail_resources(VOXCL_ERROR_MEMORY, task, err)
                                         : vx_cl_ok(status, task, err);
}
