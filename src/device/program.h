/* Programs are built on first use, cached in memory and on disk, and owned by their context. */
#ifndef VX_PROGRAM_H
#define VX_PROGRAM_H

#include "device/buffer.h"

/* The build embeds each `name.cl` as `vx_cl_name`, and each `name_args.h` as `vx_cl_name_args`. */
typedef struct vx_source {
    const char *name;
    const char *text;
} vx_source;

/* Compiler options. Specialise on types and methods, not on each size or value. */
typedef struct vx_defines {
    char text[3072];
} vx_defines;

/* Appends one definition, such as vx_define(&defines, "ORDER=%d", 3). */
void vx_define(vx_defines *defines, const char *format, ...) VX_PRINTF(2);

/* Asks for at most so many registers for each work item, where the driver has such an option. */
void vx_limit_registers(const voxcl_context *ctx, vx_defines *defines, int count);

typedef struct vx_program vx_program;
typedef struct vx_kernel vx_kernel;

/* `sources` is static and ends with NULL. They follow prelude.cl, in that order. */
vx_program *vx_program_get(voxcl_context *ctx, const vx_source *const *sources,
                           const vx_defines *defines, voxcl_error *err);

/* A user's whole source, with no prelude.cl. The program and its context last until it is returned.
 */
vx_program *vx_program_borrow(voxcl_context *ctx, const char *text, voxcl_error *err);
void vx_program_return(vx_program *program);

/* Of a borrowed program, as signatures.c describes. */
const char *vx_program_signatures(const vx_program *program);

/* `program` may be NULL after a failure, so that the two calls can be nested. */
vx_kernel *vx_kernel_get(vx_program *program, const char *name, voxcl_error *err);

typedef struct vx_arg {
    size_t size;
    const void *value; /* NULL for local memory */
} vx_arg;

#define VX_VALUE(lvalue) \
    { sizeof(lvalue), &(lvalue) }

/* A vx_buffer of either kind, or NULL for one that the kernel leaves alone. */
#define VX_MEMORY_ARG SIZE_MAX
#define VX_MEMORY(buffer_or_texture)         \
    {                                        \
        VX_MEMORY_ARG, (const vx_buffer *) { \
            buffer_or_texture                \
        }                                    \
    }

/* `items` is rounded up to whole groups, so kernels check their bounds. A device that allows only
 * smaller groups gets those. Keep `group` constant: PoCL compiles again for each new one. */
typedef struct vx_range {
    int64_t items[3];
    int group[3];
    int64_t offset[3];
} vx_range;

/* Settles a user's work group. One of zeros becomes the one that the kernel requires, else as much
 * of `usual` as the device allows. Any other must fit as it is, and so must `local_bytes`. */
bool vx_kernel_fit(const vx_kernel *kernel, const int usual[3], int group[3], uint64_t local_bytes,
                   voxcl_error *err);

bool vx_launch(vx_kernel *kernel, const vx_range *range, const vx_arg *args, size_t count,
               voxcl_error *err);

/* For a kernel whose groups each take one task, whatever their size: where they must be smaller,
 * their number stays. */
bool vx_launch_groups(vx_kernel *kernel, const vx_range *range, const vx_arg *args, size_t count,
                      voxcl_error *err);

#endif
