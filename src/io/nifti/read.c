#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/format.h"
#include "io/nifti/gradients.h"
#include "io/references.h"
#include "io/voxels.h"

static bool describe_shape(const nifti_2_header *fields, voxcl_image_desc *desc, voxcl_error *err) {
    const int64_t rank = fields->dim[0];
    if (rank < 1 || rank > 7)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "damaged header: %" PRId64 " dimensions", rank);
    int64_t size[7];
    for (int a = 0; a < 7; a++) {
        size[a] = a < rank ? fields->dim[a + 1] : 1;
        if (size[a] < 1)
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "damaged header: dimension %d has size %" PRId64, a + 1, size[a]);
    }
    if (size[5] > 1 || size[6] > 1 || (size[4] > 1 && desc->colour != VOXCL_COLOUR_NONE))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "more dimensions than space, frames and components are not supported");
    memcpy(desc->grid.size, size, sizeof desc->grid.size);
    /* A 2D vector field has five dimensions, with z as a placeholder. */
    desc->grid.dimensions = size[4] == 2 && size[2] == 1 ? 2 : (int32_t)VX_MIN(rank, 3);
    desc->frames = size[3];
    if (desc->colour == VOXCL_COLOUR_NONE)
        desc->components = (int32_t)VX_MIN(size[4], INT32_MAX);
    return true;
}

static bool describe_values(const vx_nifti_header *header, voxcl_image_desc *desc,
                            vx_stored_form *form, voxcl_error *err) {
    const nifti_2_header *fields = &header->fields;
    const int datatype = fields->datatype;
    const bool is_complex =
        datatype == DT_COMPLEX64 || datatype == DT_COMPLEX128 || datatype == DT_COMPLEX256;
    if (!vx_nifti_pixel_of(datatype, desc))
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s pixel type %s (code %d) is not supported",
                       is_complex ? "the complex" : "the", nifti_datatype_string(datatype),
                       datatype);
    const bool is_colour = desc->colour != VOXCL_COLOUR_NONE;
    *form = (vx_stored_form){.type = desc->type,
                             .swapped = header->swapped,
                             .planar = !is_colour,
                             .slope = fields->scl_slope,
                             .intercept = fields->scl_inter};
    if (is_colour || form->slope == 0 || !isfinite(form->slope))
        return true;
    if (!isfinite(form->intercept))
        return vx_fail(err, VOXCL_ERROR_FORMAT, "damaged header: scl_inter is not a number");
    form->scaled = form->slope != 1 || form->intercept != 0;
    desc->type = vx_decoded_type(form);
    return true;
}

static voxcl_image *describe(const vx_nifti_header *header, const char *path,
                             const voxcl_read_options *options, vx_stored_form *form,
                             voxcl_error *err) {
    voxcl_image_desc desc = {0};
    voxcl_image *image = NULL;
    if (header->fields.vox_offset < 0)
        vx_fail(err, VOXCL_ERROR_FORMAT, "damaged header: vox_offset is negative or absurd");
    else if (describe_values(header, &desc, form, err) &&
             describe_shape(&header->fields, &desc, err) &&
             vx_nifti_geometry_read(header, path, options, &desc.grid, err)) {
        if (desc.colour == VOXCL_COLOUR_NONE)
            desc.colour = vx_nifti_colour_named(&header->fields, desc.components);
        image = voxcl_image_create(&desc, err);
    }
    if (image && vx_nifti_meta_read(header, image, err) &&
        vx_nifti_pixdim_keep(header, options, image, err))
        return image;
    voxcl_image_release(image);
    vx_blame_file(path, err);
    return NULL;
}

/* Users compress one file of a pair and not the other. */
static void find_either_compression(char path[PATH_MAX]) {
    char other[PATH_MAX];
    const bool compressed = vx_ends_with(path, ".gz");
    vx_format(other, sizeof other, "%.*s%s", (int)strlen(path) - (compressed ? 3 : 0), path,
              compressed ? "" : ".gz");
    if (access(path, F_OK) != 0 && access(other, F_OK) == 0)
        memcpy(path, other, PATH_MAX);
}

static bool read_single(vx_input *input, const vx_nifti_header *header, const vx_stored_form *form,
                        voxcl_image *image, voxcl_error *err) {
    const int64_t header_bytes = (int64_t)vx_nifti_header_bytes(header->version);
    const int64_t gap = VX_MAX(header->fields.vox_offset - header_bytes, VX_NIFTI_EXTENDER_BYTES);
    return vx_nifti_extensions_read(input, (uint64_t)gap, header->swapped, image, err) &&
           vx_voxels_read(input, form, image, err);
}

static bool read_detached(const char *data_path, const vx_nifti_header *header,
                          const vx_stored_form *form, const voxcl_listener *listener,
                          voxcl_image *image, voxcl_error *err) {
    /* Voxels can begin like gzip by chance, so here the name decides. */
    vx_input *data = vx_input_open(data_path, vx_ends_with(data_path, ".gz"), listener, err);
    const bool complete = data && vx_input_skip(data, (uint64_t)header->fields.vox_offset, err) &&
                          vx_voxels_read(data, form, image, err) && vx_input_finish(data, err);
    vx_input_close(data);
    return complete;
}

voxcl_image *vx_nifti_read(const char *path, const voxcl_read_options *options, bool header_only,
                           voxcl_error *err) {
    char header_path[PATH_MAX], data_path[PATH_MAX];
    const bool is_pair = vx_nifti_pair_names(path, header_path, data_path);
    if (is_pair) {
        find_either_compression(header_path);
        find_either_compression(data_path);
        const char *other = strcmp(path, data_path) == 0 ? header_path : data_path;
        if (!options->allow_outside && access(path, F_OK) == 0 && access(other, F_OK) == 0 &&
            !vx_check_reference(path, other, err)) {
            vx_error_prefix(err, path);
            return NULL;
        }
        path = header_path;
    }
    vx_input *input = vx_input_open(path, true, &options->listener, err);
    vx_nifti_header header;
    vx_stored_form form;
    voxcl_image *image = NULL;
    if (input && vx_nifti_header_read(input, path, &header, err)) {
        if (header.version == VX_ANALYZE && !is_pair)
            vx_fail(err, VOXCL_ERROR_FORMAT, "%s: damaged: no NIfTI signature", path);
        else
            image = describe(&header, path, options, &form, err);
    }
    if (image && !header_only) {
        if (!is_pair)
            read_single(input, &header, &form, image, err);
        else if (!read_detached(data_path, &header, &form, &options->listener, image, err))
            vx_error_prefix(err, path);
        if (err->code == VOXCL_OK)
            vx_input_finish(input, err);
    }
    if (image && err->code == VOXCL_OK && options->reading != VOXCL_READING_STORED)
        vx_nifti_gradients_read(path, options, image, err);
    vx_input_close(input);
    return vx_read_result(image, err);
}
