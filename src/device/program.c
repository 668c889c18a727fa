#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "device/program_parts.h"

extern const vx_source vx_cl_prelude;

void vx_define(vx_defines *defines, const char *format, ...) {
    char definition[256];
    va_list args;
    va_start(args, format);
    vx_vformat(definition, sizeof definition, format, args);
    va_end(args);
    const size_t used = strlen(defines->text);
    vx_format(defines->text + used, sizeof defines->text - used, " -D %s", definition);
}

static void append_source(FILE *text, const vx_source *source) {
    fprintf(text, "\n#line 1 \"%s\"\n%s", source->name, source->text);
}

/* The cache key, whose tail from `*source_at` is the whole source. */
static char *assemble(const vx_program *program, const char *options, size_t *source_at) {
    const voxcl_context *ctx = program->ctx;
    char version[256] = "", *key = NULL;
    size_t size = 0;
    clGetDeviceInfo(ctx->device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    FILE *text = open_memstream(&key, &size);
    if (!text)
        return NULL;
    *source_at = (size_t)fprintf(text, "%s\n%s\n%s\n%s\n%s\n", ctx->info.platform, ctx->info.name,
                                 version, ctx->info.driver, options);
    append_source(text, &vx_cl_prelude);
    for (const vx_source *const *source = program->sources; *source; source++)
        append_source(text, *source);
    fclose(text);
    return key;
}

static cl_program load_binary(voxcl_context *ctx, const char *key, const char *options) {
    size_t size = 0;
    unsigned char *binary = vx_cache_load(key, &size);
    if (!binary)
        return NULL;
    cl_program handle = clCreateProgramWithBinary(ctx->cl, 1, &ctx->device, &size,
                                                  (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (handle && clBuildProgram(handle, 1, &ctx->device, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(handle);
        return NULL;
    }
    return handle;
}

static void store_binary(cl_program handle, const char *key) {
    size_t size = 0;
    /* Fails in a context of several devices, which then goes without the disk cache. */
    if (clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary &&
        clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        vx_cache_store(key, binary, size);
    free(binary);
}

static void report_log(voxcl_context *ctx, cl_program handle, voxcl_error *err) {
    size_t size = 0;
    clGetProgramBuildInfo(handle, ctx->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = vx_allocate(size + 1, err);
    if (!log)
        return;
    clGetProgramBuildInfo(handle, ctx->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    vx_fail(err, VOXCL_ERROR_BUILD, "the program does not compile for %s:\n%s", ctx->info.name,
            vx_trim(log));
    free(log);
}

static cl_program compile(voxcl_context *ctx, const char *source, const char *options,
                          voxcl_error *err) {
    cl_int status;
    cl_program handle = clCreateProgramWithSource(ctx->cl, 1, &source, NULL, &status);
    if (status == CL_SUCCESS)
        status = clBuildProgram(handle, 1, &ctx->device, options, NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        report_log(ctx, handle, err);
    if (vx_cl_ok(status, "build a program", err))
        return handle;
    if (handle)
        clReleaseProgram(handle);
    return NULL;
}

static bool build(vx_program *program, voxcl_error *err) {
    voxcl_context *ctx = program->ctx;
    if (!vx_quirks_can_build(ctx, err))
        return false;
    const double started = vx_stage_begin(ctx);
    char options[sizeof(vx_defines) + 128];
    /* Without -w, some drivers print warnings to the host program's standard error. */
    vx_format(options, sizeof options, "-w -cl-std=CL1.2 -D VX_CPU=%d -D VX_FLOAT64=%d%s",
              ctx->traits.cpu_shape, ctx->traits.float64, program->options);
    size_t source_at = 0;
    char *key = assemble(program, options, &source_at);
    if (!key)
        return vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for a program's source");
    program->handle = load_binary(ctx, key, options);
    const bool loaded = program->handle != NULL;
    if (!loaded)
        program->handle = compile(ctx, key + source_at, options, err);
    if (program->handle && !loaded)
        store_binary(program->handle, key);
    free(key);
    if (!program->handle)
        return false;
    vx_count(ctx, loaded ? VOXCL_COUNT_PROGRAMS_LOADED : VOXCL_COUNT_PROGRAMS_BUILT);
    vx_stage_end(ctx, loaded ? "load program" : "build program", started);
    return true;
}

static vx_program *add_program(voxcl_context *ctx, const vx_source *const *sources,
                               const char *options, voxcl_error *err) {
    const size_t size = strlen(options) + 1;
    vx_program *program = vx_allocate(sizeof *program + size, err);
    if (!program)
        return NULL;
    *program = (vx_program){.next = ctx->programs, .ctx = ctx, .sources = sources};
    memcpy(program->options, options, size);
    if (!build(program, err)) {
        free(program);
        return NULL;
    }
    return ctx->programs = program;
}

vx_program *vx_program_get(voxcl_context *ctx, const vx_source *const *sources,
                           const vx_defines *defines, voxcl_error *err) {
    if (!vx_lock(ctx, err))
        return NULL;
    vx_program *program = ctx->programs;
    while (program && (program->sources != sources || strcmp(program->options, defines->text) != 0))
        program = program->next;
    if (!program)
        program = add_program(ctx, sources, defines->text, err);
    vx_unlock(ctx);
    return program;
}

void vx_programs_clear(voxcl_context *ctx) {
    for (vx_program *program; (program = ctx->programs); free(program)) {
        ctx->programs = program->next;
        for (vx_kernel *kernel; (kernel = program->kernels); free(kernel)) {
            program->kernels = kernel->next;
            clReleaseKernel(kernel->handle);
        }
        clReleaseProgram(program->handle);
    }
}
