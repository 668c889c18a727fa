/* Prints the microseconds of a cached launch through voxcl and through raw OpenCL, then how the
 * process's and the device's memory grow over many operations: launch LAUNCHES OPERATIONS */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <voxcl/opencl.h>
#include <voxcl/voxcl.h>

enum {
    SIDE = 64,
    BATCH = 100
};

static const char *source =
    "kernel void scale(global const float *in, global float *out, float by, int count) {\n"
    "    const int i = get_global_id(0);\n"
    "    if (i < count) out[i] = by * in[i];\n"
    "}\n";
static const float by = 2;
static const int32_t count = SIDE;

typedef struct setup {
    voxcl_context *ctx;
    voxcl_kernel *kernel;
    voxcl_image *images[2];
    cl_kernel raw;
    cl_mem mems[2];
    voxcl_error err;
} setup;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void launch_voxcl(setup *s, voxcl_image *in, voxcl_image *out) {
    const voxcl_arg args[] = {
        voxcl_arg_image(in, VOXCL_READ), voxcl_arg_image(out, VOXCL_READ_WRITE),
        voxcl_arg_value(VOXCL_FLOAT32, &by, 1), voxcl_arg_value(VOXCL_INT32, &count, 1)};
    const voxcl_launch row = {sizeof row, .size = {SIDE}};
    voxcl_kernel_run(s->kernel, args, 4, &row, &s->err);
}

static bool launch_raw(const setup *s) {
    const size_t size = SIDE;
    return !(clSetKernelArg(s->raw, 0, sizeof(cl_mem), &s->mems[0]) ||
             clSetKernelArg(s->raw, 1, sizeof(cl_mem), &s->mems[1]) ||
             clSetKernelArg(s->raw, 2, sizeof by, &by) ||
             clSetKernelArg(s->raw, 3, sizeof count, &count) ||
             clEnqueueNDRangeKernel(voxcl_context_cl_queue(s->ctx), s->raw, 1, NULL, &size, &size,
                                    0, NULL, NULL));
}

/* The best of many batches, taken in turns so that both ways meet the same load. */
static bool time_launches(setup *s, long launches, double best[2]) {
    best[0] = best[1] = 1e30;
    for (long batch = 0; batch < 2 * (launches / BATCH + 2); batch++) {
        const double started = now();
        for (int l = 0; l < BATCH; l++)
            if (batch % 2 == 0)
                launch_voxcl(s, s->images[0], s->images[1]);
            else if (!launch_raw(s))
                return false;
        voxcl_context_finish(s->ctx, &s->err);
        const double each = (now() - started) / BATCH;
        best[batch % 2] = each < best[batch % 2] ? each : best[batch % 2];
    }
    return true;
}

static double resident_bytes(void) {
    char line[128] = "", *after_size;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file))
        exit(1);
    fclose(file);
    strtod(line, &after_size);
    return strtod(after_size, NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* Five to a round: a copy, a kernel, a move to a texture, a resampling and a read with an event. */
static void operate(setup *s, long operations) {
    static float pixels[SIDE * SIDE];
    voxcl_resample_params params = voxcl_resample_defaults();
    params.size[0] = params.size[1] = SIDE / 2;
    for (long done = 0; done < operations; done += 5) {
        voxcl_event *event;
        voxcl_image *copy = voxcl_image_copy(s->images[0], &s->err);
        launch_voxcl(s, s->images[0], copy);
        voxcl_image_place(s->ctx, copy, VOXCL_TEXTURE, &s->err);
        voxcl_image *small = voxcl_resample(s->ctx, copy, &params, &s->err);
        voxcl_image_read_region(small, NULL, &(voxcl_pixels){.data = pixels}, &event, &s->err);
        voxcl_event_release(event);
        voxcl_image_release(small);
        voxcl_image_release(copy);
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    setup s = {0};
    s.ctx = voxcl_context_open(NULL, &s.err);
    voxcl_program *program = voxcl_program_build(s.ctx, source, NULL, &s.err);
    s.kernel = voxcl_program_kernel(program, "scale", &s.err);
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make((const int64_t[]){SIDE, SIDE, 1}, NULL, NULL, NULL),
        .type = VOXCL_FLOAT32};
    for (int i = 0; i < 2; i++) {
        s.images[i] = voxcl_image_create(&desc, &s.err);
        s.mems[i] = voxcl_image_cl_mem(s.ctx, s.images[i], VOXCL_BUFFER, VOXCL_READ_WRITE, &s.err);
    }
    cl_program raw = clCreateProgramWithSource(voxcl_context_cl(s.ctx), 1, &source, NULL, NULL);
    clBuildProgram(raw, 0, NULL, NULL, NULL, NULL);
    s.raw = clCreateKernel(raw, "scale", NULL);

    double micros[2];
    const bool timed = time_launches(&s, strtol(argv[1], NULL, 10), micros);
    operate(&s, 500);
    const double resident = resident_bytes();
    const double held = (double)voxcl_context_count(s.ctx, VOXCL_COUNT_BYTES_HELD);
    operate(&s, strtol(argv[2], NULL, 10));
    if (!timed || s.err.code != VOXCL_OK) {
        fprintf(stderr, "%s\n", s.err.code ? s.err.message : "the raw launch failed");
        return 1;
    }
    printf("%g %g %g %g\n", micros[0], micros[1], resident_bytes() - resident,
           (double)voxcl_context_count(s.ctx, VOXCL_COUNT_BYTES_HELD) - held);
    clReleaseKernel(s.raw);
    clReleaseProgram(raw);
    voxcl_image_release(s.images[0]);
    voxcl_image_release(s.images[1]);
    voxcl_program_release(program);
    voxcl_context_release(s.ctx);
    return 0;
}
