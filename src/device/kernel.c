/* Finds a program's kernels and launches them. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "device/program_parts.h"

static vx_kernel *add_kernel(vx_program *program, const char *name, voxcl_error *err) {
    const size_t size = strlen(name) + 1;
    vx_kernel *kernel = vx_allocate(sizeof *kernel + size, err);
    if (!kernel)
        return NULL;
    cl_device_id device = program->ctx->device;
    cl_int status;
    *kernel = (vx_kernel){program->kernels,
                          program->ctx,
                          clCreateKernel(program->handle, name, &status),
                          1,
                          {1, 1, 1}};
    memcpy(kernel->name, name, size);
    if (!vx_cl_ok(status, "create a kernel", err)) {
        vx_error_prefix(err, name);
        free(kernel);
        return NULL;
    }
    clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                             &kernel->largest_group, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof kernel->longest_side,
                    kernel->longest_side, NULL);
    return program->kernels = kernel;
}

vx_kernel *vx_kernel_get(vx_program *program, const char *name, voxcl_error *err) {
    if (!program || !vx_lock(program->ctx, err))
        return NULL;
    vx_kernel *kernel = program->kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    if (!kernel)
        kernel = add_kernel(program, name, err);
    vx_unlock(program->ctx);
    return kernel;
}

static void fit_group(const vx_kernel *kernel, const int wanted[3], size_t group[3]) {
    size_t room = kernel->largest_group;
    for (int a = 0; a < 3; a++) {
        group[a] = VX_MIN(VX_MIN((size_t)wanted[a], kernel->longest_side[a]), room);
        room /= group[a];
    }
}

bool vx_launch(vx_kernel *kernel, const vx_range *range, const vx_arg *args, size_t count,
               voxcl_error *err) {
    /* A kernel holds its arguments, so setting them and queueing must not be interleaved. */
    if (!kernel || !vx_lock(kernel->ctx, err))
        return false;
    size_t group[3], items[3], offset[3];
    fit_group(kernel, range->group, group);
    for (int a = 0; a < 3; a++) {
        items[a] = (size_t)vx_round_up(range->items[a], (int64_t)group[a]);
        offset[a] = (size_t)range->offset[a];
    }
    cl_int status = CL_SUCCESS;
    for (cl_uint a = 0; status == CL_SUCCESS && a < count; a++)
        status = clSetKernelArg(kernel->handle, a, args[a].size, args[a].value);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(kernel->ctx->queue, kernel->handle, 3, offset, items, group,
                                        0, NULL, NULL);
    vx_count(kernel->ctx, VOXCL_COUNT_LAUNCHES);
    vx_unlock(kernel->ctx);
    return vx_cl_ok(status, "launch a kernel", err) || vx_error_prefix(err, kernel->name);
}
