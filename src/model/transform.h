/* A transform is a list of stages. With y[0] the output point, stage i gives
 *     y[i + 1] = y[i] + S(y[from]) - y[from],
 * which is S(y[i]) for a stage that composes (from == i), and adds a displacement otherwise. */
#ifndef VX_TRANSFORM_H
#define VX_TRANSFORM_H

#include <stdatomic.h>

#include "base/affine.h"
#include "voxcl/image.h"
#include "voxcl/transform.h"

enum {
    VX_MOST_STAGES = 32
};

typedef enum vx_stage_kind {
    VX_STAGE_MATRIX,
    VX_STAGE_BSPLINE, /* S(y) = y + the spline of `lattice`, or y outside its valid region */
    VX_STAGE_FIELD,   /* S(y) = y + `lattice` interpolated linearly, or y outside its voxels */
    VX_STAGE_INVERSE, /* of `inner`, by iteration; `inner` holds no such stage */
    /* vx_transform_bind turns these two into matrices. */
    VX_STAGE_PER_FRAME,
    VX_STAGE_FSL, /* `affine` is FLIRT's matrix, from the input's to the reference's scaled voxels
                   */
} vx_stage_kind;

/* Immutable once it is in a stage. */
typedef struct vx_lattice {
    atomic_int references;
    voxcl_grid grid;    /* of the control points or voxels; a 2D one has size 1 along z */
    int order;          /* of a B-spline: 1 to 3 */
    vx_affine to_index; /* the inverse of `grid`, set when the lattice enters a stage */
    double valid_low[3], valid_high[3]; /* a B-spline's region, as indices: low <= q <= high */
    float *vectors;                     /* three LPS millimetre values a point, x fastest */
    /* A device copy that the layers above keep here, so that a second warp uploads nothing. */
    void *_Atomic cache;
    void (*_Atomic release_cache)(void *cache);
} vx_lattice;

typedef struct vx_stage {
    vx_stage_kind kind;
    int from;
    bool inverted; /* an FSL stage is to be inverted once it is bound */
    vx_affine affine;
    vx_lattice *lattice;
    voxcl_transform *inner;
    vx_affine *frames;
    int64_t frame_count;
    char file_name[128]; /* that `frames` were read from, for a message; may be empty */
} vx_stage;

/* What an elastix file says of the result. */
typedef struct vx_result_hints {
    bool present;
    voxcl_grid grid;
    int order;
    double fill;
    voxcl_type type;
    char format[16]; /* such as "mhd" or "nii.gz" */
    bool compress;
} vx_result_hints;

struct voxcl_transform {
    int count; /* 0 is the identity */
    vx_stage stages[VX_MOST_STAGES];
    bool planar; /* some stage was made for 2D images */
    vx_result_hints hints;
};

/* With zeroed vectors. */
vx_lattice *vx_lattice_create(const voxcl_grid *grid, voxcl_error *err);
void vx_lattice_release(vx_lattice *lattice);

/* Transforms of one stage. They take over `lattice`, also when they fail, and copy `frames`. */
voxcl_transform *vx_transform_create(const vx_affine *affine, bool planar, voxcl_error *err);
voxcl_transform *vx_transform_of_lattice(vx_stage_kind kind, vx_lattice *lattice, bool planar,
                                         voxcl_error *err);
voxcl_transform *vx_transform_of_frames(const vx_affine *frames, int64_t count, bool planar,
                                        voxcl_error *err);
voxcl_transform *vx_transform_of_fsl(const vx_affine *flirt, voxcl_error *err);

/* Appends a copy of `stage`, which shares its lattice. */
bool vx_transform_append(voxcl_transform *transform, const vx_stage *stage, voxcl_error *err);

/* y -> first(y) + second(y) - y. `second` has one stage. */
voxcl_transform *vx_transform_add(const voxcl_transform *first, const voxcl_transform *second,
                                  voxcl_error *err);

/* The transform for one of `frames` frames, with only the first four kinds of stage and
 * neighbouring matrices folded. `input` and `reference` may be NULL where no image is at hand. */
voxcl_transform *vx_transform_bind(const voxcl_transform *transform, const voxcl_grid *input,
                                   const voxcl_grid *reference, int64_t frame, int64_t frames,
                                   voxcl_error *err);

/* In double, for a bound transform. Returns an inverse's residual in mm, else 0. */
double vx_transform_apply(const voxcl_transform *transform, const double in[3], double out[3]);

#endif
