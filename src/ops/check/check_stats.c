/* Statistics, against counts of each value. The image is large enough for long loops. */
#include "ops/check/probe.h"
#include "voxcl/normalise.h"
#include "voxcl/stats.h"

enum {
    BINS = 4,
    BIN_WIDTH = 64
};

/* For the whole image, and then for each label. */
typedef struct census {
    int counts[1 + VX_BLOCK_LABELS][VX_SPECKLE_LEVELS];
} census;

static void check_row(const voxcl_stats_row *row, const int *counts, voxcl_error *err) {
    int voxels = 0, bins[BINS] = {0};
    double sum = 0, squares = 0;
    for (int level = 0; level < VX_SPECKLE_LEVELS; level++) {
        const double value = level + VX_SPECKLE_LOWEST;
        voxels += counts[level];
        bins[level / BIN_WIDTH] += counts[level];
        sum += value * counts[level];
        squares += value * value * counts[level];
    }
    const double median = (vx_probe_speckle_at_rank(counts, (voxels - 1) / 2) +
                           vx_probe_speckle_at_rank(counts, voxels / 2)) /
                          2;
    vx_probe_expect_number("a count", (double)row->voxels, voxels, 0, err);
    vx_probe_expect_number("a minimum", row->minimum, vx_probe_speckle_at_rank(counts, 0), 0, err);
    vx_probe_expect_number("a maximum", row->maximum, vx_probe_speckle_at_rank(counts, voxels - 1),
                           0, err);
    vx_probe_expect_number("a mean", row->mean, sum / voxels, 1e-6, err);
    vx_probe_expect_number("a deviation", row->deviation,
                           sqrt((squares - sum * sum / voxels) / (voxels - 1)), 1e-6, err);
    vx_probe_expect_number("a median", row->percentiles[0], median, 0, err);
    for (int b = 0; b < BINS; b++)
        vx_probe_expect_number("a histogram", (double)row->histogram[b], bins[b], 0, err);
}

static double counted_speckle(const vx_site *at, const void *user) {
    census *all = *(census *const *)user;
    const double value = vx_probe_speckle(at, NULL);
    all->counts[0][(int)value - VX_SPECKLE_LOWEST]++;
    all->counts[(int)vx_probe_blocks(at, NULL)][(int)value - VX_SPECKLE_LOWEST]++;
    return value;
}

static double row_number(const vx_site *at, const void *unused) {
    return at->index[1];
}

/* Whole numbers from 0 have a mean and a variance in closed form. */
static double row_score(const vx_site *at, const void *unused) {
    const double rows = (double)vx_probe_grid().size[1];
    return (at->index[1] - (rows - 1) / 2) / sqrt((rows * rows - 1) / 12);
}

void vx_check_stats_family(voxcl_context *ctx, voxcl_error *err) {
    static const voxcl_type types[] = {VOXCL_INT16, VOXCL_FLOAT32};
    voxcl_image_desc desc = {.grid = vx_probe_grid_of(131, 67, 37), .type = VOXCL_UINT8};
    voxcl_stats_params params = voxcl_stats_defaults();
    params.labels = vx_probe_make(&desc, vx_probe_blocks, NULL, err);
    params.percentiles = (const double[]){50};
    params.percentile_count = 1;
    params.bins = BINS;
    params.range = (const double[]){VX_SPECKLE_LOWEST, VX_SPECKLE_LOWEST + BINS * BIN_WIDTH};
    for (size_t t = 0; t < VX_COUNT(types); t++) {
        census all = {0};
        desc.type = types[t];
        voxcl_image *image = vx_probe_make(&desc, counted_speckle, &(census *){&all}, err);
        voxcl_stats *stats = voxcl_stats_compute(ctx, image, &params, err);
        size_t rows = 0;
        for (const voxcl_stats_row *row; (row = voxcl_stats_at(stats, rows)); rows++)
            if (rows < VX_COUNT(all.counts))
                check_row(row, all.counts[rows], err);
        vx_probe_expect_number("the number of labels", (double)rows - 1, VX_BLOCK_LABELS, 0, err);
        voxcl_stats_release(stats);
        voxcl_image_release(image);
    }
    voxcl_image_release(params.labels);
    voxcl_image *rows = vx_probe_image(VOXCL_INT16, row_number, err);
    vx_probe_expect("normalise", voxcl_normalise(ctx, rows, NULL, err), row_score, NULL, 1e-5, err);
    voxcl_image_release(rows);
}
