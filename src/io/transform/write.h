/* Writes ITK's .tfm, .mat and .h5. Errors name the file. */
#ifndef VX_TRANSFORM_WRITE_H
#define VX_TRANSFORM_WRITE_H

#include "base/error.h"
#include "model/transform/transform.h"

typedef enum vx_itk_format {
    VX_ITK_NONE,
    VX_ITK_TEXT,
    VX_ITK_MATLAB,
    VX_ITK_HDF5
} vx_itk_format;

vx_itk_format vx_itk_format_named(const char *path);

/* Whether an ITK composite can hold each stage as it is. */
bool vx_itk_composes(const voxcl_transform *transform);

/* `transform` suits the format. It is one stage with a matrix for each frame, or else bound and
 * frozen. `grid` is the fixed image's, or NULL. */
bool vx_itk_write(const voxcl_transform *transform, const voxcl_grid *grid, const char *path,
                  voxcl_error *err);

#endif
