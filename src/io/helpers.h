/* The programs that hold GDCM and HDF5 outside the caller's process. */
#ifndef VX_HELPERS_H
#define VX_HELPERS_H

#include <limits.h>

/* Beside the code that is running, else where `cmake --install` puts it. */
void vx_helper_path(const char *name, char path[PATH_MAX]);

#endif
