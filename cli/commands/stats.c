/* Each row becomes a JSON object; the table and the CSV show its members as columns. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "cli.h"

enum {
    MOST_PERCENTILES = 128,
    MOST_BINS = 65536,
    CELL = 40
};

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *describe(const voxcl_stats_row *row, const voxcl_stats_params *params) {
    json_t *object = json_pack(
        "{s:I, s:i, s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:o}", "frame", (json_int_t)row->frame,
        "component", row->component, "label",
        row->has_label ? json_integer(row->label) : json_null(), "voxels", (json_int_t)row->voxels,
        "non_finite", (json_int_t)row->non_finite, "volume_ml", number_or_null(row->volume_ml),
        "minimum", number_or_null(row->minimum), "maximum", number_or_null(row->maximum), "mean",
        number_or_null(row->mean), "deviation", number_or_null(row->deviation));
    for (size_t p = 0; p < params->percentile_count; p++) {
        char name[CELL];
        snprintf(name, sizeof name, "p%.15g", params->percentiles[p]);
        json_object_set_new(object, name, number_or_null(row->percentiles[p]));
    }
    if (params->bins) {
        json_t *counts = json_array();
        for (size_t bin = 0; bin < params->bins; bin++)
            json_array_append_new(counts, json_integer(row->histogram[bin]));
        json_object_set_new(object, "histogram_min", number_or_null(row->histogram_min));
        json_object_set_new(object, "histogram_max", number_or_null(row->histogram_max));
        json_object_set_new(object, "histogram", counts);
    }
    return object;
}

static int format_cell(char cell[CELL], const char *name, const json_t *value, int digits) {
    if (json_is_integer(value))
        return snprintf(cell, CELL, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_null(value))
        return snprintf(cell, CELL, "%s", strcmp(name, "label") == 0 ? "all" : "nan");
    const double real = json_real_value(value);
    return snprintf(cell, CELL, "%.*g", real == floor(real) && fabs(real) < 1e15 ? 15 : digits,
                    real);
}

static void print_csv_line(json_t *row, bool heading) {
    const char *name, *comma = "";
    char cell[CELL];
    json_t *value;
    json_object_foreach(row, name, value) {
        for (size_t bin = 0; bin < json_array_size(value); bin++)
            printf(heading ? ",bin_%" JSON_INTEGER_FORMAT : ",%" JSON_INTEGER_FORMAT,
                   heading ? (json_int_t)bin : json_integer_value(json_array_get(value, bin)));
        if (json_is_array(value))
            continue;
        format_cell(cell, name, value, 15);
        printf("%s%s", comma, heading ? name : cell);
        comma = ",";
    }
    putchar('\n');
}

/* The width of each column of the table. One that says nothing in any row is left out. */
static json_t *table_columns(json_t *rows) {
    json_t *widths = json_object(), *value;
    const char *name;
    json_object_foreach(json_array_get(rows, 0), name, value) {
        const bool optional = json_is_integer(value) || strcmp(name, "label") == 0;
        bool telling = !optional;
        int width = (int)strlen(name);
        for (size_t r = 0; r < json_array_size(rows); r++) {
            const json_t *each = json_object_get(json_array_get(rows, r), name);
            char cell[CELL];
            const int length = format_cell(cell, name, each, 7);
            width = length > width ? length : width;
            telling = telling || json_integer_value(each) != 0 ||
                      json_is_null(value) != json_is_null(each);
        }
        if (telling && strncmp(name, "histogram", strlen("histogram")) != 0)
            json_object_set_new(widths, name, json_integer(width));
    }
    return widths;
}

/* The heading, if `row` is NULL. */
static void print_table_line(json_t *widths, const json_t *row) {
    const char *name, *gap = "";
    json_t *width;
    json_object_foreach(widths, name, width) {
        char cell[CELL];
        format_cell(cell, name, json_object_get(row, name), 7);
        printf("%s%*s", gap, (int)json_integer_value(width), row ? cell : name);
        gap = "  ";
    }
    putchar('\n');
}

static void print_histogram(const voxcl_stats_row *row, const voxcl_image_desc *desc, size_t bins) {
    printf("\nhistogram");
    if (desc->frames > 1)
        printf(", frame %" PRId64, row->frame);
    if (desc->components > 1)
        printf(", component %d", row->component);
    if (row->has_label)
        printf(", label %" PRId64, row->label);
    printf("\n%14s%14s%14s\n", "from", "to", "voxels");
    const double step = row->histogram_max / (double)bins - row->histogram_min / (double)bins;
    for (size_t bin = 0; bin < bins; bin++)
        printf("%14.7g%14.7g%14" PRId64 "\n", row->histogram_min + (double)bin * step,
               row->histogram_min + (double)(bin + 1) * step, row->histogram[bin]);
}

static void print_stats(const invocation *call, const voxcl_stats *stats,
                        const voxcl_image_desc *desc, const voxcl_stats_params *params) {
    json_t *rows = json_array();
    size_t count = 0;
    for (const voxcl_stats_row *row; (row = voxcl_stats_at(stats, count)); count++)
        json_array_append_new(rows, describe(row, params));
    if (flag_value(call, "json")) {
        print_json(json_incref(rows));
    } else if (flag_value(call, "csv")) {
        print_csv_line(json_array_get(rows, 0), true);
        for (size_t r = 0; r < count; r++)
            print_csv_line(json_array_get(rows, r), false);
    } else {
        json_t *widths = table_columns(rows);
        print_table_line(widths, NULL);
        for (size_t r = 0; r < count; r++)
            print_table_line(widths, json_array_get(rows, r));
        for (size_t r = 0; params->bins && r < count; r++)
            print_histogram(voxcl_stats_at(stats, r), desc, params->bins);
        json_decref(widths);
    }
    json_decref(rows);
}

static bool parse(const invocation *call, voxcl_stats_params *params, double *percentiles,
                  double range[2]) {
    const command *cmd = call->command;
    double bins = 0;
    int asked, has_bins, ends;
    if (!parse_numbers(cmd, "percentiles", flag_value(call, "percentiles"), percentiles,
                       MOST_PERCENTILES, &asked) ||
        !parse_numbers(cmd, "bins", flag_value(call, "bins"), &bins, 1, &has_bins) ||
        !parse_numbers(cmd, "range", flag_value(call, "range"), range, 2, &ends))
        return false;
    for (int p = 0; p < asked; p++)
        if (!(percentiles[p] >= 0 && percentiles[p] <= 100))
            return usage_error(cmd, "--percentiles takes numbers from 0 to 100");
    if (has_bins && !(bins >= 1 && bins <= MOST_BINS && bins == floor(bins)))
        return usage_error(cmd, "--bins takes a whole number from 1 to %d", MOST_BINS);
    if (ends && !(has_bins && ends == 2 && range[0] < range[1] && isfinite(range[1] - range[0])))
        return usage_error(cmd,
                           "--range takes LOW,HIGH with the lower one first, and needs --bins");
    if (flag_value(call, "csv") && flag_value(call, "json"))
        return usage_error(cmd, "give --csv or --json, not both");
    params->percentiles = percentiles;
    params->percentile_count = (size_t)asked;
    params->bins = (size_t)bins;
    params->range = ends ? range : NULL;
    return true;
}

static int run(const invocation *call) {
    voxcl_stats_params params = voxcl_stats_defaults();
    double percentiles[MOST_PERCENTILES], range[2];
    if (!parse(call, &params, percentiles, range))
        return EXIT_USAGE;
    voxcl_error err = {0};
    opener *pending = opener_start(&call->context);
    voxcl_image *image = voxcl_image_read(call->operands[0], &call->read, &err);
    const char *labels = flag_value(call, "labels");
    params.labels = labels ? read_like(call, labels, call->operands[0], &err) : NULL;
    voxcl_context *ctx = opener_finish(pending, &err);
    voxcl_stats *stats = voxcl_stats_compute(ctx, image, &params, &err);
    if (stats)
        print_stats(call, stats, voxcl_image_describe(image), &params);
    voxcl_stats_release(stats);
    voxcl_image_release(params.labels);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
    return report_end(&err);
}

const command stats_command = {
    .name = "stats",
    .group = VOXCL_GROUP_FILES,
    .operands = "FILE",
    .operand_count = 1,
    .summary = "Print statistics of an image's values, overall and for each label",
    .help =
        "Each frame and each component has rows of its own. NaN and infinities are left out of\n"
        "the statistics, and counted as non_finite. Percentiles are exact.",
    .flags =
        (const flag[]){{"labels", "FILE", "a label map on the image's grid", NULL},
                       {"percentiles", "P[,P...]", "percentiles to find, from 0 to 100", NULL},
                       {"bins", "N", "add a histogram with so many bins", NULL},
                       {"range", "LOW,HIGH", "its ends; default: the minimum and maximum", NULL},
                       {"csv", NULL, "print CSV", NULL},
                       {"json", NULL, "print JSON", NULL},
                       {0}},
    .reads_images = true,
    .run = run,
};
