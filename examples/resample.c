/* Resamples an image to 1 mm voxels with a cubic B-spline: resample IN OUT */
#include <stdio.h>
#include <voxcl/voxcl.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s IN OUT\n", argv[0]);
        return 2;
    }
    /* A call that is handed a set error does nothing, so one check at the end will do. */
    voxcl_error err = {0};
    voxcl_context *ctx = voxcl_context_open(NULL, &err);
    voxcl_image *input = voxcl_image_read(argv[1], NULL, &err);

    voxcl_resample_params params = voxcl_resample_defaults();
    params.spacing[0] = params.spacing[1] = params.spacing[2] = 1;
    params.interp = VOXCL_INTERP_CUBIC;
    voxcl_image *output = voxcl_resample(ctx, input, &params, &err);

    if (!voxcl_image_write(output, argv[2], NULL, &err))
        fprintf(stderr, "%s\n", err.message);
    voxcl_image_release(output);
    voxcl_image_release(input);
    voxcl_context_release(ctx);
    return err.code != VOXCL_OK;
}
