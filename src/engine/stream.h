/* Brings an image to the device a box at a time, for work that gathers from all of it: sums,
 * projections. The next box travels while the kernels of the one before run. */
#ifndef VX_STREAM_H
#define VX_STREAM_H

#include "engine/operation.h"

/* Start it with `ctx` and `image`. It is a double buffer of the largest box, unless the image has a
 * buffer in `ctx` already. */
typedef struct vx_stream {
    voxcl_context *ctx;
    voxcl_image *image; /* borrowed */
    bool keeps;         /* upload all of the image instead, and leave it there */
    size_t largest_box; /* in bytes, if it is known; else the buffers grow as needed */
    vx_buffer *whole;
    vx_buffer *buffers[2];
    voxcl_event *idle; /* when the work on the other buffer is done */
    int turn;
} vx_stream;

/* The view holds at least `box`: all of its frame, if the image is on the device. Queue the work on
 * it before the next call. */
bool vx_stream_next(vx_stream *stream, const voxcl_box *box, vx_view *view, voxcl_error *err);

void vx_stream_end(vx_stream *stream);

#endif
