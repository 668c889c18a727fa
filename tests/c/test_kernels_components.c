/* Components and holes in both shapes of kernel, whole and in slabs, against a flood fill. */
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

enum {
    NX = 37,
    NY = 6,
    NZ = 7,
    VOXELS = NX * NY * NZ,
    SLAB_BUDGET = 26000
};

static uint8_t labels[VOXELS];

/* Gives `mark` to the unmarked voxels that join v through equal `classes`, and counts them. */
static int flood(const uint8_t *classes, int reach, int v, int mark, int *marks) {
    int queue[VOXELS] = {v}, count = 1;
    marks[v] = mark;
    for (int next = 0; next < count; next++)
        for (int n = 0; n < 27; n++) {
            const int dx = n % 3 - 1, dy = n / 3 % 3 - 1, dz = n / 9 - 1, at = queue[next];
            const int x = at % NX + dx, y = at / NX % NY + dy, z = at / NX / NY + dz;
            const int other = (z * NY + y) * NX + x;
            if (abs(dx) + abs(dy) + abs(dz) <= reach && x >= 0 && x < NX && y >= 0 && y < NY &&
                z >= 0 && z < NZ && !marks[other] && classes[other] == classes[v])
                marks[queue[count++] = other] = mark;
        }
    return count;
}

static void assert_values(voxcl_image *result, const double *expected) {
    assert_non_null(result);
    double *found = values_of(result);
    assert_memory_equal(found, expected, VOXELS * sizeof *found);
    free(found);
    voxcl_image_release(result);
}

static void check_components(voxcl_context *ctx, voxcl_image *image, int connectivity, int reach) {
    int marks[VOXELS] = {0}, sizes[VOXELS + 1] = {0}, owners[VOXELS + 1], count = 0;
    for (int v = 0; v < VOXELS; v++)
        if (labels[v] && !marks[v]) {
            owners[++count] = labels[v];
            sizes[count] = flood(labels, reach, v, count, marks);
        }
    double numbers[VOXELS], kept[VOXELS];
    for (int v = 0; v < VOXELS; v++) {
        int earlier = 0, of_its_label = 0;
        for (int c = 1; c <= count; c++) {
            const bool wins =
                sizes[c] > sizes[marks[v]] || (sizes[c] == sizes[marks[v]] && c < marks[v]);
            earlier += wins;
            of_its_label += wins && owners[c] == labels[v];
        }
        numbers[v] = labels[v] ? earlier + 1 : 0;
        kept[v] = of_its_label < 2 ? labels[v] : 0;
    }
    voxcl_components_params params = voxcl_components_defaults();
    params.connectivity = connectivity;
    assert_values(voxcl_components(ctx, image, &params, NULL), numbers);
    params.largest = 2;
    assert_values(voxcl_components(ctx, image, &params, NULL), kept);
}

/* Label 2 is too sparse to enclose anything. */
static void check_holes(voxcl_context *ctx, voxcl_image *image) {
    uint8_t walls[VOXELS];
    int outside[VOXELS] = {0}, holes = 0;
    double filled[VOXELS];
    for (int v = 0; v < VOXELS; v++)
        walls[v] = labels[v] == 1;
    for (int v = 0; v < VOXELS; v++)
        if (!walls[v] && !outside[v] &&
            (v % NX % (NX - 1) == 0 || v / NX % NY % (NY - 1) == 0 || v / NX / NY % (NZ - 1) == 0))
            flood(walls, 1, v, 1, outside);
    for (int v = 0; v < VOXELS; v++) {
        filled[v] = labels[v] ? labels[v] : !outside[v];
        holes += filled[v] != labels[v];
    }
    assert_true(holes > 10);
    assert_values(voxcl_fill_holes(ctx, image, NULL, NULL), filled);
}

static void check(const char *disabled, uint64_t memory, int connectivity, int reach) {
    uint64_t seed = 3;
    for (int v = 0; v < VOXELS; v++) {
        const double chance = random_unit(&seed);
        labels[v] = chance < 0.1 ? 2 : chance < (v % NX < 12 ? 0.3 : 0.8);
    }
    voxcl_context *ctx = open_context(disabled, memory, NULL);
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, NX, NY, NZ);
    voxcl_image *image = image_of(&desc, labels);
    check_components(ctx, image, connectivity, reach);
    check_holes(ctx, image);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

static void whole(void **state) {
    check("", 0, 6, 1);
}

static void in_slabs(void **state) {
    check("zero-copy", SLAB_BUDGET, 18, 2);
}

static void in_a_gpus_shape(void **state) {
    check("zero-copy,cpu-kernels", 0, 26, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(whole), cmocka_unit_test(in_slabs),
                                       cmocka_unit_test(in_a_gpus_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
