/* Prints the median GB/s of an upload from, and a download into, ordinary host memory. Each
 * download lands in memory that was never touched, as a real result does. Then the driver's
 * own two rates, with pinned memory. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "voxcl/opencl.h"
#include "voxcl/voxcl.h"

enum {
    ROUNDS = 7
};

static double nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double rate_of_move(voxcl_context *ctx, voxcl_image *image, voxcl_place place, size_t bytes,
                           voxcl_error *err) {
    voxcl_context_finish(ctx, err);
    const double start = nanoseconds();
    voxcl_image_place(ctx, image, place, err);
    voxcl_context_finish(ctx, err);
    return (double)bytes / (nanoseconds() - start);
}

static bool time_pinned(voxcl_context *ctx, size_t bytes, double up[ROUNDS], double down[ROUNDS]) {
    cl_context context = voxcl_context_cl(ctx);
    cl_command_queue queue = voxcl_context_cl_queue(ctx);
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
    cl_mem device = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    cl_int status = CL_SUCCESS;
    void *host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                    NULL, NULL, &status);
    for (int round = 0; round < ROUNDS; round++) {
        const double start = nanoseconds();
        status |= clEnqueueWriteBuffer(queue, device, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
        status |= clFinish(queue);
        const double middle = nanoseconds();
        status |= clEnqueueReadBuffer(queue, device, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
        up[round] = (double)bytes / (middle - start);
        down[round] = (double)bytes / (nanoseconds() - middle);
    }
    clEnqueueUnmapMemObject(queue, pinned, host, 0, NULL, NULL);
    clReleaseMemObject(pinned);
    clReleaseMemObject(device);
    return status == CL_SUCCESS;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double rates[ROUNDS]) {
    qsort(rates, ROUNDS, sizeof rates[0], ascending);
    return rates[ROUNDS / 2];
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
    double up[ROUNDS], down[ROUNDS], pinned_up[ROUNDS], pinned_down[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        voxcl_image *input =
            voxcl_image_wrap(&desc, &(voxcl_pixels){.data = values}, NULL, NULL, &err);
        up[round] = rate_of_move(ctx, input, VOXCL_BUFFER, bytes, &err);
        voxcl_image *result = voxcl_resample(ctx, input, NULL, &err);
        down[round] = rate_of_move(ctx, result, VOXCL_HOST, bytes, &err);
        voxcl_image_release(result);
        voxcl_image_release(input);
    }
    const bool timed = err.code == VOXCL_OK && time_pinned(ctx, bytes / 4, pinned_up, pinned_down);
    voxcl_context_release(ctx);
    free(values);
    if (!timed) {
        fprintf(stderr, "%s\n", err.code ? err.message : "the driver cannot pin memory");
        return 1;
    }
    printf("%f %f %f %f\n", median(up), median(down), median(pinned_up), median(pinned_down));
    return 0;
}
