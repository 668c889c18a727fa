/* An image's grid as users' kernels get it. The host and the kernels both compile this header. */
#ifndef VOXCL_GEOMETRY_ARGS_H
#define VOXCL_GEOMETRY_ARGS_H

typedef struct voxcl_geometry {
    int size[3];
    int components;
    int frames;
    int dimensions;
    float spacing[3];
    float origin[3];
    float direction[3][3]; /* its columns are the axes */
    float to_world[3][3];  /* world = to_world * index + origin */
    float to_index[3][3];  /* the inverse */
} voxcl_geometry;

#endif
