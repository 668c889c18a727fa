/* ITK's ways of giving a matrix transform by parameters. */
#ifndef VX_MATRIX_KINDS_H
#define VX_MATRIX_KINDS_H

#include "base/affine.h"
#include "base/error.h"

enum {
    VX_MOST_MATRIX_PARAMETERS = 16
};

typedef struct vx_matrix_parameters {
    double values[VX_MOST_MATRIX_PARAMETERS];
    size_t count;
} vx_matrix_parameters;

typedef struct vx_matrix_kind vx_matrix_kind;

/* By ITK's class name, such as "Euler3DTransform". NULL if that is no matrix kind. */
const vx_matrix_kind *vx_matrix_kind_find(const char *name, int dimensions);

bool vx_matrix_kind_build(const vx_matrix_kind *kind, const vx_matrix_parameters *parameters,
                          const vx_matrix_parameters *fixed, vx_affine *affine, voxcl_error *err);

#endif
