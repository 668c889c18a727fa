/* Whether an argument suits its parameter. Drivers check sizes at most, and not all of them do. */
#include <string.h>

#include "base/sizes.h"
#include "model/pixel.h"
#include "ops/custom/custom.h"
#include "voxcl/storage.h"

#define refuse(err, ...) vx_fail(err, VOXCL_ERROR_ARGUMENT, __VA_ARGS__)

static const char *const kind_names[] = {"a value", "an image", "an array", "an image's geometry",
                                         "local memory"};

size_t vx_arg_bytes(const voxcl_arg *arg) {
    return vx_product(arg->count, VX_MAX(voxcl_type_size(arg->type), 1));
}

static const char *type_name(voxcl_type type) {
    return type == VOXCL_TYPE_SAME ? "bytes" : voxcl_type_name(type);
}

static bool check_data(const voxcl_kernel_param *param, const voxcl_arg *arg, voxcl_error *err) {
    if (!voxcl_type_name(arg->type))
        return refuse(err, "type %d is no voxcl_type", (int)arg->type);
    if (param->type != VOXCL_TYPE_SAME && arg->type != param->type)
        return refuse(err, "it takes %s, not %s", type_name(param->type), type_name(arg->type));
    if (arg->count == 0 || (arg->kind != VOXCL_ARG_LOCAL && !arg->data))
        return refuse(err, "the argument is empty");
    const size_t bytes = vx_arg_bytes(arg);
    if (bytes > VX_LARGEST_IMAGE)
        return refuse(err, "a count of %zu is too large", arg->count);
    if (arg->kind != VOXCL_ARG_VALUE)
        return param->size == 0 || bytes % param->size == 0 ||
               refuse(err, "%zu bytes are no whole number of its %zu-byte elements", bytes,
                      param->size);
    if (strcmp(param->type_name, "sampler_t") == 0)
        return refuse(err, "samplers cannot be passed: declare a constant one in the source");
    if (param->type != VOXCL_TYPE_SAME)
        return arg->count == (size_t)param->components ||
               refuse(err, "it takes %d value(s), not %zu", param->components, arg->count);
    return param->size == 0 || bytes == param->size ||
           refuse(err, "it takes %zu bytes, not %zu", param->size, bytes);
}

static bool check_pointer(const voxcl_kernel_param *param, const voxcl_image_desc *desc,
                          voxcl_error *err) {
    const char *pixel = voxcl_type_name(desc->type), *spelt = vx_type(desc->type)->kernel_name;
    if (param->type == VOXCL_TYPE_SAME)
        return param->size == 0 || param->size == vx_pixel_bytes(desc) ||
               param->size == voxcl_type_size(desc->type) ||
               refuse(err, "its elements have %zu bytes, and the image's pixels %zu", param->size,
                      vx_pixel_bytes(desc));
    if (param->type != desc->type)
        return refuse(err, "it points to %s, but the image holds %s: declare it %s*, or convert",
                      voxcl_type_name(param->type), pixel, spelt);
    if (param->components == 3)
        return refuse(err, "vectors of 3 are padded, and pixels are not: declare it %s*", spelt);
    return param->components == 1 || param->components == desc->components ||
           refuse(err, "it points to vectors of %d, but the image has %d component(s)",
                  param->components, desc->components);
}

static bool check_texture(voxcl_context *ctx, const voxcl_kernel_param *param, voxcl_image *image,
                          voxcl_error *err) {
    static const char *const spelt[] = {"image1d_t", "image2d_t", "image3d_t", "image2d_array_t"};
    voxcl_storage storage;
    if (!voxcl_image_storage(ctx, image, &storage, err))
        return false;
    if (storage.place != VOXCL_TEXTURE)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "the image cannot be a texture: %s. Declare a pointer", storage.reason);
    return strcmp(param->type_name, spelt[storage.format.kind]) == 0 ||
           refuse(err, "the image's texture is an %s", spelt[storage.format.kind]);
}

static bool settle_access(const voxcl_kernel_param *param, const voxcl_arg *arg,
                          voxcl_access *access, voxcl_error *err) {
    if ((unsigned)arg->access > VOXCL_WRITE)
        return refuse(err, "access %d is no voxcl_access", (int)arg->access);
    if (param->access == VOXCL_READ && arg->access == VOXCL_WRITE)
        return refuse(err, "the argument is given for writing, but the kernel can only read it");
    if (param->access != VOXCL_READ && arg->access == VOXCL_READ)
        return refuse(err,
                      "the argument is given for reading, but the kernel could write it: declare "
                      "it %s, or give it for reading and writing",
                      param->kind == VOXCL_ARG_IMAGE ? "read_only" : "const");
    *access = param->access == VOXCL_READ ? VOXCL_READ : arg->access;
    return true;
}

bool vx_arg_check(voxcl_context *ctx, const voxcl_kernel_param *param, const voxcl_arg *arg,
                  voxcl_access *access, voxcl_error *err) {
    *access = VOXCL_READ;
    if ((unsigned)arg->kind >= VX_COUNT(kind_names) || arg->reserved != 0)
        return refuse(err, "make the argument with a voxcl_arg_ function, or start it as {0}");
    const bool is_pointer = param->kind == VOXCL_ARG_ARRAY;
    if (arg->kind != param->kind && !(is_pointer && arg->kind == VOXCL_ARG_IMAGE))
        return refuse(err, "it takes %s, not %s",
                      is_pointer ? "an image or an array" : kind_names[param->kind],
                      kind_names[arg->kind]);
    if (arg->kind == VOXCL_ARG_VALUE || arg->kind == VOXCL_ARG_LOCAL)
        return check_data(param, arg, err);
    if (arg->kind == VOXCL_ARG_ARRAY)
        return check_data(param, arg, err) && settle_access(param, arg, access, err);
    if (!arg->image)
        return refuse(err, "the image is NULL");
    const voxcl_image_desc *desc = voxcl_image_describe(arg->image);
    if (arg->kind == VOXCL_ARG_GEOMETRY)
        return desc->frames <= INT32_MAX || refuse(err, "a geometry counts frames in an int");
    return settle_access(param, arg, access, err) &&
           vx_image_allows_kernel(arg->image, param->access == VOXCL_WRITE ? VOXCL_WRITE : *access,
                                  err) &&
           (is_pointer ? check_pointer(param, desc, err)
                       : check_texture(ctx, param, arg->image, err));
}
