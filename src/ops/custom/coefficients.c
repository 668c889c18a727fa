/* Cubic B-spline coefficients of a whole image, for users' kernels. */
#include "model/pixel.h"
#include "ops/custom/custom.h"

extern const vx_source vx_cl_coefficients;

static voxcl_image *filter_axis(voxcl_context *ctx, voxcl_image *image, int axis,
                                voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_coefficients, NULL};
    voxcl_image_desc desc = *voxcl_image_describe(image);
    vx_defines defines = {0};
    vx_define(&defines, "IN_T=%s", vx_type(desc.type)->kernel_name);
    desc.type = VOXCL_FLOAT32;
    desc.access = VOXCL_READ_WRITE;
    int64_t stride = desc.components;
    for (int a = 0; a < axis; a++)
        stride *= desc.grid.size[a];
    const int32_t length = (int32_t)desc.grid.size[axis];
    const int64_t count = (int64_t)(vx_image_bytes(&desc) / sizeof(float));
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(ctx, sources, &defines, err), "filter_axis", err);
    voxcl_image *result = vx_image_derive(image, &desc, err);
    vx_buffer *in = result ? vx_image_buffer(ctx, image, VOXCL_READ, err) : NULL;
    vx_buffer *out = in ? vx_image_buffer(ctx, result, VOXCL_WRITE, err) : NULL;
    if (out) {
        const vx_arg args[] = {VX_MEMORY(in), VX_MEMORY(out), VX_VALUE(stride), VX_VALUE(length),
                               VX_VALUE(count)};
        vx_launch(kernel, &(vx_range){{count, 1, 1}, {128, 1, 1}, {0}}, args, VX_COUNT(args), err);
    }
    vx_buffer_release(in);
    vx_buffer_release(out);
    if (err->code == VOXCL_OK)
        return result;
    voxcl_image_release(result);
    return NULL;
}

voxcl_image *voxcl_spline_coefficients(voxcl_context *ctx, voxcl_image *image, voxcl_error *err) {
    VX_ENTER(err, NULL);
    if (!vx_given(ctx, err) || !vx_given(image, err) ||
        !vx_image_allows_kernel(image, VOXCL_READ, err))
        return NULL;
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    voxcl_image *result =
        desc->type == VOXCL_FLOAT64 && !vx_traits(ctx)->float64
            ? voxcl_image_convert(image, VOXCL_FLOAT32, VOXCL_ROUND_NEAREST, NULL, err)
            : voxcl_image_retain(image);
    for (int axis = 0; result && axis < 3; axis++) {
        if (axis > 0 && desc->grid.size[axis] == 1)
            continue;
        voxcl_image *source = result;
        result = filter_axis(ctx, source, axis, err);
        voxcl_image_release(source);
    }
    return result;
}
