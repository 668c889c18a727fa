/* Cubic B-spline coefficients of a box of an image, with the margin that samples in it read. */
#ifndef VX_PREFILTER_H
#define VX_PREFILTER_H

#include "engine/operation.h"

typedef struct vx_coefficients {
    vx_buffer *buffer;
    int64_t offset;    /* of the box's first voxel */
    int64_t stride[3]; /* 0 along y or z of size 1 */
} vx_coefficients;

/* The box of the job's input that they depend on, and the scratch they take. */
void vx_prefilter_needs(const vx_job *job, const voxcl_box *box, vx_needs *needs);

/* The result lies in the piece's scratch. */
bool vx_prefilter(const vx_job *job, const vx_piece *piece, const voxcl_box *box, int component,
                  vx_coefficients *result, voxcl_error *err);

#endif
