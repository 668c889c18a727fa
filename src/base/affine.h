/* 3x4 matrices in double: y = M * (x, 1). Results may alias arguments. */
#ifndef VX_AFFINE_H
#define VX_AFFINE_H

#include <stdbool.h>

typedef struct vx_affine {
    double m[3][4];
} vx_affine;

vx_affine vx_affine_identity(void);

/* x -> outer(inner(x)) */
vx_affine vx_affine_compose(const vx_affine *outer, const vx_affine *inner);

void vx_affine_apply(const vx_affine *affine, const double in[3], double out[3]);
double vx_affine_column_length(const vx_affine *affine, int column);
double vx_affine_determinant(const vx_affine *affine);

/* False if an entry is not finite, or the columns are dependent to within rounding. */
bool vx_affine_invert(const vx_affine *affine, vx_affine *inverse);

#endif
