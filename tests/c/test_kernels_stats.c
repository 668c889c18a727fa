/* Statistics in both shapes of kernel, against plain loops. The frames have an odd size, so that
 * the second is not aligned, and a GPU's work item gets a full round of values and some more. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support_images.h"

enum {
    NX = 43,
    NY = 9,
    NZ = 3,
    VOXELS = NX * NY * NZ,
    LABELS = 3,
    MOST_BINS = 4096 /* for each label, more than local memory holds */
};

typedef struct task {
    voxcl_type type, label_type;
    double largest;
    int frames;
    size_t bins;
} task;

static voxcl_image *image_from(const double *values, voxcl_type type, int frames) {
    voxcl_image_desc desc = plain_desc(VOXCL_FLOAT64, 1, NX, NY, NZ);
    desc.frames = frames;
    voxcl_image *wide = image_of(&desc, values);
    voxcl_image *image = voxcl_image_convert(wide, type, VOXCL_ROUND_NEAREST, NULL, NULL);
    voxcl_image_release(wide);
    return image;
}

static void check_row(const voxcl_stats_row *row, const task *asked, const double *values,
                      const double *labels) {
    double sum = 0, squares = 0, lowest = INFINITY, highest = -INFINITY;
    int voxels = 0, count = 0, below = 0, above = 0;
    int64_t bins[MOST_BINS] = {0};
    for (int v = 0; v < VOXELS; v++) {
        const bool own = !row->has_label || labels[v] == (double)row->label;
        voxels += own;
        if (!own || !isfinite(values[v]))
            continue;
        count++;
        sum += values[v];
        squares += (values[v] - row->mean) * (values[v] - row->mean);
        lowest = fmin(lowest, values[v]);
        highest = fmax(highest, values[v]);
        below += values[v] < row->percentiles[0];
        above += values[v] > row->percentiles[0];
        const double bin = values[v] / asked->largest * (double)asked->bins;
        if (bin >= 0)
            bins[(size_t)fmin(bin, (double)asked->bins - 1)]++;
    }
    assert_int_equal(row->voxels, voxels);
    assert_int_equal(row->non_finite, voxels - count);
    assert_true(row->minimum == lowest && row->maximum == highest);
    assert_true(fabs(row->mean - sum / count) < 1e-13 * asked->largest);
    assert_true(fabs(row->deviation - sqrt(squares / (count - 1))) < 1e-13 * asked->largest);
    assert_true(below <= count / 2 && above <= count / 2);
    assert_memory_equal(row->histogram, bins, asked->bins * sizeof *bins);
}

static void check(voxcl_context *ctx, task asked) {
    uint64_t seed = 5;
    voxcl_image_desc desc = plain_desc(asked.type, 1, NX, NY, NZ);
    desc.frames = asked.frames;
    voxcl_image *image = random_image(&seed, &desc, -asked.largest, asked.largest);
    double *values = values_of(image), labels[VOXELS];
    if (asked.type == VOXCL_FLOAT32 || asked.type == VOXCL_FLOAT64) {
        values[3] = NAN;
        values[VOXELS - 1] = -INFINITY;
        voxcl_image_release(image);
        image = image_from(values, asked.type, asked.frames);
    }
    /* A region, and then noise. The numbers have a gap. */
    for (int v = 0; v < VOXELS; v++)
        labels[v] = v % NX < NX / 2 ? 1 : pow(v * v / 7 % LABELS, 2);
    voxcl_stats_params params = voxcl_stats_defaults();
    params.labels = image_from(labels, asked.label_type, 1);
    params.percentiles = (const double[]){50};
    params.percentile_count = 1;
    params.bins = asked.bins;
    params.range = (const double[]){0, asked.largest};
    voxcl_stats *stats = voxcl_stats_compute(ctx, image, &params, NULL);
    size_t count = 0;
    for (const voxcl_stats_row *row; (row = voxcl_stats_at(stats, count)); count++)
        check_row(row, &asked, values + row->frame * VOXELS, labels);
    assert_int_equal(count, asked.frames * (1 + LABELS));
    voxcl_stats_release(stats);
    free(values);
    voxcl_image_release(params.labels);
    voxcl_image_release(image);
}

static void floats_in_frames(void **state) {
    check(*state, (task){VOXCL_FLOAT32, VOXCL_UINT8, 128, 2, 8});
}

static void floats_down_to_subnormal_ones(void **state) {
    check(*state, (task){VOXCL_FLOAT32, VOXCL_UINT8, 0x1p-124, 1, 8});
}

static void many_bins(void **state) {
    check(*state, (task){VOXCL_FLOAT32, VOXCL_UINT8, 128, 1, MOST_BINS});
}

static void integers_in_bins_narrower_than_one(void **state) {
    check(*state, (task){VOXCL_INT16, VOXCL_FLOAT32, 32, 1, 64});
}

static void long_keys(void **state) {
    check(*state, (task){VOXCL_FLOAT64, VOXCL_INT64, 128, 1, 8});
}

static int with_gpu_shape(void **state) {
    *state = open_context("zero-copy,cpu-kernels", 0, NULL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_in_frames), cmocka_unit_test(floats_down_to_subnormal_ones),
        cmocka_unit_test(many_bins),        cmocka_unit_test(integers_in_bins_narrower_than_one),
        cmocka_unit_test(long_keys),
    };
    int failures = cmocka_run_group_tests(tests, with_context, without_context);
    /* A GPU has programs for each type, which PoCL would take long to compile. */
    const char *device = getenv("VOXCL_DEVICE");
    if (device && strcmp(device, "oclgrind") == 0)
        failures += cmocka_run_group_tests(tests, with_gpu_shape, without_context);
    return failures;
}
