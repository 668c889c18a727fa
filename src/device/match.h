#ifndef VX_MATCH_H
#define VX_MATCH_H

#include "voxcl/device.h"

/* The best device that a spec admits; `count` if there is none. */
size_t vx_device_match(const voxcl_device_info *devices, size_t count, const char *spec);

#endif
