/* The texture formats that a device offers, and their names. */
#include <stdlib.h>

#include "base/memory.h"
#include "device/driver.h"

/* Both run in the order of their codes. Those after OpenCL 1.2 have no constant in its header. */
static const char *const order_names[] = {
    "CL_R",    "CL_A",     "CL_RG",    "CL_RA",        "CL_RGB",
    "CL_RGBA", "CL_BGRA",  "CL_ARGB",  "CL_INTENSITY", "CL_LUMINANCE",
    "CL_Rx",   "CL_RGx",   "CL_RGBx",  "CL_DEPTH",     "CL_DEPTH_STENCIL",
    "CL_sRGB", "CL_sRGBx", "CL_sRGBA", "CL_sBGRA",     "CL_ABGR"};
static const char *const type_names[] = {
    "CL_SNORM_INT8",       "CL_SNORM_INT16",       "CL_UNORM_INT8",
    "CL_UNORM_INT16",      "CL_UNORM_SHORT_565",   "CL_UNORM_SHORT_555",
    "CL_UNORM_INT_101010", "CL_SIGNED_INT8",       "CL_SIGNED_INT16",
    "CL_SIGNED_INT32",     "CL_UNSIGNED_INT8",     "CL_UNSIGNED_INT16",
    "CL_UNSIGNED_INT32",   "CL_HALF_FLOAT",        "CL_FLOAT",
    "CL_UNORM_INT24",      "CL_UNORM_INT_101010_2"};

const char *voxcl_channel_order_name(uint32_t order) {
    return order - CL_R < VX_COUNT(order_names) ? order_names[order - CL_R] : NULL;
}

const char *voxcl_channel_type_name(uint32_t type) {
    return type - CL_SNORM_INT8 < VX_COUNT(type_names) ? type_names[type - CL_SNORM_INT8] : NULL;
}

const char *voxcl_texture_kind_name(voxcl_texture_kind kind) {
    static const char *const names[] = {"1d", "2d", "3d", "2d_array"};
    return (size_t)kind < VX_COUNT(names) ? names[kind] : NULL;
}

const cl_mem_object_type vx_texture_objects[4] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                  CL_MEM_OBJECT_IMAGE3D,
                                                  CL_MEM_OBJECT_IMAGE2D_ARRAY};

const cl_mem_flags vx_access_flags[3] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};

static bool add_formats(voxcl_context *ctx, voxcl_capabilities *table, voxcl_texture_kind kind,
                        voxcl_access access, voxcl_error *err) {
    const cl_mem_flags flags = vx_access_flags[access];
    const cl_mem_object_type object = vx_texture_objects[kind];
    cl_uint count = 0;
    const cl_int status = clGetSupportedImageFormats(ctx->cl, flags, object, 0, NULL, &count);
    if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
        return vx_cl_ok(status, "list its formats", err);
    /* A driver may answer with another error for a kind that it lacks. */
    if (status != CL_SUCCESS || !count)
        return true;
    voxcl_texture_format *all =
        realloc((void *)table->formats, (table->format_count + count) * sizeof *all);
    if (!all)
        return vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for the table of formats");
    table->formats = all;
    cl_image_format *found = vx_allocate(count * sizeof *found, err);
    const bool listed =
        found && vx_cl_ok(clGetSupportedImageFormats(ctx->cl, flags, object, count, found, NULL),
                          "list its formats", err);
    for (cl_uint f = 0; listed && f < count; f++)
        all[table->format_count++] = (voxcl_texture_format){
            kind, access, found[f].image_channel_order, found[f].image_channel_data_type};
    free(found);
    return listed;
}

static bool find_limits(const voxcl_context *ctx, voxcl_capabilities *table, voxcl_error *err) {
    static const cl_device_info keys[4][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT,
         CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}};
    cl_int status = CL_SUCCESS;
    for (int kind = 0; kind < 4; kind++)
        for (int a = 0; a < 3; a++) {
            size_t limit = 1;
            if (keys[kind][a])
                vx_device_query(ctx->device, keys[kind][a], sizeof limit, &limit, &status);
            table->largest[kind][a] = (int64_t)limit;
        }
    table->writes_3d = vx_device_has_extension(ctx->device, "cl_khr_3d_image_writes", &status);
    return vx_cl_ok(status, "describe its textures", err);
}

static bool fill_table(voxcl_context *ctx, voxcl_error *err) {
    voxcl_capabilities table = {.largest_allocation = ctx->traits.largest_allocation};
    if (ctx->traits.textures && !find_limits(ctx, &table, err))
        return false;
    for (int kind = 0; kind < 4 && ctx->traits.textures; kind++)
        for (int access = 0; access < 3; access++)
            if (!add_formats(ctx, &table, (voxcl_texture_kind)kind, (voxcl_access)access, err)) {
                free((void *)table.formats);
                return false;
            }
    ctx->capabilities = table;
    return true;
}

const voxcl_capabilities *voxcl_context_capabilities(voxcl_context *ctx, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_lock(ctx, err))
        return NULL;
    const bool known = ctx->capabilities.largest_allocation != 0 || fill_table(ctx, err);
    vx_unlock(ctx);
    return known ? &ctx->capabilities : NULL;
}
