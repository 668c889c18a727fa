/* A page for each slice and frame, described as ImageJ does. Lengths are in centimetres, the one
 * unit that both the resolution tags and ImageJ have. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "image/content.h"
#include "io/tiff/tiff.h"
#include "io/value_keys.h"
#include "model/pixel.h"

enum {
    STRIP_BYTES = 1 << 20,
    DIRECTORY_BYTES = 1024 /* more than a page's directory takes */
};

typedef struct writer {
    vx_tiff file;
    vx_voxels voxels;
    double spacing[3];
    bool compressed, inverted;
    size_t row_bytes, strip_rows;
    char *strip;
} writer;

/* ITK reads just the first of several samples unless they are marked as colour. */
static bool is_rgb(const voxcl_image_desc *desc) {
    return desc->components == 3 || desc->components == 4;
}

static bool describe_stack(writer *w, const voxcl_image *image) {
    const voxcl_image_desc *desc = w->voxels.desc;
    if (desc->grid.dimensions < 3 && desc->frames == 1)
        return true;
    const double step = vx_frame_seconds(image);
    char text[VX_VALUE_KEYS_BYTES], frames[128] = "";
    if (desc->frames > 1)
        vx_format(frames, sizeof frames, "frames=%" PRId64 "\nhyperstack=true\nfinterval=%.15g\n",
                  desc->frames, step);
    vx_format(text, sizeof text,
              "ImageJ=1.11a\nimages=%" PRId64 "\nslices=%" PRId64 "\n%sunit=cm\nspacing=%.15g\n",
              desc->grid.size[2] * desc->frames, desc->grid.size[2], frames, w->spacing[2] / 10);
    vx_value_keys_append(text, image);
    return TIFFSetField(w->file.handle, TIFFTAG_IMAGEDESCRIPTION, text);
}

static bool describe_samples(const writer *w) {
    const voxcl_image_desc *desc = w->voxels.desc;
    const vx_type_traits *type = vx_type(desc->type);
    TIFF *handle = w->file.handle;
    const int extra = desc->components - (is_rgb(desc) ? 3 : 1);
    uint16_t *meanings = calloc((size_t)extra + 1, sizeof *meanings);
    if (meanings && desc->components == 4)
        meanings[0] = EXTRASAMPLE_UNASSALPHA;
    const bool set = meanings && TIFFSetField(handle, TIFFTAG_SAMPLESPERPIXEL, desc->components) &&
                     TIFFSetField(handle, TIFFTAG_BITSPERSAMPLE, 8 * (int)type->size) &&
                     TIFFSetField(handle, TIFFTAG_SAMPLEFORMAT,
                                  type->is_float    ? SAMPLEFORMAT_IEEEFP
                                  : type->is_signed ? SAMPLEFORMAT_INT
                                                    : SAMPLEFORMAT_UINT) &&
                     TIFFSetField(handle, TIFFTAG_PHOTOMETRIC,
                                  is_rgb(desc)  ? PHOTOMETRIC_RGB
                                  : w->inverted ? PHOTOMETRIC_MINISWHITE
                                                : PHOTOMETRIC_MINISBLACK) &&
                     TIFFSetField(handle, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
                     (!extra || TIFFSetField(handle, TIFFTAG_EXTRASAMPLES, extra, meanings));
    free(meanings);
    return set;
}

static bool describe_page(const writer *w) {
    TIFF *handle = w->file.handle;
    const int64_t *size = w->voxels.desc->grid.size;
    return describe_samples(w) && TIFFSetField(handle, TIFFTAG_IMAGEWIDTH, (uint32_t)size[0]) &&
           TIFFSetField(handle, TIFFTAG_IMAGELENGTH, (uint32_t)size[1]) &&
           TIFFSetField(handle, TIFFTAG_ROWSPERSTRIP, (uint32_t)w->strip_rows) &&
           TIFFSetField(handle, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER) &&
           TIFFSetField(handle, TIFFTAG_XRESOLUTION, 10 / w->spacing[0]) &&
           TIFFSetField(handle, TIFFTAG_YRESOLUTION, 10 / w->spacing[1]) &&
           TIFFSetField(handle, TIFFTAG_COMPRESSION,
                        w->compressed ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE) &&
           (!w->compressed || TIFFSetField(handle, TIFFTAG_ZIPQUALITY, 1));
}

static bool write_strips(writer *w, size_t page) {
    const size_t height = (size_t)w->voxels.desc->grid.size[1];
    for (size_t y = 0; y < height; y += w->strip_rows) {
        const size_t bytes = VX_MIN(w->strip_rows, height - y) * w->row_bytes;
        /* libtiff changes the bytes only to swap or predict them, and neither is asked for. */
        const void *strip =
            vx_voxels_fetch(&w->voxels, (page * height + y) * w->row_bytes, bytes, w->strip);
        if (TIFFWriteEncodedStrip(w->file.handle, (uint32_t)(y / w->strip_rows), (void *)strip,
                                  (tmsize_t)bytes) < 0)
            return false;
    }
    return true;
}

static bool turn_to(TIFF *handle, size_t page) {
    return page == 0 ? TIFFSetDirectory(handle, 0) : TIFFReadDirectory(handle);
}

/* ImageJ and tifffile take the plain pages of such a stack to follow each other with no gap, so
 * all directories and their lists of strips go first. */
static bool write_directories(const writer *w, size_t pages) {
    TIFF *handle = w->file.handle;
    for (size_t page = 0; page < pages; page++)
        if (!describe_page(w) || !TIFFDeferStrileArrayWriting(handle) ||
            !TIFFWriteCheck(handle, 0, "voxcl") || !TIFFWriteDirectory(handle))
            return false;
    for (size_t page = 0; page < pages; page++)
        if (!turn_to(handle, page) || !TIFFForceStrileArrayWriting(handle))
            return false;
    return true;
}

static bool write_page(writer *w, size_t page) {
    TIFF *handle = w->file.handle;
    return w->compressed ? describe_page(w) && write_strips(w, page) && TIFFWriteDirectory(handle)
                         : turn_to(handle, page) && write_strips(w, page) && TIFFFlush(handle);
}

static void write_pages(writer *w, const voxcl_image *image, const vx_output *output,
                        const voxcl_listener *listener, voxcl_error *err) {
    const voxcl_image_desc *desc = w->voxels.desc;
    const size_t pages = (size_t)(desc->grid.size[2] * desc->frames), bytes = vx_image_bytes(desc);
    const bool big =
        bytes + bytes / 64 + pages * (DIRECTORY_BYTES + 8 * (size_t)desc->components) > UINT32_MAX;
    if (!vx_tiff_open(&w->file, output->temporary[0] ? output->temporary : output->target,
                      output->path, big ? "w8c" : "wc", err))
        return;
    if (!describe_stack(w, image) || (!w->compressed && !write_directories(w, pages)))
        vx_tiff_fail(&w->file, err);
    for (size_t page = 0; page < pages && err->code == VOXCL_OK; page++)
        if (write_page(w, page))
            vx_progress(listener, "write", (double)(page + 1) / (double)pages, err);
        else
            vx_tiff_fail(&w->file, err);
    vx_tiff_close(&w->file);
}

bool vx_tiff_write(voxcl_image *image, const voxcl_pixels *pixels, const char *path,
                   const voxcl_write_options *options, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    writer w = {.voxels = {desc, *pixels, false},
                .compressed = vx_compresses(options, false),
                .inverted = vx_meta_number(image, VX_META_INVERTED, 0) == 1,
                .row_bytes = vx_pixel_bytes(desc) * (size_t)desc->grid.size[0]};
    w.strip_rows = VX_MIN(VX_MAX(STRIP_BYTES / w.row_bytes, 1), (size_t)desc->grid.size[1]);
    voxcl_grid_split(&desc->grid, w.spacing, NULL, NULL);
    vx_output output;
    if ((w.strip = vx_allocate(w.strip_rows * w.row_bytes, err)) &&
        vx_output_open(&output, path, err)) {
        vx_warn_of_losses(desc,
                          VX_KEEPS_SPACING |
                              (desc->colour == VOXCL_COLOUR_RGB || desc->colour == VOXCL_COLOUR_RGBA
                                   ? VX_KEEPS_COLOUR
                                   : 0),
                          path, &options->listener);
        write_pages(&w, image, &output, &options->listener, err);
        vx_output_close(&output, err);
    }
    free(w.strip);
    return err->code == VOXCL_OK;
}
