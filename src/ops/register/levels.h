/* An image as registration sees it: a pyramid of volumes on the device. */
#ifndef VX_LEVELS_H
#define VX_LEVELS_H

#include "base/affine.h"
#include "image/placement.h"
#include "ops/register/kernels.h"

enum {
    VX_MOST_LEVELS = 24
};

typedef struct vx_level {
    int64_t size[3]; /* a flat image has its flat axis last */
    vx_affine to_space;
    double spacing[3];
    double scale; /* the geometric mean of the spacings that count */
    vx_buffer *volume;
} vx_level;

/* Poses live in "space": the world, or for a flat image a frame in which it lies at z = 0. */
typedef struct vx_levels {
    voxcl_context *ctx;
    bool flat;
    bool reduced;     /* for want of memory, the first level is coarser than the image */
    bool featureless; /* why making them failed: there are no two different values */
    vx_affine space_to_world;
    int count;
    vx_level levels[VX_MOST_LEVELS]; /* the finest first */
    double extent;                   /* the volume or area that has weight, in mm^3 or mm^2 */
    double centre[3];                /* of mass, in space */
} vx_levels;

typedef struct vx_levels_request {
    voxcl_image *image, *mask; /* the mask is on the image's grid, or NULL */
    int64_t frame;
    uint64_t budget; /* device bytes for a whole registration */
    bool is_fixed;
    const char *name; /* for messages: "the fixed image" */
} vx_levels_request;

/* Release `levels` whatever the outcome. */
bool vx_levels_make(vx_levels *levels, voxcl_context *ctx, const vx_levels_request *request,
                    voxcl_error *err);
void vx_levels_release(vx_levels *levels);

/* The level whose scale is nearest. */
const vx_level *vx_level_near(const vx_levels *levels, double scale);

/* The volume or area of a voxel. */
double vx_voxel_extent(const vx_level *level);

/* A level's pairs of value and weight, to free(). */
float *vx_level_read(const vx_level *level, voxcl_error *err);

/* Makes volumes: ingest.c from an image, and equalise.c of values from 0 to 1. */
bool vx_ingest(vx_levels *levels, const vx_levels_request *request, vx_level *base,
               voxcl_error *err);
bool vx_equalise(vx_levels *levels, const char *name, voxcl_error *err);

#endif
