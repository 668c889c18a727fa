/* What the files behind users' kernels share. */
#ifndef VX_CUSTOM_H
#define VX_CUSTOM_H

#include "device/program.h"
#include "image/image.h"
#include "voxcl/kernel.h"

struct voxcl_kernel {
    voxcl_context *ctx;
    vx_kernel *handle;
    const char *name;
    voxcl_kernel_param *params;
    size_t param_count;
};

/* Checks an argument against its parameter, and gives what the kernel will do with it. */
bool vx_arg_check(voxcl_context *ctx, const voxcl_kernel_param *param, const voxcl_arg *arg,
                  voxcl_access *access, voxcl_error *err);

/* Of a checked value, array or local argument. */
size_t vx_arg_bytes(const voxcl_arg *arg);

#endif
