/* What the tests of the image layer share. */
#ifndef TEST_SUPPORT_IMAGES_H
#define TEST_SUPPORT_IMAGES_H

#include "support.h"

/* Group setup and teardown: `*state` is a context. */
int with_context(void **state);
int without_context(void **state);

/* Any bit pattern, NaNs included; to free(). */
unsigned char *random_bytes(uint64_t *seed, size_t count);

voxcl_image_desc plain_desc(voxcl_type type, int components, int64_t nx, int64_t ny, int64_t nz);
voxcl_image *image_of(const voxcl_image_desc *desc, const void *dense);

/* Reads every frame, and changes no copy's validity. */
void assert_pixels(voxcl_image *image, const void *dense);

/* Makes `place` the only valid one. */
void keep_only(voxcl_context *ctx, voxcl_image *image, voxcl_place place);

voxcl_program *must_build(voxcl_context *ctx, const char *source);

/* Over the default range. The arguments are voxcl_args. */
#define run_kernel(program, name, err, ...)                                                      \
    voxcl_kernel_run(voxcl_program_kernel(program, name, err), (const voxcl_arg[]){__VA_ARGS__}, \
                     COUNT(((const voxcl_arg[]){__VA_ARGS__})), NULL, err)

#endif
