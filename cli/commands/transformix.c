/* transformix's flags, file names and layouts. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "itk_space.h"

/* The library's OpenMP runtime has read its environment before main begins. */
void omp_set_num_threads(int threads) __attribute__((weak));

static const char *const only_all[] = {"all", NULL};

typedef enum product {
    RESULT,
    FIELD,
    DETERMINANT,
    MATRIX,
    PRODUCTS
} product;

static const char *const flag_of[PRODUCTS] = {"in", "def", "jac", "jacmat"};
static const char *const stem_of[PRODUCTS] = {"result", "deformationField", "spatialJacobian",
                                              "fullSpatialJacobian"};

typedef struct job {
    const invocation *call;
    int rounding, interp;
    voxcl_read_options read;
    voxcl_result_hints hints;
    /* These three are in transformix's own coordinates. */
    voxcl_transform *transform;
    voxcl_grid output_grid, input_grid;
    voxcl_image *input;
    char paths[PRODUCTS][PATH_MAX]; /* empty for an image that is not wanted */
    char points_path[PATH_MAX], log_path[PATH_MAX];
    voxcl_error err;
} job;

static bool limit_threads(const invocation *call) {
    int32_t threads = 0;
    if (!parse_whole(call, "threads", 1, 4096, &threads) || !threads)
        return !flag_value(call, "threads");
    char number[16];
    snprintf(number, sizeof number, "%d", threads);
    /* PoCL's name for it, before and since version 4. */
    setenv("POCL_MAX_PTHREAD_COUNT", number, 1);
    setenv("POCL_CPU_MAX_CU_COUNT", number, 1);
    if (omp_set_num_threads)
        omp_set_num_threads(threads);
    return true;
}

static bool check_flags(job *work) {
    const invocation *call = work->call;
    const command *cmd = call->command;
    bool asked = false;
    int unused;
    for (int p = 0; p < PRODUCTS; p++)
        asked |= flag_value(call, flag_of[p]) != NULL;
    const char *folder = flag_value(call, "out");
    if (!flag_value(call, "tp") || !folder || !folder[0])
        return usage_error(cmd, "transformix needs -tp FILE and -out FOLDER");
    if (strlen(folder) > PATH_MAX - 64)
        return usage_error(cmd, "the name of the -out folder is too long");
    if (!asked)
        return usage_error(cmd, "give at least one of -in, -def, -jac and -jacmat");
    return parse_choice(call, "jac", only_all, &unused) &&
           parse_choice(call, "jacmat", only_all, &unused) &&
           parse_choice(call, "rounding", rounding_names, &work->rounding) &&
           parse_choice(call, "interp", interp_names, &work->interp) && limit_threads(call);
}

/* Returns whether any image is wanted. */
static bool name_files(job *work) {
    const char *folder = flag_value(work->call, "out");
    bool any = false;
    snprintf(work->log_path, PATH_MAX, "%s/transformix.log", folder);
    make_folders_for(work->log_path);
    for (int p = 0; p < PRODUCTS; p++) {
        const char *value = flag_value(work->call, flag_of[p]);
        if (value && p == FIELD && strcasecmp(value, "all") != 0) {
            snprintf(work->points_path, PATH_MAX, "%s/outputpoints.txt", folder);
        } else if (value) {
            snprintf(work->paths[p], PATH_MAX, "%s/%s.%s", folder, stem_of[p], work->hints.format);
            voxcl_image_can_write(work->paths[p], &work->err);
            any = true;
        }
    }
    for (int u = 0; u < work->call->use_count; u++) {
        const voxcl_flag *use = &work->call->uses[u];
        if (strcmp(use->name, "in") != 0 && strcmp(use->name, "def") != 0 &&
            strcmp(use->name, "tp") != 0)
            continue;
        for (int p = 0; p <= PRODUCTS; p++) {
            const char *output = p < PRODUCTS ? work->paths[p] : work->points_path;
            if (output[0])
                spares_input(output, use->value, &work->err);
        }
    }
    return any;
}

static void write_points(job *work) {
    voxcl_points_options options = voxcl_points_defaults();
    options.listener = work->call->read.listener;
    options.layout = VOXCL_POINTS_TRANSFORMIX;
    const voxcl_grid fixed = itk_index_grid(&work->hints);
    options.fixed = &fixed;
    options.moving = work->input ? &work->input_grid : NULL;
    voxcl_transform_point_file(work->transform, flag_value(work->call, "def"), work->points_path,
                               &options, NULL, &work->err);
}

static voxcl_image *cast(job *work, voxcl_image *image, voxcl_type type) {
    return voxcl_image_convert(image, type, VOXCL_ROUND_TRUNCATE, &work->read.listener, &work->err);
}

/* Every parameter is given, since resample's own defaults are not transformix's. */
static voxcl_image *resample(job *work, voxcl_context *ctx) {
    if (!work->input)
        return NULL;
    const voxcl_image_desc *desc = voxcl_image_describe(work->input);
    work->input_grid = itk_input_grid(&work->hints, &desc->grid);
    voxcl_transform *transform =
        then_regrid(work->transform, &work->input_grid, &desc->grid, &work->err);
    /* With an internal type of integers, transformix truncates the input and each sample. */
    const voxcl_type internal = work->hints.internal_type;
    const bool truncates = internal < VOXCL_FLOAT32;
    voxcl_resample_params params = voxcl_resample_defaults();
    params.transform = transform;
    params.like = &work->output_grid;
    if (work->interp != VOXCL_INTERP_AUTO)
        params.interp = (voxcl_interp)work->interp;
    else if (work->hints.order < 0)
        params.interp = VOXCL_INTERP_LINEAR;
    else
        params.order = work->hints.order;
    params.directions = VOXCL_DIRECTIONS_KEEP;
    params.fill = work->hints.fill;
    params.type = truncates ? internal : work->hints.type;
    params.rounding = truncates && !flag_value(work->call, "rounding")
                          ? VOXCL_ROUND_TRUNCATE
                          : (voxcl_rounding)work->rounding;
    voxcl_image *input = truncates && desc->type != internal ? cast(work, work->input, internal)
                                                             : voxcl_image_retain(work->input),
                *sampled = voxcl_resample(ctx, input, &params, &work->err),
                *result = params.type == work->hints.type ? voxcl_image_retain(sampled)
                                                          : cast(work, sampled, work->hints.type);
    voxcl_image_release(input);
    voxcl_image_release(sampled);
    voxcl_transform_release(transform);
    return result;
}

static voxcl_image *describe(job *work, voxcl_context *ctx, product wanted) {
    const voxcl_image_desc desc = {.grid = work->output_grid, .type = VOXCL_UINT8};
    voxcl_displacement_params field = voxcl_displacement_defaults();
    voxcl_jacobian_params jacobian = voxcl_jacobian_defaults();
    field.transform = jacobian.transform = work->transform;
    jacobian.matrix = wanted == MATRIX;
    voxcl_image *like = voxcl_image_create(&desc, &work->err),
                *image = wanted == FIELD ? voxcl_displacement(ctx, like, &field, &work->err)
                                         : voxcl_jacobian(ctx, like, &jacobian, &work->err);
    voxcl_image_release(like);
    return image;
}

static void write_images(job *work) {
    const invocation *call = work->call;
    opener *pending = opener_start(&call->context);
    if (work->paths[RESULT][0])
        work->input = voxcl_image_read(flag_value(call, "in"), &work->read, &work->err);
    voxcl_context *ctx = opener_finish(pending, &work->err);
    for (product p = RESULT; p < PRODUCTS; p++) {
        if (!work->paths[p][0])
            continue;
        voxcl_write_options options = call->write;
        if (options.compress == VOXCL_COMPRESSION_AUTO)
            options.compress =
                p == RESULT && work->hints.compress ? VOXCL_COMPRESSION_ON : VOXCL_COMPRESSION_OFF;
        voxcl_image *image = p == RESULT ? resample(work, ctx) : describe(work, ctx, p);
        image = placed_on(image, &work->hints.grid, &work->err);
        voxcl_image_write(image, work->paths[p], &options, &work->err);
        voxcl_image_release(image);
    }
    voxcl_context_release(ctx);
}

static void write_log(job *work) {
    FILE *log = fopen(work->log_path, "w");
    if (log) {
        fprintf(log, "voxcl %s\n", voxcl_version());
        for (int u = 0; u < work->call->use_count; u++)
            fprintf(log, "-%-10s%s\n", work->call->uses[u].name, work->call->uses[u].value);
        fprintf(log, "%s\n", work->err.code == VOXCL_OK ? "Done." : work->err.message);
    }
    if (!log || fclose(log) != 0)
        fail(&work->err, VOXCL_ERROR_FILE, "%.3000s: cannot write", work->log_path);
}

static int run(const invocation *call) {
    job work = {.call = call,
                .read = call->read,
                .hints = {.grid = voxcl_grid_make((const int64_t[]){1, 1, 1}, NULL, NULL, NULL),
                          .format = "mhd"}};
    if (!check_flags(&work))
        return EXIT_USAGE;
    const char *parameters = flag_value(call, "tp");
    if (!flag_value(call, "reading"))
        work.read.reading = VOXCL_READING_ITK;
    voxcl_transform *read = voxcl_transform_read_with(parameters, &work.read, &work.err);
    const bool has_grid = voxcl_transform_hints(read, &work.hints);
    work.output_grid = itk_output_grid(&work.hints);
    work.transform = itk_transform(read, &work.hints, &work.err);
    voxcl_transform_release(read);
    const bool wants_images = name_files(&work);
    if (wants_images && !has_grid)
        fail(&work.err, VOXCL_ERROR_ARGUMENT, "%.3000s: %s", parameters,
             "gives no Size, which an image needs; `voxcl resample` takes any transform");
    if (wants_images && work.err.code == VOXCL_OK)
        write_images(&work);
    if (work.points_path[0])
        write_points(&work);
    write_log(&work);
    voxcl_image_release(work.input);
    voxcl_transform_release(work.transform);
    return report_end(&work.err);
}

const command transformix_command = {
    .name = "transformix",
    .group = VOXCL_GROUP_GRIDS,
    .operands = "",
    .summary = "Do what elastix's transformix does, with its flags and file names",
    .help = "The flags of transformix may have one dash, as in\n"
            "`voxcl transformix -in moving.mha -out results -tp TransformParameters.0.txt`.",
    .flags =
        (const flag[]){
            {"tp", "FILE", "the transform parameter file", NULL},
            {"out", "FILE", "the folder to write to; it is made if need be", NULL},
            {"in", "FILE", "the image to deform into result.*", NULL},
            {"def", "FILE", "points for outputpoints.txt, or all for deformationField.*", NULL},
            {"jac", "NAME", "write the Jacobian's determinant to spatialJacobian.*", only_all},
            {"jacmat", "NAME", "write the Jacobian matrix to fullSpatialJacobian.*", only_all},
            {"threads", "N", "the most processor threads to use", NULL},
            {"priority", "NAME", "ignored, as by transformix outside Windows", NULL},
            {"interp", "NAME", "the interpolation, such as label; auto follows the file",
             interp_names},
            {"rounding", "NAME", "how values become integers; truncate is transformix's rule",
             rounding_names},
            {0}},
    .reads_images = true,
    .run = run,
};
