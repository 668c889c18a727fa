/* Prints the median GB/s of an upload from, and a download into, ordinary host memory. Each
 * download lands in memory that was never touched, as a real result does. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "voxcl/voxcl.h"

enum {
    ROUNDS = 7
};

static double rate_of_move(voxcl_context *ctx, voxcl_image *image, voxcl_place place, size_t bytes,
                           voxcl_error *err) {
    struct timespec start, end;
    voxcl_context_finish(ctx, err);
    clock_gettime(CLOCK_MONOTONIC, &start);
    voxcl_image_place(ctx, image, place, err);
    voxcl_context_finish(ctx, err);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)bytes /
           (1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    const int64_t n = argc > 1 ? strtol(argv[1], NULL, 10) : 512;
    const size_t count = (size_t)(n * n * n), bytes = count * sizeof(float);
    float *values = malloc(bytes);
    if (!values)
        return 1;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i * 2654435761U % 1000);
    voxcl_error err = {0};
    voxcl_context *ctx = voxcl_context_open(NULL, &err);
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make((const int64_t[]){n, n, n}, NULL, NULL, NULL),
        .type = VOXCL_FLOAT32};
    double up[ROUNDS], down[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        voxcl_image *input =
            voxcl_image_wrap(&desc, &(voxcl_pixels){.data = values}, NULL, NULL, &err);
        up[round] = rate_of_move(ctx, input, VOXCL_BUFFER, bytes, &err);
        voxcl_image *result = voxcl_resample(ctx, input, NULL, &err);
        down[round] = rate_of_move(ctx, result, VOXCL_HOST, bytes, &err);
        voxcl_image_release(result);
        voxcl_image_release(input);
    }
    voxcl_context_release(ctx);
    free(values);
    if (err.code != VOXCL_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    qsort(up, ROUNDS, sizeof up[0], ascending);
    qsort(down, ROUNDS, sizeof down[0], ascending);
    printf("%f %f\n", up[ROUNDS / 2], down[ROUNDS / 2]);
    return 0;
}
