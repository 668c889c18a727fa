#include "base/affine.h"

#include <math.h>

vx_affine vx_affine_identity(void) {
    return (vx_affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

vx_affine vx_affine_compose(const vx_affine *outer, const vx_affine *inner) {
    vx_affine product;
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 4; c++) {
            product.m[r][c] = c == 3 ? outer->m[r][3] : 0;
            for (int k = 0; k < 3; k++)
                product.m[r][c] += outer->m[r][k] * inner->m[k][c];
        }
    return product;
}

void vx_affine_apply(const vx_affine *affine, const double in[3], double out[3]) {
    const double x = in[0], y = in[1], z = in[2];
    for (int r = 0; r < 3; r++)
        out[r] = affine->m[r][0] * x + affine->m[r][1] * y + affine->m[r][2] * z + affine->m[r][3];
}

double vx_affine_column_length(const vx_affine *affine, int column) {
    return hypot(hypot(affine->m[0][column], affine->m[1][column]), affine->m[2][column]);
}

static double cofactor(const vx_affine *a, int row, int column) {
    const int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    return a->m[r1][c1] * a->m[r2][c2] - a->m[r1][c2] * a->m[r2][c1];
}

double vx_affine_determinant(const vx_affine *affine) {
    double sum = 0;
    for (int c = 0; c < 3; c++)
        sum += affine->m[0][c] * cofactor(affine, 0, c);
    return sum;
}

bool vx_affine_invert(const vx_affine *affine, vx_affine *inverse) {
    const double determinant = vx_affine_determinant(affine);
    /* Relative to the columns' lengths, so that microns and metres are judged alike. */
    double scale = 1;
    for (int c = 0; c < 3; c++)
        scale *= vx_affine_column_length(affine, c);
    if (!(fabs(determinant) > 1e-9 * scale))
        return false;
    vx_affine result;
    for (int r = 0; r < 3; r++) {
        result.m[r][3] = 0;
        for (int c = 0; c < 3; c++) {
            result.m[r][c] = cofactor(affine, c, r) / determinant;
            result.m[r][3] -= result.m[r][c] * affine->m[c][3];
        }
        if (!isfinite(result.m[r][3]))
            return false;
    }
    *inverse = result;
    return true;
}
