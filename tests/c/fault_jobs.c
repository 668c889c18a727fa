#include "fault_jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "support_warps.h"

static void write_noise(const char *path, int64_t nx, int64_t ny, int64_t nz) {
    uint64_t seed = 1;
    voxcl_error err = {0};
    const voxcl_image_desc desc = {.grid = random_grid(&seed, nx, ny, nz), .type = VOXCL_FLOAT32};
    voxcl_image *image = random_image(&seed, &desc, 0, 1);
    voxcl_image_set_meta(image, "note", "noise", &err);
    voxcl_image_write(image, path, NULL, &err);
    voxcl_image_release(image);
    assert_clear(err);
}

void write_job_inputs(void) {
    static const char affine[] = "#Insight Transform File V1.0\n#Transform 0\n"
                                 "Transform: TranslationTransform_double_3_3\n"
                                 "Parameters: 0.3 -0.2 0.1\nFixedParameters:\n";
    voxcl_error err = {0};
    write_noise("small.nii.gz", 21, 13, 11);
    write_noise("small.mha", 21, 13, 11);
    write_noise("large.nii", 129, 91, 91);
    vx_file_save("shift.tfm", affine, strlen(affine), &err);
    assert_clear(err);
}

bool close_to(voxcl_image *image, voxcl_image *expected) {
    const size_t count = value_count(expected);
    if (value_count(image) != count)
        return false;
    double *got = values_of(image), *wanted = values_of(expected), largest = 0;
    for (size_t v = 0; v < count; v++)
        largest = fmax(largest, fabs(wanted[v]));
    bool close = largest > 0;
    for (size_t v = 0; v < count; v++)
        close = close && fabs(got[v] - wanted[v]) <= 1e-5 * largest;
    free(got);
    free(wanted);
    return close;
}

static voxcl_image *shifted(voxcl_context *ctx, const char *path, voxcl_interp interp,
                            voxcl_error *err) {
    voxcl_image *input = voxcl_image_read(path, NULL, err);
    voxcl_transform *shift = voxcl_transform_read("shift.tfm", NULL, err);
    voxcl_resample_params params = voxcl_resample_defaults();
    params.transform = shift;
    params.interp = interp;
    voxcl_image *result = voxcl_resample(ctx, input, &params, err);
    voxcl_transform_release(shift);
    voxcl_image_release(input);
    return result;
}

static voxcl_image *cubic(voxcl_context *ctx, voxcl_error *err) {
    return shifted(ctx, "small.nii.gz", VOXCL_INTERP_CUBIC, err);
}

static voxcl_image *linear(voxcl_context *ctx, voxcl_error *err) {
    return shifted(ctx, "small.mha", VOXCL_INTERP_LINEAR, err);
}

static voxcl_image *large(voxcl_context *ctx, voxcl_error *err) {
    return shifted(ctx, "large.nii", VOXCL_INTERP_LINEAR, err);
}

static voxcl_image *from_a_new_context(voxcl_context *unused, voxcl_error *err) {
    voxcl_context *ctx = voxcl_context_open(NULL, err);
    voxcl_image *result = linear(ctx, err);
    voxcl_context_release(ctx);
    return result;
}

static voxcl_image *warp(voxcl_context *ctx, voxcl_error *err) {
    static const float vectors[5 * 5 * 5][3] = {[62] = {1, -2, 0.5F}};
    voxcl_image *input = voxcl_image_read("small.mha", NULL, err);
    if (!input)
        return NULL;
    const voxcl_grid lattice = grid_about(&voxcl_image_describe(input)->grid, 5, 5, 5, 2);
    voxcl_transform *spline = voxcl_transform_bspline(&lattice, 3, vectors[0], err);
    voxcl_resample_params params = voxcl_resample_defaults();
    params.transform = spline;
    voxcl_image *result = voxcl_resample(ctx, input, &params, err);
    voxcl_transform_release(spline);
    voxcl_image_release(input);
    return result;
}

const fault_job fault_jobs[] = {
    {"cubic", cubic, "out.nii.gz", "", 0, 0},
    {"linear in pieces", linear, "out.mha", "zero-copy", 18000, 10000},
    {"staged transfers", large, "out.nii", "zero-copy", 0, 3000000},
    {"a new context", from_a_new_context, "out.nii", "", 0, 0},
    {"warp", warp, "out.nii", "zero-copy", 0, 20000},
    {0},
};
