#ifndef VX_PARAMS_H
#define VX_PARAMS_H

#include "engine/operation.h"

/* The two fields of a VOXCL_PARAM_LIST. */
typedef struct vx_list {
    const double *values;
    size_t length;
} vx_list;

/* A checked copy of the caller's parameters, which may be NULL, at this release's size. To free().
 */
void *vx_params_complete(const vx_operation *op, const void *given, voxcl_error *err);

/* Whether each required image, scan or other object is there. */
bool vx_params_present(const vx_operation *op, const void *params, voxcl_error *err);

#endif
