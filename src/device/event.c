/* Points in a context's queue that a caller can wait for. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/process.h"
#include "device/driver.h"

/* Both are NULL for work that needed no device. */
struct voxcl_event {
    voxcl_context *ctx;
    cl_event marker;
};

voxcl_event *vx_event_create(voxcl_context *ctx, voxcl_error *err) {
    voxcl_event *event = vx_allocate(sizeof *event, err);
    if (!ctx)
        return event;
    if (vx_lock(ctx, err)) {
        if (event && vx_cl_ok(clEnqueueMarkerWithWaitList(ctx->queue, 0, NULL, &event->marker),
                              "mark its queue", err))
            event->ctx = vx_context_ref(ctx);
        clFlush(ctx->queue);
        vx_unlock(ctx);
    }
    if (event && event->ctx)
        return event;
    free(event);
    return NULL;
}

bool voxcl_event_is_done(const voxcl_event *event) {
    cl_int state = CL_COMPLETE;
    if (event && event->marker && vx_driver_usable(NULL))
        clGetEventInfo(event->marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL);
    return state <= CL_COMPLETE;
}

bool voxcl_event_wait(const voxcl_event *event, voxcl_error *err) {
    VX_ENTER(err, false);
    return vx_given(event, err) &&
           (!event->marker || (vx_driver_usable(err) && vx_cl_ok(vx_wait(event->ctx, event->marker),
                                                                 "finish a transfer", err)));
}

void voxcl_event_release(voxcl_event *event) {
    if (event && event->marker && vx_driver_usable(NULL)) {
        clWaitForEvents(1, &event->marker);
        clReleaseEvent(event->marker);
        vx_context_unref(event->ctx);
    }
    free(event);
}
