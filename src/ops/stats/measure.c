#include "ops/stats/measure.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"

static int64_t finite_count(const voxcl_stats_row *row) {
    return row->voxels - row->non_finite;
}

static double between(voxcl_type type, const vx_rank pair[2]) {
    const double position = pair->fraction * (double)(pair->count - 1);
    const long double low = vx_key_value(type, pair[0].keys.first),
                      high = vx_key_value(type, pair[1].keys.first);
    return (double)(low + (high - low) * (position - floor(position)));
}

/* A label's minimum and maximum are its percentiles 0 and 100. They narrow its `keys`. */
static bool find_percentiles(const vx_rows_in_work *work, vx_interval *keys, voxcl_error *err) {
    const size_t asked = 2 * work->params->percentile_count, each = asked + (work->labels ? 2 : 0);
    if (each == 0)
        return true;
    vx_rank *ranks = vx_allocate(work->count * each * sizeof *ranks, err);
    for (size_t r = 0; ranks && r < work->count * each; r++) {
        const size_t slot = r % each;
        ranks[r] = (vx_rank){.keys = keys[r / each], .rounds_up = slot % 2};
        ranks[r].fraction =
            slot < asked ? work->params->percentiles[slot / 2] / 100 : ranks[r].rounds_up;
    }
    const bool done = ranks && vx_find_ranks(&work->set, ranks, work->count * each, err);
    for (size_t r = 0; done && r < work->count; r++) {
        voxcl_stats_row *row = &work->rows[r];
        const vx_rank *own = ranks + r * each;
        row->non_finite = row->voxels - own->count;
        for (size_t slot = 0; own->count > 0 && slot < asked; slot += 2)
            ((double *)row->percentiles)[slot / 2] =
                between(vx_voxel_set_type(&work->set), own + slot);
        if (work->labels) {
            keys[r].first = own[asked].keys.first;
            keys[r].last = own[asked + 1].keys.last;
        }
    }
    free(ranks);
    return done;
}

static long double sum_of(const int64_t *words, size_t digits) {
    long double sum = 0;
    while (digits-- > 0)
        sum = sum * 0x1p32L + ((long double)words[2 * digits + 1] * 0x1p32L + words[2 * digits]);
    return sum;
}

static bool find_moments(const vx_rows_in_work *work, vx_interval *keys, voxcl_error *err) {
    const voxcl_type type = vx_voxel_set_type(&work->set);
    for (size_t r = 0; r < work->count; r++)
        vx_interval_for_sums(&keys[r], type);
    int64_t *words = vx_tally(&work->set, keys, work->count, 2 * VX_SUM_DIGITS, true, err);
    if (!words)
        return false;
    for (size_t r = 0; r < work->count; r++) {
        voxcl_stats_row *row = &work->rows[r];
        if (finite_count(row) == 0)
            continue;
        const int64_t *own = words + r * 2 * VX_SUM_DIGITS;
        const long double n = finite_count(row), unit = vx_interval_for_sums(&keys[r], type);
        const long double sum = sum_of(own, 2), squares = sum_of(own + 4, 4);
        const long double origin =
            vx_type(type)->is_float ? (int64_t)keys[r].origin : vx_key_value(type, keys[r].first);
        row->mean = (double)((origin * n + sum) / n * unit);
        if (work->params->deviation)
            row->deviation =
                (double)(sqrtl(fmaxl(squares - sum / n * sum, 0) / fmaxl(n - 1, 1)) * unit);
    }
    free(words);
    return true;
}

/* As NumPy places them. */
static double edge_of(const voxcl_stats_row *row, size_t bin, size_t bins) {
    const double low = row->histogram_min, high = row->histogram_max, count = (double)bins;
    return isinf(high - low) ? low * (1 - (double)bin / count) + high * ((double)bin / count)
                             : low + (double)bin * ((high - low) / count);
}

/* The bins that can hold a value, each with its number as its origin. */
static size_t list_bins(const vx_rows_in_work *work, const vx_interval *range, vx_interval *list) {
    const size_t bins = work->params->bins;
    const voxcl_stats_row *row = work->rows;
    size_t listed = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const double high =
            bin + 1 < bins ? nextafter(edge_of(row, bin + 1, bins), -INFINITY) : row->histogram_max;
        list[listed] = (vx_interval){.first = range->first, .last = range->last, .origin = bin};
        listed += vx_interval_narrow(&list[listed], vx_voxel_set_type(&work->set),
                                     edge_of(row, bin, bins), high);
    }
    return listed;
}

static bool find_histograms(const vx_rows_in_work *work, const vx_interval *range,
                            const vx_interval *keys, voxcl_error *err) {
    const size_t bytes = work->count * work->params->bins * sizeof(vx_interval);
    vx_interval *list = vx_host_can_hold(2 * bytes, err) ? vx_allocate(bytes, err) : NULL;
    if (!list)
        return false;
    const size_t each = list_bins(work, range, list), count = work->count * each;
    for (size_t i = 0; i < count; i++) {
        list[i] = list[i % each];
        list[i].label = keys[i / each].label;
    }
    int64_t *counts = vx_tally(&work->set, list, count, 1, false, err);
    for (size_t i = 0; counts && i < count; i++)
        ((int64_t *)work->rows[i / each].histogram)[list[i].origin] = counts[i];
    free(counts);
    free(list);
    return err->code == VOXCL_OK;
}

static void start_row(const vx_rows_in_work *work, const vx_summary *summary,
                      voxcl_stats_row *row) {
    const voxcl_stats_params *params = work->params;
    row->non_finite = row->voxels - (work->labels ? 0 : summary->count);
    row->minimum = row->maximum = row->mean = row->deviation = NAN;
    row->histogram_min = params->range ? params->range[0] : NAN;
    row->histogram_max = params->range ? params->range[1] : NAN;
    for (size_t p = 0; p < params->percentile_count; p++)
        ((double *)row->percentiles)[p] = NAN;
    if (params->bins && !params->range && summary->count > 0) {
        const double low = (double)vx_key_value(vx_voxel_set_type(&work->set), summary->keys.first),
                     high = (double)vx_key_value(vx_voxel_set_type(&work->set), summary->keys.last);
        row->histogram_min = low - (low == high ? 0.5 : 0);
        row->histogram_max = high + (low == high ? 0.5 : 0);
    }
}

static bool measure_finite(const vx_rows_in_work *work, const vx_summary *summary,
                           vx_interval *keys, voxcl_error *err) {
    const voxcl_type type = vx_voxel_set_type(&work->set);
    for (size_t r = 0; r < work->count; r++) {
        keys[r] = summary->keys;
        keys[r].label = work->labels ? work->labels[r].key : 0;
    }
    if (!find_percentiles(work, keys, err))
        return false;
    for (size_t r = 0; r < work->count; r++)
        if (finite_count(&work->rows[r]) > 0) {
            work->rows[r].minimum = (double)vx_key_value(type, keys[r].first);
            work->rows[r].maximum = (double)vx_key_value(type, keys[r].last);
        }
    if (!work->labels && !work->params->deviation && isfinite(summary->sum))
        work->rows->mean = (double)(summary->sum / summary->count);
    else if (!find_moments(work, keys, err))
        return false;
    return !work->params->bins || find_histograms(work, &summary->keys, keys, err);
}

bool vx_measure(const vx_rows_in_work *work, const vx_summary *summary, voxcl_error *err) {
    for (size_t r = 0; r < work->count; r++)
        start_row(work, summary, &work->rows[r]);
    if (summary->count == 0)
        return true;
    vx_interval *keys = vx_allocate(work->count * sizeof *keys, err);
    const bool done = keys && measure_finite(work, summary, keys, err);
    free(keys);
    return done;
}
