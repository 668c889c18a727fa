/* What transforms own and share, and the checks of the C interface. */
#include <math.h>
#include <stdlib.h>

#include "support.h"
#include "voxcl/points.h"

static voxcl_transform *constant_spline(float shift, voxcl_error *err) {
    const voxcl_grid grid = voxcl_grid_make((const int64_t[]){6, 6, 6}, (const double[]){9, 9, 9},
                                            (const double[]){-20, -20, -20}, NULL);
    float vectors[6 * 6 * 6 * 3];
    for (size_t v = 0; v < sizeof vectors / sizeof *vectors; v++)
        vectors[v] = shift;
    return voxcl_transform_bspline(&grid, 3, vectors, err);
}

static void a_packed_inverse_outlives_its_parts(void **state) {
    voxcl_error err = {0};
    voxcl_transform *parts[5] = {constant_spline(2, &err),
                                 voxcl_transform_itk("TranslationTransform", 3,
                                                     (const double[]){1, 0, 0}, 3, NULL, 0, &err)};
    parts[2] = voxcl_transform_add(parts[0], parts[1], &err);
    parts[3] = voxcl_transform_chain(parts[2], parts[0], &err);
    parts[4] = voxcl_transform_inverse(parts[3], &err);
    for (int p = 0; p < 4; p++)
        voxcl_transform_release(parts[p]);
    const size_t size = voxcl_transform_pack(parts[4], NULL, 0);
    char *bytes = malloc(size);
    assert_int_equal(voxcl_transform_pack(parts[4], bytes, size), size);
    voxcl_transform_release(parts[4]);
    for (size_t cut = 0; cut < size; cut += 101)
        assert_null(voxcl_transform_unpack(bytes, cut, NULL));
    voxcl_transform *inverse = voxcl_transform_unpack(bytes, size, &err);
    free(bytes);
    double point[3] = {5, 5, 5}, residual = 1;
    assert_true(voxcl_transform_points(inverse, point, 1, 3, NULL, &residual, &err));
    assert_true(fabs(point[0]) + fabs(point[1] - 1) + fabs(point[2] - 1) + residual < 1e-8);
    voxcl_transform_release(inverse);
}

static void bad_arguments_are_refused(void **state) {
    const voxcl_grid grid = voxcl_grid_make((const int64_t[]){4, 4, 1}, NULL, NULL, NULL);
    const float vectors[4 * 4 * 3] = {0};
    assert_null(voxcl_transform_bspline(&grid, 0, vectors, NULL));
    assert_null(voxcl_transform_bspline(&grid, 4, vectors, NULL));
    assert_null(voxcl_transform_field(&grid, NULL, NULL));
    assert_null(voxcl_transform_field(NULL, vectors, NULL));
    assert_null(voxcl_transform_itk("Euler3DTransform", 3, NULL, 6, NULL, 0, NULL));
    assert_null(voxcl_transform_per_frame((const double[24]){0}, 2, NULL));
    voxcl_transform *field = voxcl_transform_field(&grid, vectors, NULL);
    assert_non_null(field);
    assert_null(voxcl_transform_add(field, NULL, NULL));
    assert_false(voxcl_transform_points(field, (double[4]){0}, 1, 4, NULL, NULL, NULL));
    assert_false(voxcl_transform_hints(field, &(voxcl_result_hints){0}));
    voxcl_transform_release(field);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packed_inverse_outlives_its_parts),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
