/* Image files. The name gives the format. These functions are thread-safe, and need no OpenCL
 * driver unless the pixels to write are on a device. */
#ifndef VOXCL_IO_H
#define VOXCL_IO_H

#include "voxcl/image.h"

VOXCL_BEGIN

/* Which of a NIfTI file's two matrices places it. */
typedef enum voxcl_nifti_form {
    VOXCL_NIFTI_AUTO = 0, /* sform, else qform, else pixdim; a warning if the two disagree */
    VOXCL_NIFTI_SFORM,
    VOXCL_NIFTI_QFORM,
} voxcl_nifti_form;

typedef struct voxcl_read_options {
    size_t struct_size;
    voxcl_listener listener;
    voxcl_nifti_form nifti_form;
    int32_t reserved; /* 0 */
} voxcl_read_options;

typedef struct voxcl_write_options {
    size_t struct_size;
    voxcl_listener listener;
} voxcl_write_options;

static inline voxcl_read_options voxcl_read_defaults(void) {
    voxcl_read_options options = {sizeof options, {NULL, NULL, NULL, NULL}, VOXCL_NIFTI_AUTO, 0};
    return options;
}

static inline voxcl_write_options voxcl_write_defaults(void) {
    voxcl_write_options options = {sizeof options, {NULL, NULL, NULL, NULL}};
    return options;
}

/* `options` may be NULL in all of these. */
VOXCL_API voxcl_image *voxcl_image_read(const char *path, const voxcl_read_options *options,
                                        voxcl_error *err);

/* The grid alone, without decoding the pixels. */
VOXCL_API bool voxcl_grid_read(const char *path, const voxcl_read_options *options,
                               voxcl_grid *grid, voxcl_error *err);

/* Writes under a temporary name and renames, so a failure leaves `path` as it was. */
VOXCL_API bool voxcl_image_write(voxcl_image *image, const char *path,
                                 const voxcl_write_options *options, voxcl_error *err);

/* Whether `path` names a known format in a writable folder: a check to make before long work. */
VOXCL_API bool voxcl_can_write(const char *path, voxcl_error *err);

VOXCL_END
#endif
