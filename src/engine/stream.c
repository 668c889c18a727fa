#include "engine/stream.h"

#include "base/sizes.h"

/* Gives an event after which nothing that is queued uses the buffer. */
static const voxcl_event *prepare_buffer(vx_stream *stream, size_t bytes, voxcl_error *err) {
    vx_buffer **buffer = &stream->buffers[stream->turn];
    if (*buffer && (*buffer)->bytes >= bytes)
        return stream->idle;
    vx_buffer_release(*buffer);
    *buffer = vx_buffer_create(stream->ctx, VX_MAX(bytes, stream->largest_box), err);
    /* Reused memory may still have its last owner's work queued. */
    voxcl_event_release(stream->idle);
    stream->idle = *buffer ? vx_event_create(stream->ctx, err) : NULL;
    return stream->idle;
}

static bool upload(vx_stream *stream, const voxcl_box *box, vx_view *view, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(stream->image);
    const vx_extent extent = vx_box_extent(desc, box);
    voxcl_pixels pixels;
    if (!vx_image_host(stream->image, VOXCL_READ, &pixels, err))
        return false;
    const vx_layout host = vx_box_layout(desc, box, &pixels);
    stream->turn ^= 1;
    const voxcl_event *idle = prepare_buffer(stream, vx_extent_bytes(&extent), err);
    voxcl_event *next_idle = idle ? vx_event_create(stream->ctx, err) : NULL;
    if (!next_idle)
        return false;
    *view = (vx_view){stream->buffers[stream->turn], 0, *box};
    vx_buffer_transfer_aside(view->buffer, idle, pixels.data, &host, &extent, true, err);
    voxcl_event_release(stream->idle);
    stream->idle = next_idle;
    return err->code == VOXCL_OK;
}

bool vx_stream_next(vx_stream *stream, const voxcl_box *box, vx_view *view, voxcl_error *err) {
    if (!vx_image_allows_kernel(stream->image, VOXCL_READ, err))
        return false;
    if (!stream->keeps && vx_image_device_bytes(stream->ctx, stream->image) == 0)
        return upload(stream, box, view, err);
    if (!stream->whole)
        stream->whole = vx_image_buffer(stream->ctx, stream->image, VOXCL_READ, err);
    *view = vx_frame_view(stream->whole, voxcl_image_describe(stream->image), box->frame);
    return stream->whole != NULL;
}

void vx_stream_end(vx_stream *stream) {
    voxcl_event_release(stream->idle);
    vx_buffer_release(stream->whole);
    vx_buffer_release(stream->buffers[0]);
    vx_buffer_release(stream->buffers[1]);
    *stream = (vx_stream){.ctx = stream->ctx, .image = stream->image};
}
