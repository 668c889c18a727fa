/* The structures of a label map, each as runs of voxels on the host. */
#ifndef VX_STRUCTURES_H
#define VX_STRUCTURES_H

#include "image/image.h"

/* A place is x + stride[1] y + stride[2] z. Each row and slice has a spare one at its end, so that
 * places also number the voxels' corners, and no run goes on into the next row. */
typedef struct vx_structure {
    int32_t value, layer; /* in the image */
    int32_t label;        /* the value, unless layers share values: then its number in the list */
    int32_t colour[3];
    char name[256];
    int64_t *bounds; /* rising places: where each run begins, and where it has ended */
    size_t count;    /* of bounds; 0 for a segment that has a name and no voxels */
} vx_structure;

typedef struct vx_structures {
    const voxcl_image_desc *desc;
    voxcl_pixels pixels;
    int64_t stride[3];
    vx_structure *all; /* by rising label */
    size_t count;
} vx_structures;

/* Follows the last of a structure's bounds. */
#define VX_NO_PLACE (INT64_MAX / 2)

/* Finds the structure with the label `only`, or for -1 all of them. It fails unless there is a
 * voxel in one. Start `found` as {0}, and clear it after a failure too. */
bool vx_structures_find(vx_structures *found, voxcl_image *labels, int32_t only,
                        const voxcl_listener *listener, voxcl_error *err);
void vx_structures_clear(vx_structures *found);

/* False outside the image. */
bool vx_structure_holds(const vx_structures *map, const vx_structure *structure,
                        const int64_t voxel[3]);

static inline void vx_place_to_index(const vx_structures *map, int64_t place, int64_t index[3]) {
    index[0] = place % map->stride[1];
    index[1] = place % map->stride[2] / map->stride[1];
    index[2] = place / map->stride[2];
}

#endif
