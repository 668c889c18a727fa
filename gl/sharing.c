#include "sharing.h"

#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <GL/glx.h>
#include <stdlib.h>
#include <string.h>

#include "texels.h"
#include "voxcl/gl.h"

static bool device_shares(cl_device_id device) {
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *all = calloc(1, size + 1);
    const bool shares =
        all && clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, all, NULL) == CL_SUCCESS &&
        strstr(all, "cl_khr_gl_sharing");
    free(all);
    return shares;
}

static cl_context create_shared(cl_device_id device) {
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    const bool egl = eglGetCurrentContext() != EGL_NO_CONTEXT;
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM,
        (cl_context_properties)platform,
        CL_GL_CONTEXT_KHR,
        (cl_context_properties)(egl ? eglGetCurrentContext() : (void *)glXGetCurrentContext()),
        egl ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR,
        (cl_context_properties)(egl ? eglGetCurrentDisplay() : (void *)glXGetCurrentDisplay()),
        0};
    return clCreateContext(properties, 1, &device, NULL, NULL, NULL);
}

voxcl_context *voxcl_gl_context_open(const voxcl_context_options *options, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_context *plain = vx_gl_is_current(err) ? voxcl_context_open(options, err) : NULL;
    cl_device_id device = voxcl_context_cl_device(plain);
    /* This fails where another device, or another driver, runs OpenGL. */
    cl_context shared = plain && device_shares(device) ? create_shared(device) : NULL;
    if (!shared)
        return plain;
    voxcl_context_release(plain);
    voxcl_context *ctx = voxcl_context_adopt(shared, NULL, options, err);
    clReleaseContext(shared);
    return ctx;
}

static bool context_shares(cl_context context) {
    cl_context_properties properties[32] = {0};
    clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof properties, properties, NULL);
    for (size_t p = 0; p < VX_COUNT(properties) && properties[p]; p += 2)
        if (properties[p] == CL_GL_CONTEXT_KHR)
            return true;
    return false;
}

voxcl_image *vx_gl_share(voxcl_context *ctx, unsigned name, const voxcl_image_desc *desc,
                         cl_mem *mem) {
    if (!context_shares(voxcl_context_cl(ctx)) || !voxcl_context_finish(ctx, NULL))
        return NULL;
    glFinish();
    *mem = clCreateFromGLTexture(voxcl_context_cl(ctx), CL_MEM_READ_WRITE, GL_TEXTURE_2D, 0, name,
                                 NULL);
    if (!*mem)
        return NULL;
    voxcl_image *image = voxcl_image_wrap_cl_mem(ctx, desc, *mem, NULL);
    clReleaseMemObject(*mem);
    return image;
}

/* Without cl_khr_gl_event, each side must have finished before the other starts. */
bool vx_gl_hand_over(voxcl_context *ctx, cl_mem mem, bool to_opencl, voxcl_error *err) {
    cl_command_queue queue = voxcl_context_cl_queue(ctx);
    if (to_opencl)
        glFinish();
    const cl_int status = to_opencl ? clEnqueueAcquireGLObjects(queue, 1, &mem, 0, NULL, NULL)
                                    : clEnqueueReleaseGLObjects(queue, 1, &mem, 0, NULL, NULL);
    if (status != CL_SUCCESS)
        return vx_fail(err, VOXCL_ERROR_DEVICE,
                       "the driver failed to %s the OpenGL texture: OpenCL error %d",
                       to_opencl ? "acquire" : "release", status);
    return to_opencl || voxcl_context_finish(ctx, err);
}
