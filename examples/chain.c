/* Five operations on a camera frame, with one upload and one download between them. */
#include <inttypes.h>
#include <stdio.h>
#include <voxcl/voxcl.h>

enum {
    WIDTH = 64,
    HEIGHT = 48
};

/* Each step releases its input. The pixels stay where the last step left them. */
static voxcl_image *to_colour(voxcl_context *ctx, voxcl_image *input, voxcl_colour_model to,
                              voxcl_error *err) {
    voxcl_colour_params params = voxcl_colour_defaults();
    params.to = to;
    voxcl_image *output = voxcl_colour(ctx, input, &params, err);
    voxcl_image_release(input);
    return output;
}

static voxcl_image *to_spacing(voxcl_context *ctx, voxcl_image *input, double spacing,
                               voxcl_error *err) {
    voxcl_resample_params params = voxcl_resample_defaults();
    params.spacing[0] = params.spacing[1] = params.spacing[2] = spacing;
    voxcl_image *output = voxcl_resample(ctx, input, &params, err);
    voxcl_image_release(input);
    return output;
}

int main(void) {
    /* An orange scene, as a Bayer sensor sees it. */
    static const uint8_t pattern[2][2] = {{250, 120}, {120, 20}};
    static uint8_t frame[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            frame[y][x] = pattern[y % 2][x % 2];

    voxcl_error err = {0};
    voxcl_context *ctx = voxcl_context_open(NULL, &err);
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make((const int64_t[]){WIDTH, HEIGHT, 1}, NULL, NULL, NULL),
        .type = VOXCL_UINT8,
        .colour = VOXCL_COLOUR_BAYER_RGGB};
    voxcl_image *image = voxcl_image_wrap(&desc, &(voxcl_pixels){.data = frame}, NULL, NULL, &err);

    image = to_colour(ctx, image, VOXCL_COLOUR_RGB, &err);
    image = to_colour(ctx, image, VOXCL_COLOUR_GREY, &err);
    image = to_spacing(ctx, image, 2, &err);
    image = to_spacing(ctx, image, 4, &err);
    image = to_colour(ctx, image, VOXCL_COLOUR_RGBA, &err);

    uint8_t pixel[4];
    const voxcl_box box = {.start = {8, 6, 0}, .size = {1, 1, 1}};
    if (voxcl_image_read_region(image, &box, &(voxcl_pixels){.data = pixel}, NULL, &err))
        printf("grey %d, alpha %d, after %" PRIu64 " upload and %" PRIu64 " download\n", pixel[0],
               pixel[3], voxcl_context_count(ctx, VOXCL_COUNT_UPLOADS),
               voxcl_context_count(ctx, VOXCL_COUNT_DOWNLOADS));
    else
        fprintf(stderr, "%s\n", err.message);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
    return err.code != VOXCL_OK;
}
