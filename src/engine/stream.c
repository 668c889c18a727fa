#include "engine/stream.h"

#include "base/sizes.h"
#include "model/grid.h"

bool vx_stream_next(vx_stream *stream, const voxcl_box *box, vx_view *view, voxcl_error *err) {
    voxcl_image *image = stream->image;
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    if (!vx_image_allows_kernel(image, VOXCL_READ, err))
        return false;
    if (vx_image_device_bytes(stream->ctx, image) > 0) {
        if (!stream->whole)
            stream->whole = vx_image_buffer(stream->ctx, image, VOXCL_READ, err);
        *view = (vx_view){stream->whole, box->frame * vx_volume(desc->grid.size) * desc->components,
                          vx_grid_box(&desc->grid)};
        view->box.frame = box->frame;
        return stream->whole != NULL;
    }
    const vx_extent extent = vx_box_extent(desc, box);
    vx_buffer **room = &stream->rooms[stream->turn ^= 1];
    if (!*room || (*room)->bytes < vx_extent_bytes(&extent)) {
        vx_buffer_release(*room);
        *room = vx_buffer_create(stream->ctx, vx_extent_bytes(&extent), err);
    }
    voxcl_pixels pixels;
    if (!*room || !vx_image_host(image, VOXCL_READ, &pixels, err))
        return false;
    *view = (vx_view){*room, 0, *box};
    const vx_layout host = vx_box_layout(desc, box, &pixels), dense = vx_layout_dense(&extent);
    return vx_buffer_upload(*room, &dense, pixels.data, &host, &extent, err);
}

void vx_stream_end(vx_stream *stream) {
    vx_buffer_release(stream->whole);
    vx_buffer_release(stream->rooms[0]);
    vx_buffer_release(stream->rooms[1]);
    *stream = (vx_stream){.ctx = stream->ctx, .image = stream->image};
}
