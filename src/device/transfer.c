/* Moves blocks between host memory and buffers.
 *
 * Drivers move ordinary memory several times slower than pinned memory, and pinning a whole image
 * costs more than it saves. So large blocks pass through a ring of small pinned buffers, which
 * several threads fill or drain while the bus moves the others. */
#include "base/sizes.h"
#include "device/buffer.h"
#include "device/driver.h"
#include "device/recording.h"

enum {
    SLOT_BYTES = 8 << 20,
    LEAST_STAGED_BYTES = 1 << 20
};

typedef struct transfer {
    vx_buffer *buffer;
    const vx_layout *device;
    char *host;
    const vx_layout *host_layout;
    const vx_extent *extent;
    bool upward;
    cl_command_queue queue;
} transfer;

static cl_int wait_for_slot(vx_staging_slot *slot) {
    if (!slot->busy)
        return CL_SUCCESS;
    const cl_int status = clWaitForEvents(1, &slot->busy);
    clReleaseEvent(slot->busy);
    slot->busy = NULL;
    return status;
}

static cl_int claim_slot(const transfer *t, vx_staging_slot *slot) {
    voxcl_context *ctx = t->buffer->ctx;
    cl_int status = wait_for_slot(slot);
    if (status == CL_SUCCESS && !slot->mem)
        slot->mem = clCreateBuffer(ctx->cl, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, SLOT_BYTES,
                                   NULL, &status);
    if (status == CL_SUCCESS && !slot->pinned)
        slot->pinned = clEnqueueMapBuffer(t->queue, slot->mem, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          0, SLOT_BYTES, 0, NULL, NULL, &status);
    return status;
}

void vx_staging_clear(voxcl_context *ctx) {
    for (vx_staging_slot *slot = ctx->staging; slot < ctx->staging + VX_STAGING_SLOTS; slot++) {
        wait_for_slot(slot);
        if (slot->pinned)
            clEnqueueUnmapMemObject(ctx->queue, slot->mem, slot->pinned, 0, NULL, NULL);
        clFinish(ctx->queue);
        if (slot->mem)
            clReleaseMemObject(slot->mem);
    }
}

static vx_staging_slot *slot_for(const transfer *t, size_t first) {
    return &t->buffer->ctx->staging[first / SLOT_BYTES % VX_STAGING_SLOTS];
}

static cl_int start_chunk(const transfer *t, size_t first, size_t total) {
    vx_staging_slot *slot = slot_for(t, first);
    const size_t bytes = VX_MIN(total - first, (size_t)SLOT_BYTES);
    const size_t offset = t->device->offset + first;
    cl_int status = claim_slot(t, slot);
    if (status != CL_SUCCESS)
        return status;
    if (t->upward) {
        vx_block_pack(slot->pinned, t->host, t->host_layout, t->extent, first, bytes);
        status = clEnqueueWriteBuffer(t->queue, t->buffer->handle, CL_FALSE, offset, bytes,
                                      slot->pinned, 0, NULL, &slot->busy);
    } else {
        status = clEnqueueReadBuffer(t->queue, t->buffer->handle, CL_FALSE, offset, bytes,
                                     slot->pinned, 0, NULL, &slot->busy);
    }
    return status == CL_SUCCESS ? clFlush(t->queue) : status;
}

static cl_int move_staged(const transfer *t) {
    const size_t total = vx_extent_bytes(t->extent);
    const size_t ring = (size_t)VX_STAGING_SLOTS * SLOT_BYTES;
    cl_int status = CL_SUCCESS;
    for (size_t started = 0, drained = 0; status == CL_SUCCESS && drained < total;) {
        if (started < total && started < drained + ring) {
            status = start_chunk(t, started, total);
            started += SLOT_BYTES;
            if (t->upward)
                drained = started;
            continue;
        }
        if (drained == 0)
            vx_block_touch(t->host, t->host_layout, t->extent);
        vx_staging_slot *slot = slot_for(t, drained);
        vx_count(t->buffer->ctx, VOXCL_COUNT_WAITS);
        status = wait_for_slot(slot);
        if (status == CL_SUCCESS)
            vx_block_unpack(slot->pinned, t->host, t->host_layout, t->extent, drained,
                            VX_MIN(total - drained, (size_t)SLOT_BYTES));
        drained += SLOT_BYTES;
    }
    return status;
}

static cl_int move_run(const transfer *t, size_t device_offset, char *host, size_t bytes) {
    cl_command_queue queue = t->queue;
    cl_mem mem = t->buffer->handle;
    return t->upward ? clEnqueueWriteBuffer(queue, mem, CL_FALSE, device_offset, bytes, host, 0,
                                            NULL, NULL)
                     : clEnqueueReadBuffer(queue, mem, CL_FALSE, device_offset, bytes, host, 0,
                                           NULL, NULL);
}

/* One slice a call: OpenCL wants slice pitches that are whole rows, and callers' need not be. */
static cl_int move_slices(const transfer *t) {
    const vx_extent *extent = t->extent;
    const size_t rows = vx_extent_bytes(extent) / extent->row_bytes;
    const size_t region[3] = {extent->row_bytes, extent->count[0], 1}, corner[3] = {0};
    const size_t pitch = t->device->stride[0], host_pitch = t->host_layout->stride[0];
    cl_command_queue queue = t->queue;
    cl_int status = CL_SUCCESS;
    for (size_t row = 0; status == CL_SUCCESS && row < rows; row += extent->count[0]) {
        const size_t offset = vx_layout_row(t->device, extent, row);
        const size_t origin[3] = {offset % pitch, offset / pitch, 0};
        char *host = t->host + vx_layout_row(t->host_layout, extent, row);
        status =
            t->upward
                ? clEnqueueWriteBufferRect(queue, t->buffer->handle, CL_FALSE, origin, corner,
                                           region, pitch, 0, host_pitch, 0, host, 0, NULL, NULL)
                : clEnqueueReadBufferRect(queue, t->buffer->handle, CL_FALSE, origin, corner,
                                          region, pitch, 0, host_pitch, 0, host, 0, NULL, NULL);
    }
    return status;
}

static cl_int move_direct(const transfer *t) {
    const vx_buffer *buffer = t->buffer;
    /* OpenCL defines a transfer between a buffer and its own host memory as synchronisation. */
    if (t->host == buffer->shared)
        return move_run(t, 0, t->host, buffer->bytes);
    if (vx_layout_is_dense(t->device, t->extent) && vx_layout_is_dense(t->host_layout, t->extent))
        return move_run(t, t->device->offset, t->host + t->host_layout->offset,
                        vx_extent_bytes(t->extent));
    return move_slices(t);
}

static bool move(const transfer *t, bool wait, voxcl_error *err) {
    voxcl_context *ctx = t->buffer->ctx;
    if (!vx_lock(ctx, err))
        return false;
    vx_recording_spoil();
    const double started = vx_stage_begin(ctx);
    const bool staged = wait && !ctx->traits.zero_copy &&
                        vx_layout_is_dense(t->device, t->extent) &&
                        vx_extent_bytes(t->extent) >= LEAST_STAGED_BYTES;
    cl_int status = staged ? move_staged(t) : move_direct(t);
    if (status == CL_SUCCESS && (staged ? t->queue != ctx->queue : wait))
        status = vx_finish(ctx, t->queue);
    /* The caller is about to free memory that part of the transfer may still use. */
    if (status != CL_SUCCESS)
        clFinish(t->queue);
    vx_count(ctx, t->upward ? VOXCL_COUNT_UPLOADS : VOXCL_COUNT_DOWNLOADS);
    vx_stage_end(ctx, t->upward ? "upload" : "download", started);
    vx_unlock(ctx);
    return vx_cl_ok(status, t->upward ? "upload pixels" : "download pixels", err);
}

bool vx_buffer_transfer(vx_buffer *buffer, const vx_layout *device, void *host,
                        const vx_layout *host_layout, const vx_extent *extent, bool upward,
                        bool wait, voxcl_error *err) {
    return move(&(transfer){buffer, device, host, host_layout, extent, upward, buffer->ctx->queue},
                wait, err);
}

static cl_command_queue side_queue(voxcl_context *ctx, voxcl_error *err) {
    if (!vx_lock(ctx, err))
        return NULL;
    cl_int status = CL_SUCCESS;
    if (!ctx->side_queue)
        ctx->side_queue = clCreateCommandQueue(ctx->cl, ctx->device, 0, &status);
    cl_command_queue queue = ctx->side_queue;
    vx_unlock(ctx);
    return vx_cl_ok(status, "open a queue", err) ? queue : NULL;
}

bool vx_buffer_transfer_aside(vx_buffer *buffer, const voxcl_event *idle, void *host,
                              const vx_layout *host_layout, const vx_extent *extent, bool upward,
                              voxcl_error *err) {
    const vx_layout dense = vx_layout_dense(extent);
    cl_command_queue queue = side_queue(buffer->ctx, err);
    return queue && voxcl_event_wait(idle, err) &&
           move(&(transfer){buffer, &dense, host, host_layout, extent, upward, queue}, true, err);
}

bool vx_buffer_upload(vx_buffer *buffer, const vx_layout *to, const void *host,
                      const vx_layout *from, const vx_extent *extent, voxcl_error *err) {
    return vx_buffer_transfer(buffer, to, (void *)host, from, extent, true, true, err);
}

bool vx_buffer_download(vx_buffer *buffer, const vx_layout *from, void *host, const vx_layout *to,
                        const vx_extent *extent, voxcl_error *err) {
    return vx_buffer_transfer(buffer, from, host, to, extent, false, true, err);
}
