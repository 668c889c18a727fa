/* Fits a displacement field, level by level. All of this does nothing once `err` is set. */
#ifndef VX_DEFORM_H
#define VX_DEFORM_H

#include "ops/register/matcher.h"

/* Start it with `matcher`, `pose` and `smoothness`. */
typedef struct vx_deformation {
    vx_matcher *matcher;
    vx_affine *pose;
    double smoothness;
    const vx_level *level; /* whose cells the field has its nodes in; NULL while there is none */
    vx_planes_layout nodes;
    vx_buffer *field, *spare, *reference, *excess, *iterates[2], *set_aside;
    double jacobians[2]; /* the least and the greatest determinant, at the end of a level */
} vx_deformation;

/* Carries the field to the level that the matcher has entered, and improves it there. */
void vx_deform(vx_deformation *deformation, int steps, voxcl_error *err);

/* Fits the level once more, from a search for offsets about another pose, and keeps whichever pose
 * and field match better. */
void vx_deform_anew(vx_deformation *deformation, const vx_affine *pose, int steps,
                    voxcl_error *err);

/* The field in the world, to stand before the pose in a chain. */
voxcl_transform *vx_deformation_export(const vx_deformation *deformation, bool planar,
                                       voxcl_error *err);

void vx_deformation_release(vx_deformation *deformation);

#endif
