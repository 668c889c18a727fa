/* Line integrals through a volume: projections and radiographs.
 * Thread-safe; arguments are borrowed, and the result is a new image that the caller owns. */
#ifndef VOXCL_PROJECT_H
#define VOXCL_PROJECT_H

#include "voxcl/operation.h"
#include "voxcl/scan.h"
#include "voxcl/transform.h"

VOXCL_BEGIN

/* The attenuation of water per mm, at about 63 keV: the default for Hounsfield units. */
#define VOXCL_MU_WATER 0.02

typedef enum voxcl_precision {
    VOXCL_PRECISION_FAST = 0, /* a GPU may interpolate with its texture unit's 8-bit weights */
    VOXCL_PRECISION_EXACT,    /* float32 arithmetic throughout */
} voxcl_precision;

typedef struct voxcl_project_params {
    size_t struct_size;
    const voxcl_scan *scan; /* NULL: one frontal view, centred on the volume */
    /* The pose: a matrix from the scan's space to the volume's, or one for each frame. */
    const voxcl_transform *transform;
    double step;     /* mm between the planes in which rays are sampled; 0: one voxel */
    double mu_water; /* per mm, for a CT; 0: VOXCL_MU_WATER */
    voxcl_precision precision;
    bool hu;         /* take the volume for a CT in Hounsfield units */
    bool picture;    /* give a uint8 radiograph to look at */
    bool sums;       /* integrate the values as they are, even those of a CT */
    bool unmirrored; /* a picture's columns keep the detector's order */
} voxcl_project_params;

VOXCL_DEFINE_DEFAULTS(voxcl_project_params, voxcl_project_defaults, "project")

/* The result is float32, NU x NV x views, in the volume's unit times millimetres; of a CT, its
 * attenuation. A volume that fits stays on the device, so that further calls upload nothing. */
VOXCL_API voxcl_image *voxcl_project(voxcl_context *ctx, voxcl_image *volume,
                                     const voxcl_project_params *params, voxcl_error *err);

VOXCL_END
#endif
