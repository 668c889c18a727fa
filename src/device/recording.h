/* A recording keeps the commands that one thread queues on a context, with their kernels, tables
 * and scratch, so that they can be queued again for the price of the driver's calls alone. */
#ifndef VX_RECORDING_H
#define VX_RECORDING_H

#include "device/program.h"

typedef struct vx_recording vx_recording;

/* Until vx_recording_stop, this thread's commands run as usual and are also kept. `ports` are the
 * buffers that a replay replaces; the recording holds on to all others. */
vx_recording *vx_recording_start(voxcl_context *ctx, vx_buffer *const *ports, size_t count,
                                 voxcl_error *err);

/* False if the recording is spoiled, and so must not be replayed. */
bool vx_recording_stop(vx_recording *recording);

/* `ports` stand for those that were recorded, and are as large. */
bool vx_recording_replay(vx_recording *recording, vx_buffer *const *ports, voxcl_error *err);

void vx_recording_release(vx_recording *recording);

bool vx_is_recording(void);

/* For whatever a replay would leave out: a transfer, or the host's look at values. */
void vx_recording_spoil(void);

/* Queues one command. `operands` are its arguments that are no kernel's. */
typedef bool vx_command(const void *operands, const vx_arg *args, size_t count, voxcl_error *err);

/* Calls `command`. A recording keeps a copy of the operands and of the arguments' values. */
bool vx_queue(voxcl_context *ctx, vx_command *command, vx_arg operands, const vx_arg *args,
              size_t count, voxcl_error *err);

/* A buffer of that size whose recorded work is over, for later work to use; or NULL. */
vx_buffer *vx_recording_recycle(const voxcl_context *ctx, size_t bytes);

#endif
