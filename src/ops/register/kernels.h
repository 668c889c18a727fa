/* How registration's kernels are found and launched. All of this does nothing once `err` is set, so
 * that a run of calls needs one check, at its end. */
#ifndef VX_REGISTER_KERNELS_H
#define VX_REGISTER_KERNELS_H

#include "device/program.h"
#include "ops/register/register_args.h"

/* There are several, so that a first use compiles nothing that it does not need. */
typedef enum vx_register_program {
    VX_LEVELS_PROGRAM,
    VX_SEARCH_PROGRAM,
    VX_METRIC_PROGRAM,
    VX_FIELD_PROGRAM,
    VX_OFFSETS_PROGRAM,
} vx_register_program;

typedef struct vx_register_kernel {
    vx_register_program program;
    const char *name;
} vx_register_kernel;

void vx_register_launch(voxcl_context *ctx, vx_register_kernel kernel, vx_range range,
                        const vx_arg *args, size_t count, voxcl_error *err);

/* The arguments follow `err`. */
#define VX_REGISTER_LAUNCH(ctx, program, name, range, err, ...)                                  \
    vx_register_launch(ctx, (vx_register_kernel){program, name}, range,                          \
                       (const vx_arg[]){__VA_ARGS__}, VX_COUNT(((const vx_arg[]){__VA_ARGS__})), \
                       err)

/* For a kernel over planes: a CPU's work item takes a row, and a GPU's a voxel. */
vx_range vx_range_of_rows(const voxcl_context *ctx, int64_t length, int64_t rows, int64_t slices);

/* The same with exactly that many rows and slices, which the kernel may ask for. */
vx_range vx_range_of_exact_rows(const voxcl_context *ctx, int64_t length, int64_t rows,
                                int64_t slices);

/* So many work groups, which on a CPU have one item. */
vx_range vx_range_of_groups(const voxcl_context *ctx, int64_t count);

vx_planes_layout vx_planes_layout_of(const voxcl_context *ctx, const int64_t size[3]);
/* Of the cells of a level of that size. */
vx_planes_layout vx_nodes_layout_of(const voxcl_context *ctx, const int64_t size[3]);
vx_buffer *vx_planes_create(voxcl_context *ctx, vx_planes_layout layout, int count,
                            voxcl_error *err);

vx_buffer *vx_register_buffer(voxcl_context *ctx, size_t bytes, voxcl_error *err);

/* Of the start of a buffer. */
bool vx_register_read(vx_buffer *buffer, void *host, size_t bytes, voxcl_error *err);

#endif
