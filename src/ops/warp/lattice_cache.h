/* What stays with a lattice between warps: the range of its vectors, and a device copy.
 * All of it is thread-safe. */
#ifndef VX_LATTICE_CACHE_H
#define VX_LATTICE_CACHE_H

#include "device/buffer.h"
#include "model/transform/transform.h"

/* A B-spline's device copy has four floats a point, and repeats its edges, so that all 4 x 4 x 4
 * taps exist for any order. A field's copy is its vectors as they are. */
enum {
    VX_POINTS_BEFORE = 1,
    VX_POINTS_ADDED = 4
};

/* Comes before the others. */
bool vx_lattice_survey(vx_lattice *lattice, voxcl_error *err);

/* Bounds 0 and the vectors in a box, except those that put a point outside any image. Those
 * of a live field may be anything. */
void vx_lattice_range(const vx_lattice *lattice, const voxcl_box *box, double low[3],
                      double high[3]);

uint64_t vx_lattice_device_bytes(const vx_lattice *lattice, bool spline);

/* The caller releases it. The lattice keeps the copy of the context that asked last. */
vx_buffer *vx_lattice_buffer(voxcl_context *ctx, vx_lattice *lattice, bool spline,
                             voxcl_error *err);

/* Puts a box of a field, dense, `offset` bytes into a buffer. */
bool vx_field_upload(const vx_lattice *field, const voxcl_box *box, vx_buffer *buffer,
                     size_t offset, voxcl_error *err);

#endif
