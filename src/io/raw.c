/* Voxels with no header. */
#include <inttypes.h>

#include "base/sizes.h"
#include "io/format.h"
#include "io/gzip/payload.h"

static voxcl_image *describe(const voxcl_read_options *options, voxcl_error *err) {
    if (!options->raw_size[0] || options->raw_type == VOXCL_TYPE_SAME) {
        vx_fail(err, VOXCL_ERROR_ARGUMENT,
                "a raw file has no header: read the .mhd or .nhdr beside it, or give its size and "
                "type (--raw-size, --raw-type)");
        return NULL;
    }
    int64_t size[3];
    double spacing[3];
    int dimensions = 1;
    for (int a = 0; a < 3; a++) {
        size[a] = options->raw_size[a] ? options->raw_size[a] : 1;
        spacing[a] = options->raw_spacing[a] != 0 ? options->raw_spacing[a] : 1;
        dimensions = options->raw_size[a] ? a + 1 : dimensions;
        if (!(spacing[a] > 0))
            vx_fail(err, VOXCL_ERROR_ARGUMENT, "the raw spacing must be above 0");
    }
    if (options->raw_offset < -1 || (unsigned)options->raw_endian > VOXCL_BIG_ENDIAN)
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "the raw offset or byte order is out of range");
    voxcl_image_desc desc = {.grid = voxcl_grid_make(size, spacing, NULL, NULL),
                             .type = options->raw_type,
                             .frames = options->raw_size[3]};
    desc.grid.dimensions = dimensions;
    return voxcl_image_create(&desc, err);
}

voxcl_image *vx_raw_read(const char *path, const voxcl_read_options *options, bool header_only,
                         voxcl_error *err) {
    vx_input *input = vx_input_open(path, false, &options->listener, err);
    voxcl_image *image = input ? describe(options, err) : NULL;
    if (input && !image)
        vx_error_prefix(err, path);
    if (image) {
        const uint64_t bytes = vx_image_bytes(voxcl_image_describe(image));
        const uint64_t held = vx_input_left(input);
        const uint64_t offset =
            options->raw_offset < 0 ? held - VX_MIN(held, bytes) : (uint64_t)options->raw_offset;
        const vx_stored_form form = {.type = options->raw_type,
                                     .swapped =
                                         vx_is_swapped(options->raw_endian == VOXCL_BIG_ENDIAN)};
        /* The length is the only evidence that the size and type are right. */
        if (offset + bytes != held)
            vx_fail(err, VOXCL_ERROR_FORMAT,
                    "%s: holds %" PRIu64 " bytes, but the size, type and offset given call for "
                    "%" PRIu64,
                    path, held, offset + bytes);
        else if (!header_only && vx_input_skip(input, offset, err))
            vx_voxels_read(input, &form, image, err);
    }
    vx_input_close(input);
    return vx_read_result(image, err);
}

bool vx_raw_write(voxcl_image *image, const voxcl_pixels *pixels, const char *path,
                  const voxcl_write_options *options, voxcl_error *err) {
    const vx_voxels voxels = {voxcl_image_describe(image), *pixels, false};
    vx_output output;
    if (!vx_output_open(&output, path, err))
        return false;
    vx_warn_of_losses(voxels.desc, 0, path, &options->listener);
    vx_payload_write(&output, &(vx_payload){.voxels = &voxels}, &options->listener, err);
    return vx_output_close(&output, err);
}
