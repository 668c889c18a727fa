/* Phantoms: solids, spline surfaces and meshes, with densities, materials and priorities.
 * They never change, so threads may share them. The caller owns each phantom that is returned, and
 * a phantom owns the names that it gives. */
#ifndef VOXCL_PHANTOM_H
#define VOXCL_PHANTOM_H

#include "voxcl/io.h"

VOXCL_BEGIN

typedef struct voxcl_phantom voxcl_phantom;

/* A JSON scene, a FORBILD file, an STL mesh, or the name of a built-in phantom. */
VOXCL_API voxcl_phantom *voxcl_phantom_read(const char *path, const voxcl_listener *listener,
                                            voxcl_error *err);

/* The same with the options' listener and allow_outside. `options` may be NULL. */
VOXCL_API voxcl_phantom *
voxcl_phantom_read_with(const char *path, const voxcl_read_options *options, voxcl_error *err);

/* From the text of a JSON scene, which is trusted: its meshes may be any files. */
VOXCL_API voxcl_phantom *voxcl_phantom_parse(const char *json, voxcl_error *err);

VOXCL_API void voxcl_phantom_release(voxcl_phantom *phantom);

/* The names of the built-in phantoms; NULL past the last. */
VOXCL_API const char *voxcl_phantom_builtin(size_t index);

/* As a JSON scene that holds its meshes, and reads back as the same phantom. */
VOXCL_API bool voxcl_phantom_write(const voxcl_phantom *phantom, const char *path,
                                   voxcl_error *err);

/* Gives the bytes of that scene with its NUL, or 0 on failure. Fills `json` if they fit `room`. */
VOXCL_API size_t voxcl_phantom_json(const voxcl_phantom *phantom, char *json, size_t room,
                                    voxcl_error *err);

/* Shapes are numbered from 0 by rising priority, with compounds flattened. Past the last, names
 * are NULL and numbers are 0. The kind is a scene's word for the shape. */
VOXCL_API const char *voxcl_phantom_shape_name(const voxcl_phantom *phantom, size_t shape);
VOXCL_API const char *voxcl_phantom_shape_kind(const voxcl_phantom *phantom, size_t shape);
VOXCL_API const char *voxcl_phantom_shape_material(const voxcl_phantom *phantom, size_t shape);
VOXCL_API double voxcl_phantom_shape_density(const voxcl_phantom *phantom, size_t shape);
VOXCL_API int voxcl_phantom_shape_label(const voxcl_phantom *phantom, size_t shape);

typedef struct voxcl_mesh {
    size_t vertex_count, triangle_count;
    const double *vertices;    /* x, y, z of each */
    const uint32_t *triangles; /* three indices each */
} voxcl_mesh;

/* False unless the shape is a mesh. The phantom owns the arrays. The vertices are those before any
 * placement by a scene; voxcl_surface's are in the world. */
VOXCL_API bool voxcl_phantom_shape_mesh(const voxcl_phantom *phantom, size_t shape,
                                        voxcl_mesh *mesh);

/* Each material once, in the order in which the shapes first use them; NULL past the last. */
VOXCL_API const char *voxcl_phantom_material(const voxcl_phantom *phantom, size_t index);

/* A box, in world millimetres, that holds every shape at every time. */
VOXCL_API void voxcl_phantom_bounds(const voxcl_phantom *phantom, double low[3], double high[3]);

VOXCL_END
#endif
