#include "ops/regions/layers.h"

#include "engine/meaning.h"
#include "model/grid.h"

static voxcl_image *blank_frames(const voxcl_image_desc *desc, voxcl_error *err) {
    return voxcl_image_create(
        &(voxcl_image_desc){desc->grid, desc->type, .frames = desc->frames * desc->components},
        err);
}

static bool transpose(voxcl_image *layers, voxcl_image *frames, bool to_frames, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(layers);
    const size_t value = voxcl_type_size(desc->type), count = (size_t)desc->components;
    const int64_t *size = desc->grid.size;
    const vx_extent extent = {value, {(size_t)size[0], (size_t)size[1], (size_t)size[2]}};
    voxcl_pixels mixed, apart;
    if (!vx_image_host(layers, to_frames ? VOXCL_READ : VOXCL_WRITE, &mixed, err) ||
        !vx_image_host(frames, to_frames ? VOXCL_WRITE : VOXCL_READ, &apart, err))
        return false;
    for (size_t f = 0; f < (size_t)desc->frames * count; f++) {
        const vx_layout layer = {f / count * mixed.frame_stride + f % count * value,
                                 {count * value, mixed.row_stride, mixed.slice_stride}};
        const vx_layout frame = {f * apart.frame_stride,
                                 {value, apart.row_stride, apart.slice_stride}};
        if (to_frames)
            vx_block_copy(apart.data, &frame, mixed.data, &layer, &extent);
        else
            vx_block_copy(mixed.data, &layer, apart.data, &frame, &extent);
    }
    return true;
}

voxcl_image *vx_layers_as_frames(voxcl_image *image, voxcl_error *err) {
    if (voxcl_image_describe(image)->components == 1)
        return voxcl_image_retain(image);
    voxcl_image *frames = blank_frames(voxcl_image_describe(image), err);
    if (frames && transpose(image, frames, true, err))
        return frames;
    voxcl_image_release(frames);
    return NULL;
}

voxcl_image *vx_make_by_layers(vx_job *job, vx_layer_work *work, voxcl_result *result,
                               voxcl_error *err) {
    if (job->output.colour > VOXCL_COLOUR_GREY) {
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "%s needs labels, and the image has %s pixels",
                job->op->info.name, voxcl_colour_name(job->output.colour));
        return NULL;
    }
    job->output.colour = job->copies_values ? job->output.colour : VOXCL_COLOUR_NONE;
    voxcl_image *made =
        vx_job_check_output(job, err) ? vx_image_derive(job->inputs[0], &job->output, err) : NULL;
    if (!vx_result_add_image(result, made, err))
        return NULL;
    vx_drop_untrue_meta(job, made);
    const bool has_layers = job->output.components > 1;
    voxcl_image *input = vx_layers_as_frames(job->inputs[0], err),
                *output = has_layers ? blank_frames(&job->output, err) : voxcl_image_retain(made);
    const bool done = input && output && work(job, input, output, err) &&
                      (!has_layers || transpose(made, output, false, err));
    voxcl_image_release(input);
    voxcl_image_release(output);
    if (done)
        vx_pass_on_lineage(job, made);
    return done ? made : NULL;
}
