/* Vectors of three doubles, and angles. */
#ifndef VX_VECTOR_H
#define VX_VECTOR_H

#include <math.h>

static inline double vx_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* `out` is neither of the others. */
static inline void vx_cross(const double a[3], const double b[3], double out[3]) {
    for (int r = 0; r < 3; r++)
        out[r] = a[(r + 1) % 3] * b[(r + 2) % 3] - a[(r + 2) % 3] * b[(r + 1) % 3];
}

static inline double vx_length(const double a[3]) {
    return sqrt(vx_dot(a, a));
}

static inline void vx_normalise(double a[3]) {
    const double length = vx_length(a);
    for (int r = 0; r < 3; r++)
        a[r] /= length;
}

/* Exact at multiples of 90. */
static inline double vx_sine_of_degrees(double degrees) {
    const double reduced = remainder(degrees, 360);
    return fabs(reduced) == 180 ? 0 : sin(reduced * (M_PI / 180));
}

#endif
