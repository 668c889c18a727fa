/* Passes that count or sum the values in intervals. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "ops/stats/passes.h"

extern const vx_source vx_cl_stats_args, vx_cl_stats_tally;

enum {
    FEWEST_BINS = 16,
    MOST_BINS = 1 << 16,
    LINE_WORDS = 32, /* copies of a table share no cache line */
    GPU_GROUP = 128,
    GPU_GROUPS_PER_UNIT = 8,
    GPU_RUN = 16,
    GPU_WORDS = 1 << 17 /* in all copies: more would take longer to fetch than they save */
};

/* As many intervals as fit the device at once. */
typedef struct batch {
    voxcl_context *ctx;
    vx_kernel *kernel;
    vx_tally_args args;
    vx_buffer *intervals, *tables;
    uint32_t *words;
    int64_t *totals;
} batch;

static bool launch(void *user, vx_buffer *values, vx_buffer *labels, const vx_span *span,
                   bool first, voxcl_error *err) {
    batch *own = user;
    vx_range range = {.items = {own->args.copies, 1, 1}, .group = {1, 1, 1}};
    own->args.span = *span;
    own->args.run = (int32_t)vx_divide_up(span->count, own->args.copies);
    if (!vx_traits(own->ctx)->cpu_shape) {
        const int64_t groups = voxcl_context_device(own->ctx)->compute_units * GPU_GROUPS_PER_UNIT;
        own->args.run = GPU_RUN;
        range.group[0] = GPU_GROUP;
        range.items[0] = VX_MIN(groups * GPU_GROUP, vx_divide_up(span->count, GPU_RUN));
    }
    const vx_arg list[] = {VX_MEMORY(values), VX_MEMORY(labels), VX_MEMORY(own->intervals),
                           VX_MEMORY(own->tables), VX_VALUE(own->args)};
    return (!first || vx_buffer_zero(own->tables, err)) &&
           vx_launch(own->kernel, &range, list, VX_COUNT(list), err);
}

static bool collect(void *user, voxcl_error *err) {
    const batch *own = user;
    if (!vx_buffer_to_table(own->tables, own->words, err))
        return false;
    for (int copy = 0; copy < own->args.copies; copy++)
        for (int w = 0, used = own->args.intervals * own->args.width; w < used; w++)
            own->totals[w] += own->words[copy * own->args.copy_words + w];
    return true;
}

/* On a CPU, the copies of the table are the threads at work. */
static size_t least_copies(const vx_feed *feed) {
    return vx_traits(feed->ctx)->cpu_shape ? voxcl_context_device(feed->ctx)->compute_units : 1;
}

static bool run_batch(const vx_voxel_set *set, batch *own, const vx_interval *intervals,
                      voxcl_error *err) {
    const size_t listed = (size_t)own->args.intervals * sizeof *intervals;
    const size_t used = (size_t)own->args.intervals * (size_t)own->args.width;
    const size_t words = VX_MAX((size_t)vx_round_up((int64_t)used, LINE_WORDS), LINE_WORDS);
    const size_t wanted = vx_traits(own->ctx)->cpu_shape
                              ? least_copies(set->feed)
                              : VX_MIN(GPU_WORDS, (size_t)vx_voxel_set_size(set) / 64) / words;
    const size_t room = (set->feed->table_bytes - listed) / sizeof *own->words;
    const size_t copies = VX_MAX(VX_MIN(wanted, room / words), 1);
    const size_t bytes = copies * words * sizeof *own->words;
    own->args.copies = (int32_t)copies;
    own->args.copy_words = (int32_t)words;
    const bool done = (own->words = vx_allocate(bytes, err)) &&
                      (own->intervals = vx_buffer_from_table(own->ctx, intervals, listed, err)) &&
                      (own->tables = vx_buffer_create(own->ctx, bytes, err)) &&
                      vx_run_pass(set, &(const vx_stats_pass){launch, collect, own}, err);
    vx_buffer_release(own->tables);
    vx_buffer_release(own->intervals);
    free(own->words);
    return done;
}

static size_t usable_bytes(const vx_feed *feed) {
    return feed->table_bytes - LINE_WORDS * sizeof(uint32_t);
}

int64_t *vx_tally(const vx_voxel_set *set, const vx_interval *intervals, size_t count, size_t width,
                  bool sums, voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_stats_args, &vx_cl_stats_tally, NULL};
    voxcl_context *ctx = set->feed->ctx;
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(ctx, sources, &(const vx_defines){0}, err), "tally", err);
    int64_t *totals = kernel ? vx_allocate((count * width + 1) * sizeof *totals, err) : NULL;
    const size_t most = usable_bytes(set->feed) / (sizeof *intervals + width * sizeof(uint32_t));
    for (size_t at = 0; totals && at < count; at += most) {
        batch own = {.ctx = ctx,
                     .kernel = kernel,
                     .args = {.intervals = (int32_t)VX_MIN(most, count - at),
                              .width = (int32_t)width,
                              .sums = sums},
                     .totals = totals + at * width};
        if (!run_batch(set, &own, intervals + at, err)) {
            free(totals);
            return NULL;
        }
    }
    return totals;
}

static int bits_spanned(const vx_interval *interval) {
    return interval->last == interval->first
               ? 0
               : 64 - __builtin_clzll(interval->last - interval->first);
}

int64_t *vx_tally_finely(const vx_voxel_set *set, vx_interval *intervals, size_t count,
                         size_t *width, voxcl_error *err) {
    /* The host reads the whole table, which should cost less than another pass. */
    const size_t voxels_per_word = vx_traits(set->feed->ctx)->cpu_shape ? 16 : 256;
    const size_t words = VX_MIN(usable_bytes(set->feed) / 2 / sizeof(uint32_t),
                                (size_t)vx_voxel_set_size(set) / voxels_per_word + 1024);
    const size_t bins =
        VX_MAX(VX_MIN(words / least_copies(set->feed) / count, MOST_BINS), FEWEST_BINS);
    int widest = 1;
    for (size_t i = 0; i < count; i++)
        widest = VX_MAX(widest, bits_spanned(&intervals[i]));
    /* The fewest passes, and of their bits an equal share. */
    const int64_t passes = vx_divide_up(widest, 63 - __builtin_clzll(bins));
    const int bits = (int)vx_divide_up(widest, passes);
    for (size_t i = 0; i < count; i++)
        intervals[i].scale = VX_MAX(bits_spanned(&intervals[i]) - bits, 0);
    *width = (size_t)1 << bits;
    return vx_tally(set, intervals, count, *width, false, err);
}

vx_interval vx_interval_bin(const vx_interval *interval, size_t bin) {
    const uint64_t keys = UINT64_C(1) << interval->scale, first = interval->first + bin * keys;
    return (vx_interval){.label = interval->label,
                         .first = first,
                         .last = first + VX_MIN(keys - 1, interval->last - first)};
}
