/* A phantom's shapes as the device's tables. They hold for every view and time. */
#ifndef VX_BODIES_H
#define VX_BODIES_H

#include "device/buffer.h"
#include "model/phantom/phantom.h"
#include "ops/render/render_args.h"

/* From a body's coordinates to the world, and back. */
typedef struct vx_pose {
    vx_affine to_world, from_world;
} vx_pose;

typedef struct vx_bodies {
    int32_t body_count, vertex_count, triangle_count;
    vx_body *bodies;
    vx_pose *poses;
    double centre[3]; /* in the world; near the smallest shapes, which need precision most */
    vx_buffer *body_table, *planes, *points, *faces;
} vx_bodies;

/* Starts from zeros. Call vx_bodies_close whether or not it fails. Only with `closed` do splines
 * get triangles, and then one that encloses nothing is an error. */
bool vx_bodies_open(vx_bodies *scene, voxcl_context *ctx, const vx_shape *shapes, size_t count,
                    bool closed, voxcl_error *err);
void vx_bodies_close(vx_bodies *scene);

/* Of a curve or a surface; no samples if it is a curve without a tube. Fails if it is not closed.
 */
bool vx_spline_net(const vx_shape *shape, vx_net *net, voxcl_error *err);

uint64_t vx_bodies_device_bytes(const vx_bodies *scene);

#endif
