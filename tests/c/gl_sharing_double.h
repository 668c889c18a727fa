/* Stands in for a driver with cl_khr_gl_sharing, on top of the real one. As with such a driver,
 * OpenCL sees a texture's pixels only between acquire and release. */
#ifndef TEST_GL_SHARING_DOUBLE_H
#define TEST_GL_SHARING_DOUBLE_H

#include <stdbool.h>

typedef struct sharing_double {
    bool enabled;
    bool refuses_textures;
    char calls[64]; /* a letter each: Context, Texture, Acquire, Release */
} sharing_double;

extern sharing_double sharing;

#endif
