/* Distances, margins and comparisons in both shapes of kernel, against all pairs of voxels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static bool on_surface(const uint8_t *map, int label, int v) {
    const int x = v % NX, y = v / NX % NY, z = v / NX / NY;
    return map[v] == label &&
           (x % (NX - 1) == 0 || y % (NY - 1) == 0 || z % (NZ - 1) == 0 || map[v - 1] != label ||
            map[v + 1] != label || map[v - NX] != label || map[v + NX] != label ||
            map[v - NX * NY] != label || map[v + NX * NY] != label);
}

/* Overwrites `labels`. */
static void check_comparison(voxcl_context *ctx, voxcl_image *image) {
    uint8_t maps[2][VOXELS];
    memcpy(maps[0], labels, VOXELS);
    voxcl_compare_params params = voxcl_compare_defaults();
    params.other = two_labels(4);
    memcpy(maps[1], labels, VOXELS);
    voxcl_table *table = voxcl_compare(ctx, image, &params, NULL);
    assert_int_equal(voxcl_table_row_count(table), 2);
    for (int label = 1; label <= 2; label++) {
        double sum = 0, farthest = 0, count = 0;
        for (int from = 0; from < 2; from++) {
            for (int v = 0; v < VOXELS; v++)
                labels[v] = on_surface(maps[!from], label, v);
            for (int v = 0; v < VOXELS; v++)
                if (on_surface(maps[from], label, v)) {
                    sum += nearest(v, 1, true);
                    farthest = fmax(farthest, nearest(v, 1, true));
                    count++;
                }
        }
        const double *hausdorff = voxcl_table_cell(table, (size_t)label - 1, 3),
                     *mean = voxcl_table_cell(table, (size_t)label - 1, 5);
        assert_true(fabs(*hausdorff - farthest) < 1e-5 && fabs(*mean - sum / count) < 1e-5);
    }
    voxcl_table_release(table);
    voxcl_image_release(params.other);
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
    if (memory == 0)
        check_comparison(ctx, image);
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
