/* Five operations on a camera frame, with one upload and one download between them. */
#include <inttypes.h>
#include <stdio.h>
#include <voxcl/voxcl.h>

enum {
    WIDTH = 64,
    HEIGHT = 48
};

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

    voxcl_pipeline *steps = voxcl_pipeline_create(&err);
    voxcl_pipeline_add_text(steps, "colour --to rgb", NULL, &err);
    voxcl_pipeline_add_text(steps, "colour --to grey", NULL, &err);
    voxcl_pipeline_add_text(steps, "resample --spacing 2", NULL, &err);
    voxcl_pipeline_add_text(steps, "resample --spacing 4", NULL, &err);
    voxcl_pipeline_add_text(steps, "colour --to rgba", NULL, &err);
    /* This releases the input. The pixels stay where the last step left them. */
    image = voxcl_pipeline_consume(ctx, steps, image, &err);
    voxcl_pipeline_release(steps);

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
