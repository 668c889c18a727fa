/* Distances and margins in both shapes of kernel, whole and in pieces, against all pairs. */
#include <math.h>
#include <stdlib.h>

#include "support_images.h"

enum {
    NX = 37,
    NY = 6,
    NZ = 5,
    VOXELS = NX * NY * NZ,
    PIECE_BUDGET = 12000
};

static const double spacing[] = {0.7, 1.1, 2.3};
static uint8_t labels[VOXELS];

/* From a voxel to the nearest one that has the label, or that has any other. */
static double nearest(int v, int label, bool has_it) {
    double best = INFINITY;
    for (int w = 0; w < VOXELS; w++) {
        const int dx = w % NX - v % NX, dy = w / NX % NY - v / NX % NY,
                  dz = w / NX / NY - v / NX / NY;
        if ((labels[w] == label) == has_it)
            best = fmin(best, hypot(hypot(dx * spacing[0], dy * spacing[1]), dz * spacing[2]));
    }
    return best;
}

static double *take_values(voxcl_image *result) {
    assert_non_null(result);
    double *values = values_of(result);
    voxcl_image_release(result);
    return values;
}

/* A block of each label, and specks of both. */
static voxcl_image *two_labels(uint64_t seed) {
    for (int v = 0; v < VOXELS; v++)
        labels[v] = (uint8_t)(random_unit(&seed) < 0.02        ? 1 + v % 2
                              : v % NX > 22 && v / NX % NY > 0 ? 1 + (v % NX > 30)
                                                               : 0);
    voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, NX, NY, NZ);
    desc.grid = voxcl_grid_make(desc.grid.size, spacing, NULL, NULL);
    return image_of(&desc, labels);
}

static void check(const char *disabled, uint64_t memory) {
    const double by = 1.5;
    voxcl_context *ctx = open_context(disabled, memory, NULL);
    voxcl_image *image = two_labels(3);
    voxcl_distance_params with_sign = voxcl_distance_defaults();
    with_sign.is_signed = true;
    const voxcl_margin_params outwards = {sizeof outwards, by}, inwards = {sizeof inwards, -by};
    double *plain = take_values(voxcl_distance(ctx, image, NULL, NULL)),
           *both = take_values(voxcl_distance(ctx, image, &with_sign, NULL)),
           *grown = take_values(voxcl_margin(ctx, image, &outwards, NULL)),
           *shrunk = take_values(voxcl_margin(ctx, image, &inwards, NULL));
    for (int v = 0; v < VOXELS; v++) {
        const double outside = nearest(v, 0, false);
        assert_true(fabs(plain[v] - outside) < 1e-5);
        assert_true(fabs(both[v] - (outside - nearest(v, 0, true))) < 1e-5);
        assert_true(outside > by ? grown[v] == 0 : nearest(v, (int)grown[v], true) == outside);
        assert_true(shrunk[v] == (nearest(v, labels[v], false) > by ? labels[v] : 0));
    }
    free(plain);
    free(both);
    free(grown);
    free(shrunk);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

static void whole(void **state) {
    check("", 0);
}

static void in_pieces(void **state) {
    check("zero-copy", PIECE_BUDGET);
}

static void in_a_gpus_shape(void **state) {
    check("zero-copy,cpu-kernels", 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(whole), cmocka_unit_test(in_pieces),
                                       cmocka_unit_test(in_a_gpus_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
