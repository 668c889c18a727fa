/* Phantoms: solids, spline surfaces and meshes, with densities, materials and priorities.
 * They never change, so threads may share them. The caller owns each phantom that is returned. */
#ifndef VOXCL_PHANTOM_H
#define VOXCL_PHANTOM_H

#include "voxcl/base.h"

VOXCL_BEGIN

typedef struct voxcl_phantom voxcl_phantom;

/* A JSON scene, a FORBILD file, an STL mesh, or the name of a built-in phantom. */
VOXCL_API voxcl_phantom *voxcl_phantom_read(const char *path, const voxcl_listener *listener,
                                            voxcl_error *err);

/* From the text of a JSON scene. */
VOXCL_API voxcl_phantom *voxcl_phantom_parse(const char *json, voxcl_error *err);

VOXCL_API void voxcl_phantom_release(voxcl_phantom *phantom);

VOXCL_END
#endif
