/* Calls to a voxcl_listener, which may be NULL or lack the callback. */
#ifndef VX_LISTENER_H
#define VX_LISTENER_H

#include "base/error.h"

void vx_warn(const voxcl_listener *listener, const char *format, ...) VX_PRINTF(2);

/* Fails if the listener cancels. */
bool vx_progress(const voxcl_listener *listener, const char *task, double done, voxcl_error *err);

double vx_now(void);
void vx_report_time(const voxcl_listener *listener, const char *stage, double started);

#endif
