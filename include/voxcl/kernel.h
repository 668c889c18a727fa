/* Your own OpenCL C 1.2 kernels, run on images. docs/kernels.md describes the prelude that each
 * program begins with.
 *
 * Threads may share programs and kernels. The caller releases a program, which keeps its context
 * alive. */
#ifndef VOXCL_KERNEL_H
#define VOXCL_KERNEL_H

#include "voxcl/image.h"

VOXCL_BEGIN

typedef struct voxcl_program voxcl_program;
typedef struct voxcl_kernel voxcl_kernel;

/* Both go through the program cache. `defines` is NULL, or a list of "NAME" and "NAME=VALUE" that
 * ends with NULL. #include looks beside the including file; from `source`, in the working folder.
 * A VOXCL_ERROR_BUILD holds the compiler's log, with your line numbers. */
VOXCL_API voxcl_program *voxcl_program_build(voxcl_context *ctx, const char *source,
                                             const char *const *defines, voxcl_error *err);
VOXCL_API voxcl_program *voxcl_program_read(voxcl_context *ctx, const char *path,
                                            const char *const *defines, voxcl_error *err);
VOXCL_API void voxcl_program_release(voxcl_program *program);

/* NULL past the last. */
VOXCL_API const char *voxcl_program_kernel_name(const voxcl_program *program, size_t index);

/* The program owns the kernel. */
VOXCL_API voxcl_kernel *voxcl_program_kernel(voxcl_program *program, const char *name,
                                             voxcl_error *err);

typedef enum voxcl_arg_kind {
    VOXCL_ARG_VALUE = 0, /* a scalar, vector or struct: `type`, `data`, `count` */
    VOXCL_ARG_IMAGE,     /* for a global or constant pointer, or a texture: `image`, `access` */
    VOXCL_ARG_ARRAY,     /* for such a pointer: `type`, `data`, `count`, `access` */
    VOXCL_ARG_GEOMETRY,  /* for a voxcl_geometry: `image` */
    VOXCL_ARG_LOCAL,     /* for a local pointer: `type`, `count` */
} voxcl_arg_kind;

/* A parameter as the kernel declares it. Later releases add fields at the end. */
typedef struct voxcl_kernel_param {
    const char *name;
    const char *type_name; /* "float", "uchar4*", "image2d_t" */
    voxcl_arg_kind kind;   /* ARRAY for a pointer, which takes an image too; IMAGE for a texture */
    voxcl_access access;   /* READ for a value, or what is const, constant or read_only */
    voxcl_type type;       /* of the value or element; VOXCL_TYPE_SAME for a struct or texture */
    int32_t components;    /* 4 for float4, else 1 */
    size_t size;           /* bytes of the value or element; 0 if unknown */
} voxcl_kernel_param;

VOXCL_API size_t voxcl_kernel_param_count(const voxcl_kernel *kernel);

/* NULL past the last. It lives as long as the program. */
VOXCL_API const voxcl_kernel_param *voxcl_kernel_param_at(const voxcl_kernel *kernel, size_t index);

/* `type` must be the parameter's, and `count` is in values of it: 3 for one float3. A struct is
 * given as VOXCL_TYPE_SAME, and counted in bytes. Where the parameter can only be read,
 * VOXCL_READ_WRITE means VOXCL_READ. */
typedef struct voxcl_arg {
    voxcl_arg_kind kind;
    voxcl_access access;
    voxcl_type type;
    int32_t reserved; /* 0 */
    voxcl_image *image;
    void *data;
    size_t count;
} voxcl_arg;

static inline voxcl_arg voxcl_arg_value(voxcl_type type, const void *data, size_t count) {
    voxcl_arg arg = {VOXCL_ARG_VALUE, VOXCL_READ, type, 0, NULL, (void *)data, count};
    return arg;
}

static inline voxcl_arg voxcl_arg_image(voxcl_image *image, voxcl_access access) {
    voxcl_arg arg = {VOXCL_ARG_IMAGE, access, VOXCL_TYPE_SAME, 0, image, NULL, 0};
    return arg;
}

static inline voxcl_arg voxcl_arg_array(voxcl_type type, void *data, size_t count,
                                        voxcl_access access) {
    voxcl_arg arg = {VOXCL_ARG_ARRAY, access, type, 0, NULL, data, count};
    return arg;
}

static inline voxcl_arg voxcl_arg_geometry(voxcl_image *image) {
    voxcl_arg arg = {VOXCL_ARG_GEOMETRY, VOXCL_READ, VOXCL_TYPE_SAME, 0, image, NULL, 0};
    return arg;
}

static inline voxcl_arg voxcl_arg_local(voxcl_type type, size_t count) {
    voxcl_arg arg = {VOXCL_ARG_LOCAL, VOXCL_READ_WRITE, type, 0, NULL, NULL, count};
    return arg;
}

/* `size` is rounded up to whole groups, so a kernel must check its bounds. */
typedef struct voxcl_launch {
    size_t struct_size;
    int64_t size[3];  /* work items; all 0: the first written image's size, else the first's */
    int32_t group[3]; /* all 0: chosen for you. Otherwise, here and in `size`, 0 means 1 */
    int32_t reserved; /* 0 */
    int64_t chunk;    /* work items to queue at once, with progress between; 0: all */
} voxcl_launch;

static inline voxcl_launch voxcl_launch_defaults(void) {
    voxcl_launch launch = {sizeof launch, {0, 0, 0}, {0, 0, 0}, 0, 0};
    return launch;
}

/* Queues the kernel; `launch` may be NULL. Values and arrays are the caller's again on return, and
 * written arrays hold their results. A wrong argument leaves every image as it was. */
VOXCL_API bool voxcl_kernel_run(voxcl_kernel *kernel, const voxcl_arg *args, size_t count,
                                const voxcl_launch *launch, voxcl_error *err);

VOXCL_END
#endif
