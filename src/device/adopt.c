/* OpenCL objects that come from the caller, or go to them. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "device/driver.h"
#include "device/texture.h"
#include "voxcl/opencl.h"

static cl_device_id first_device(cl_context context, voxcl_error *err) {
    size_t bytes = 0;
    cl_device_id first = NULL, *all = NULL;
    if (vx_cl_ok(clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &bytes),
                 "describe the context", err))
        all = vx_allocate(bytes, err);
    if (all && vx_cl_ok(clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, all, NULL),
                        "describe the context", err))
        first = all[0];
    free(all);
    return first;
}

static cl_device_id device_of(cl_context context, cl_command_queue queue, voxcl_error *err) {
    cl_context owner = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &owner, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (owner != context)
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "the queue belongs to another cl_context");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        vx_fail(err, VOXCL_ERROR_ARGUMENT,
                "the queue runs out of order: give an in-order queue, or NULL");
    return err->code == VOXCL_OK ? device : NULL;
}

voxcl_context *voxcl_context_adopt(cl_context context, cl_command_queue queue,
                                   const voxcl_context_options *given, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_context_options options = voxcl_context_defaults();
    if (!vx_given(context, err) || !vx_driver_usable(err) ||
        !vx_options_copy(&options, sizeof options, given, err))
        return NULL;
    cl_device_id device = queue ? device_of(context, queue, err) : first_device(context, err);
    voxcl_context *ctx = device ? vx_context_create(device, &options, err) : NULL;
    if (!ctx)
        return NULL;
    clRetainContext(context);
    ctx->cl = context;
    cl_int status = queue ? clRetainCommandQueue(queue) : CL_SUCCESS;
    ctx->queue = queue ? queue : clCreateCommandQueue(context, device, 0, &status);
    if (vx_cl_ok(status, "open a queue", err))
        return ctx;
    voxcl_context_release(ctx);
    return NULL;
}

cl_context voxcl_context_cl(const voxcl_context *ctx) {
    return ctx ? ctx->cl : NULL;
}

cl_command_queue voxcl_context_cl_queue(const voxcl_context *ctx) {
    return ctx ? ctx->queue : NULL;
}

cl_device_id voxcl_context_cl_device(const voxcl_context *ctx) {
    return ctx ? ctx->device : NULL;
}

static bool check_texture(cl_mem mem, cl_mem_object_type object, const voxcl_image_desc *desc,
                          voxcl_storage *storage, voxcl_error *err) {
    int64_t size[3];
    if (!vx_texture_shape(desc, &storage->format.kind, size) ||
        object != vx_texture_objects[storage->format.kind])
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the cl_mem is not the kind of texture for %d dimension(s) and %" PRId64
                       " frame(s)",
                       desc->grid.dimensions, desc->frames);
    const cl_image_info keys[3] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT,
                                   desc->frames > 1 ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH};
    for (int a = 0; a < 3; a++) {
        size_t length = 0;
        clGetImageInfo(mem, keys[a], sizeof length, &length, NULL);
        if (VX_MAX((int64_t)length, 1) != size[a])
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "the texture's size along %c is %zu, not %" PRId64, "xyz"[a], length,
                           size[a]);
    }
    cl_image_format format = {0};
    clGetImageInfo(mem, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    storage->format.order = format.image_channel_order;
    storage->format.type = format.image_channel_data_type;
    if (!vx_storage_describe(storage))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "a wrapped texture must be CL_R, CL_RG or CL_RGBA, of CL_FLOAT or of 8, 16 "
                       "or 32-bit integers");
    if (storage->type != desc->type || storage->channels < desc->components)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the texture holds %d x %s, not %d x %s",
                       storage->channels, voxcl_type_name(storage->type), desc->components,
                       voxcl_type_name(desc->type));
    return true;
}

bool vx_adopt_memory(voxcl_context *ctx, const voxcl_image_desc *desc, size_t bytes, void *handle,
                     vx_buffer **buffer, vx_texture *texture, voxcl_error *err) {
    if (!vx_driver_usable(err))
        return false;
    cl_context owner = NULL;
    cl_mem_object_type object = 0;
    cl_mem_flags flags = 0;
    size_t held = 0;
    clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
    clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof object, &object, NULL);
    clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof held, &held, NULL);
    const voxcl_access access = flags & CL_MEM_READ_ONLY    ? VOXCL_READ
                                : flags & CL_MEM_WRITE_ONLY ? VOXCL_WRITE
                                                            : VOXCL_READ_WRITE;
    if (owner != ctx->cl)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the cl_mem belongs to another cl_context");
    if (access != VOXCL_READ_WRITE && access != desc->access)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the cl_mem is %s-only, so the description's access must be too",
                       access == VOXCL_READ ? "read" : "write");
    voxcl_storage storage = {.format.access = access};
    const bool is_buffer = object == CL_MEM_OBJECT_BUFFER;
    if (is_buffer && held < bytes)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the cl_mem has %zu bytes, and the image %zu",
                       held, bytes);
    if ((!is_buffer && !check_texture(handle, object, desc, &storage, err)) || !vx_lock(ctx, err))
        return false;
    clRetainMemObject(handle);
    ctx->counts[VOXCL_COUNT_BYTES_HELD] += bytes;
    vx_buffer *memory = vx_buffer_hold(ctx, handle, bytes, NULL, err);
    vx_unlock(ctx);
    if (is_buffer)
        *buffer = memory;
    else
        *texture = (vx_texture){memory, storage, desc->type, desc->components};
    return memory != NULL;
}
