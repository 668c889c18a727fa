#include "engine/pixel_io.h"

#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "model/pixel.h"

voxcl_type vx_real_type(const voxcl_context *ctx, voxcl_type input) {
    return vx_type_fits_float(input) || !vx_traits(ctx)->float64 ? VOXCL_FLOAT32 : VOXCL_FLOAT64;
}

void vx_warn_if_imprecise(const voxcl_context *ctx, voxcl_type input) {
    if (!vx_type_fits_float(input) && !vx_traits(ctx)->float64)
        vx_warn(vx_listener(ctx), "%s has no float64, so %s values are computed with 7 digits",
                voxcl_context_device(ctx)->name, voxcl_type_name(input));
}

bool vx_check_mixable(voxcl_colour_model colour, const char *verb, voxcl_error *err) {
    return (!vx_colour_is_mosaic(colour) && colour != VOXCL_COLOUR_RGBE) ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s pixels cannot be %s: convert them to rgb first",
                   voxcl_colour_name(colour), verb);
}

void vx_define_type(vx_defines *defines, const voxcl_context *ctx, const char *side,
                    voxcl_type type) {
    const vx_type_traits *traits = vx_type(type);
    const bool emulated = type == VOXCL_FLOAT64 && !vx_traits(ctx)->float64;
    vx_define(defines, "%s_T=%s", side, emulated ? "ulong" : traits->kernel_name);
    vx_define(defines, "%s_BYTES=%zu", side, traits->size);
    vx_define(defines, "%s_FLOAT=%d", side, traits->is_float);
    vx_define(defines, "%s_SIGNED=%d", side, traits->is_signed);
}

vx_buffer *vx_buffer_from_reals(voxcl_context *ctx, const double *numbers, size_t count,
                                voxcl_type real, voxcl_error *err) {
    const size_t bytes = count * voxcl_type_size(real);
    void *table = vx_allocate(bytes, err);
    if (!table)
        return NULL;
    vx_cast(table, real, numbers, VOXCL_FLOAT64, count, VOXCL_ROUND_NEAREST);
    vx_buffer *buffer = vx_buffer_from_table(ctx, table, bytes, err);
    free(table);
    return buffer;
}

static bool exceeds_int(const vx_buffer *buffer, voxcl_type type) {
    /* Half the range, so that stepping past the end cannot overflow. */
    return buffer && buffer->bytes / voxcl_type_size(type) > INT32_MAX / 2;
}

bool vx_has_long_offsets(const vx_job *job, const vx_piece *piece) {
    bool wide = exceeds_int(piece->output.buffer, job->output.type);
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        wide |= exceeds_int(piece->inputs[i].buffer, voxcl_image_describe(job->inputs[i])->type);
    for (int s = 0; s < VX_MOST_SCRATCH; s++)
        wide |= exceeds_int(piece->scratch[s], VOXCL_FLOAT32);
    return wide;
}

void vx_define_pixel_io(vx_defines *defines, const voxcl_context *ctx, vx_pixel_io io) {
    vx_define_type(defines, ctx, "IN", io.input);
    vx_define_type(defines, ctx, "OUT", io.output);
    vx_define(defines, "REAL_T=%s", vx_type(vx_real_type(ctx, io.input))->kernel_name);
    vx_define(defines, "COMPONENTS=%d", io.components);
    vx_define(defines, "TRUNCATE=%d",
              io.rounding == VOXCL_ROUND_TRUNCATE && !vx_type(io.output)->is_float);
    vx_define(defines, "OFFSET_T=%s",
              io.long_offsets || !vx_traits(ctx)->short_index ? "long" : "int");
}

void vx_define_pixels(vx_defines *defines, const vx_job *job, const vx_piece *piece,
                      voxcl_rounding rounding) {
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    vx_define_pixel_io(defines, job->ctx,
                       (vx_pixel_io){input->type, job->output.type, input->components, rounding,
                                     vx_has_long_offsets(job, piece)});
}
