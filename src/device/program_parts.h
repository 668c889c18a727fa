/* What the files that build, cache and launch programs share. */
#ifndef VX_PROGRAM_PARTS_H
#define VX_PROGRAM_PARTS_H

#include "device/driver.h"
#include "device/program.h"

struct vx_kernel {
    vx_kernel *next;
    voxcl_context *ctx;
    cl_kernel handle;
    size_t largest_group;
    size_t longest_side[3];
    char name[];
};

struct vx_program {
    vx_program *next;
    voxcl_context *ctx;
    const vx_source *const *sources;
    cl_program handle;
    vx_kernel *kernels;
    char options[];
};

/* The disk cache never fails: what it cannot give or keep is built again. `key` is all that the
 * binary depends on. The result of a load is to free(). */
unsigned char *vx_cache_load(const char *key, size_t *size);
void vx_cache_store(const char *key, const unsigned char *binary, size_t size);

#endif
