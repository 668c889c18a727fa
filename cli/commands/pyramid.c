#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    MOST_LEVELS = VOXCL_PYRAMID_MOST_LEVELS
};

static const char *const pixel_types[] = {"same", "float32", "float64", NULL};

/* Each use of the flag is a level's x, y and z. `levels` stays 0 without the flag. */
static bool parse_schedule(const invocation *call, const char *name, double least, bool whole,
                           double values[3 * MOST_LEVELS], int *levels) {
    for (const voxcl_flag *use = call->uses; use < call->uses + call->use_count; use++) {
        if (strcmp(use->name, name) != 0)
            continue;
        if (*levels == MOST_LEVELS)
            return usage_error(call->command, "a pyramid has at most %d levels", MOST_LEVELS);
        double *level = values + 3 * (*levels)++;
        int count;
        if (!parse_numbers(call->command, name, use->value, level, 3, &count))
            return false;
        if (!whole && count == 2 && !strchr(use->value, '.'))
            return usage_error(call->command, "--%s %s is ambiguous: write a decimal point", name,
                               use->value);
        for (int a = 0; a < count; a++)
            if (!(level[a] >= least && level[a] <= 1e6) || (whole && level[a] != floor(level[a])))
                return usage_error(call->command,
                                   "--%s %s: each value must be %sfrom %g to 1000000", name,
                                   use->value, whole ? "a whole number " : "", least);
        if (count == 1)
            level[1] = level[2] = level[0];
    }
    return true;
}

/* `params` comes to point to the two lists. */
static bool parse_params(const invocation *call, voxcl_pyramid_params *params, int64_t *factors,
                         double *sigmas) {
    const char *text = flag_value(call, "levels");
    double levels = params->levels, numbers[3 * MOST_LEVELS] = {0};
    int factor_levels = 0, sigma_levels = 0, type = 0, count;
    if (!parse_numbers(call->command, "levels", text, &levels, 1, &count) ||
        !parse_schedule(call, "factor", 1, true, numbers, &factor_levels) ||
        !parse_schedule(call, "sigma", 0, false, sigmas, &sigma_levels) ||
        !parse_choice(call->command, "type", flag_value(call, "type"), pixel_types, &type))
        return false;
    if (!text && (factor_levels || sigma_levels))
        levels = factor_levels ? factor_levels : sigma_levels;
    if (!(levels >= 1 && levels <= MOST_LEVELS) || levels != floor(levels))
        return usage_error(call->command, "--levels takes a whole number from 1 to %d",
                           MOST_LEVELS);
    if ((factor_levels && factor_levels != levels) || (sigma_levels && sigma_levels != levels))
        return usage_error(
            call->command,
            "give --factor and --sigma once for each of the %g levels, or not at all", levels);
    params->pick = flag_value(call, "pick") != NULL;
    if (params->pick && sigma_levels)
        return usage_error(call->command,
                           "--pick copies values, but --sigma blends them: give only one");
    for (int n = 0; n < 3 * factor_levels; n++)
        factors[n] = (int64_t)numbers[n];
    params->levels = (int32_t)levels;
    params->factors = factor_levels ? factors : NULL;
    params->sigmas = sigma_levels ? sigmas : NULL;
    params->type = (const voxcl_type[]){VOXCL_TYPE_SAME, VOXCL_FLOAT32, VOXCL_FLOAT64}[type];
    return true;
}

/* out.nii.gz becomes out_0.nii.gz. */
static char *level_path(const char *path, int level) {
    const size_t end = strlen(path) - (has_ending(path, ".gz") ? strlen(".gz") : 0);
    size_t stem = end;
    while (stem > 0 && !strchr("./", path[stem - 1]))
        stem--;
    stem = stem > 0 && path[stem - 1] == '.' ? stem - 1 : end;
    return formatted("%.*s_%d%s", (int)stem, path, level, path + stem);
}

static void write_levels(const invocation *call, const voxcl_pyramid_params *params,
                         char *const *paths, voxcl_error *err) {
    voxcl_image *levels[MOST_LEVELS] = {0};
    opener *pending = opener_start(&call->context);
    voxcl_image *input = voxcl_image_read(call->operands[0], &call->read, err);
    voxcl_context *ctx = opener_finish(pending, err);
    voxcl_pyramid(ctx, input, params, levels, err);
    voxcl_image_release(input);
    for (int level = 0; level < params->levels; level++) {
        voxcl_image_write(levels[level], paths[level], &call->write, err);
        voxcl_image_release(levels[level]);
    }
    report_transfers(ctx);
    voxcl_context_release(ctx);
}

static int run(const invocation *call) {
    voxcl_pyramid_params params = voxcl_pyramid_defaults();
    int64_t factors[3 * MOST_LEVELS];
    double sigmas[3 * MOST_LEVELS] = {0};
    if (!parse_params(call, &params, factors, sigmas))
        return EXIT_USAGE;
    voxcl_error err = {0};
    char *paths[MOST_LEVELS];
    for (int level = 0; level < params.levels; level++) {
        voxcl_image_can_write(paths[level] = level_path(call->operands[1], level), &err);
        spares_input(paths[level], call->operands[0], &err);
    }
    if (err.code == VOXCL_OK)
        write_levels(call, &params, paths, &err);
    for (int level = 0; level < params.levels; level++)
        free(paths[level]);
    return report_end(&err);
}

const command pyramid_command = {
    .name = "pyramid",
    .group = VOXCL_GROUP_GRIDS,
    .operands = "IN OUT",
    .operand_count = 2,
    .summary = "Write a smoothed, shrunk image for each level",
    .help =
        "For out.nii.gz the levels are out_0.nii.gz, the coarsest, then out_1.nii.gz and so on.\n"
        "By default the factors are powers of two down to 1, each sigma is half the factor\n"
        "times the spacing, and the last level is the input.",
    .flags =
        (const flag[]){
            {"levels", "N", "how many; default: 3", NULL},
            {"factor", "N[,N,N]", "a level's shrink factor; repeat it for each level", NULL},
            {"sigma", "MM[,MM,MM]", "a level's smoothing; repeat it for each level", NULL},
            {"pick", NULL, "copy the nearest voxel with no smoothing, as labels need", NULL},
            {"type", "NAME", "the output's pixel type", pixel_types},
            {0}},
    .reads_images = true,
    .run = run,
};
