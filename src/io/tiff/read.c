/* From pages to an image. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "io/jobs.h"
#include "io/tiff/tiff.h"

enum {
    MOST_PAGES = 1000000,
    BEST_RATIO = 40000, /* Zstandard's, on a blank page */
    JOB_BYTES = 4 << 20
};

/* No memory map: its pages would count as ours, and a file that shrinks would kill the process. */
#define READING "rm"

typedef struct reader {
    const char *path;
    const voxcl_listener *listener;
    vx_tiff files[VX_MOST_JOB_THREADS]; /* one for each thread */
    uint64_t *directories;              /* where they are, or 0 for one that is no page */
    uint64_t *pages;                    /* the same, in the order of the stack's planes */
    size_t directory_count, page_count, most_pages, parts;
    vx_tiff_page first;
    vx_tiff_stack stack;
    uint64_t run_offset; /* of ImageJ's pages in one run, with a directory for the first alone */
    voxcl_image_desc desc;
    char *pixels;
} reader;

static double spacing_of(TIFF *handle, uint32_t tag, double imagej_unit) {
    float resolution = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(handle, tag, &resolution);
    TIFFGetField(handle, TIFFTAG_RESOLUTIONUNIT, &unit);
    const double millimetres = imagej_unit > 0              ? imagej_unit
                               : unit == RESUNIT_INCH       ? 25.4
                               : unit == RESUNIT_CENTIMETER ? 10
                                                            : 1;
    return resolution > 0 ? millimetres / resolution : imagej_unit > 0 ? imagej_unit : 1;
}

static bool describe_first_page(reader *r, voxcl_error *err) {
    TIFF *handle = r->files[0].handle;
    const char *description = "";
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(handle, TIFFTAG_ORIENTATION, &orientation);
    if (orientation != ORIENTATION_TOPLEFT)
        vx_warn(r->listener,
                "%s: its Orientation tag (%d) is not applied; rows are in the file's order",
                r->path, orientation);
    if (r->first.photometric == PHOTOMETRIC_MINISWHITE)
        vx_warn(r->listener, "%s: WhiteIsZero: the values are kept, so low ones mean white",
                r->path);
    if (!vx_tiff_stack_parse(&r->stack, description, r->path, r->listener, err))
        return false;
    for (int a = 0; a < 2; a++)
        if (r->stack.spacing[a] == 0)
            r->stack.spacing[a] =
                spacing_of(handle, a ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, r->stack.unit);
    r->run_offset = TIFFGetStrileOffset(handle, 0);
    r->desc.colour = r->first.photometric != PHOTOMETRIC_RGB ? VOXCL_COLOUR_NONE
                     : r->first.samples == 3                 ? VOXCL_COLOUR_RGB
                     : r->first.samples == 4                 ? VOXCL_COLOUR_RGBA
                                                             : VOXCL_COLOUR_NONE;
    return true;
}

static bool describe_page(const reader *r, vx_tiff *file, vx_tiff_page *page, size_t index,
                          voxcl_error *err) {
    const vx_tiff_page *first = &r->first;
    return vx_tiff_page_describe(file, page, err) &&
           ((page->size[0] == first->size[0] && page->size[1] == first->size[1] &&
             page->samples == first->samples && page->type == first->type) ||
            vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                    "%s: page %zu differs from the first in size or pixel type", r->path,
                    index + 1));
}

/* Thumbnails and a pyramid's smaller levels are left out. */
static bool list_pages(reader *r, voxcl_error *err) {
    vx_tiff *file = &r->files[0];
    if (!vx_tiff_page_describe(file, &r->first, err) || !describe_first_page(r, err))
        return false;
    for (size_t seen = 0; seen < r->most_pages; seen++) {
        uint32_t kind = 0, width = 0;
        vx_tiff_page page;
        TIFFGetField(file->handle, TIFFTAG_SUBFILETYPE, &kind);
        TIFFGetField(file->handle, TIFFTAG_IMAGEWIDTH, &width);
        if (!(kind & FILETYPE_REDUCEDIMAGE) || width >= r->first.size[0]) {
            if (!describe_page(r, file, &page, seen, err))
                return false;
            r->pages[r->page_count++] = r->directories[seen] = TIFFCurrentDirOffset(file->handle);
        }
        r->directory_count++;
        if (TIFFLastDirectory(file->handle))
            return true;
        if (!TIFFReadDirectory(file->handle))
            return vx_tiff_fail(file, err);
    }
    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: has more than the limit of %d pages", r->path,
                   MOST_PAGES);
}

/* Where OME lists the page of each plane, that overrules the order of the file. */
static bool follow_spans(reader *r, size_t planes, voxcl_error *err) {
    uint64_t *listed = vx_allocate(planes * sizeof *listed, err);
    if (!listed)
        return false;
    if (vx_tiff_stack_follow_spans(&r->stack, r->directories, r->directory_count, listed)) {
        if (planes < r->page_count)
            vx_warn(r->listener, "%s: %zu page(s) are not of its first OME image, and are left out",
                    r->path, r->page_count - planes);
        memcpy(r->pages, listed, planes * sizeof *listed);
        r->page_count = planes;
    } else {
        vx_warn(r->listener,
                "%s: its OME TiffData do not give each plane a page of this file, so the pages are "
                "read in their order",
                r->path);
    }
    free(listed);
    return true;
}

static bool arrange_pages(reader *r, uint64_t file_bytes, voxcl_error *err) {
    const vx_tiff_page *page = &r->first;
    vx_tiff_stack *stack = &r->stack;
    /* OME counts a page's samples among the channels. */
    if (!stack->is_imagej && stack->count[0] % page->samples == 0)
        stack->count[0] /= page->samples;
    const uint64_t described = vx_tiff_stack_planes(stack);
    /* A stack that was saved a slice at a time is many images of one plane. */
    if (stack->span_count && described > 1 && described <= r->page_count &&
        !follow_spans(r, described, err))
        return false;
    const uint64_t page_bytes =
        ((uint64_t)page->size[0] * page->samples * page->bits + 7) / 8 * page->size[1];
    const bool is_plain = page->compression == COMPRESSION_NONE;
    const bool is_run = stack->is_imagej && r->page_count == 1 && described > 1 && is_plain &&
                        !page->tiled && !page->separate && page->bits % 8 == 0 &&
                        (page->samples == 1 || stack->count[0] == 1) &&
                        file_bytes / 2 >= page_bytes;
    if (!is_run)
        r->run_offset = 0;
    if (!is_run && described != r->page_count) {
        /* A single slice of a stack often keeps the stack's description. */
        if (described && r->page_count > 1)
            vx_warn(r->listener,
                    "%s: its description counts %" PRIu64
                    " pages, but it has %zu; they are read as slices",
                    r->path, described, r->page_count);
        memcpy(stack->count, (int64_t[]){1, (int64_t)r->page_count, 1}, sizeof stack->count);
    }
    return vx_product(page_bytes, vx_tiff_stack_planes(stack)) <=
               vx_product(file_bytes, is_plain ? 1 : BEST_RATIO) ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "%s: truncated, or its sizes are too large for a file of %" PRIu64 " bytes",
                   r->path, file_bytes);
}

static voxcl_image *create(reader *r, voxcl_error *err) {
    const vx_tiff_stack *stack = &r->stack;
    const int64_t size[3] = {r->first.size[0], r->first.size[1], stack->count[1]};
    const double spacing[3] = {stack->spacing[0], stack->spacing[1],
                               stack->spacing[2] > 0 ? stack->spacing[2] : 1};
    r->desc.grid = voxcl_grid_make(size, spacing, NULL, NULL);
    r->desc.grid.dimensions = stack->spacing[2] > 0 ? 3 : 2;
    r->desc.type = r->first.type;
    r->desc.components =
        (int32_t)VX_MIN(VX_MIN(stack->count[0], INT32_MAX) * r->first.samples, INT32_MAX);
    r->desc.frames = stack->count[2];
    if (stack->count[0] > 1)
        r->desc.colour = VOXCL_COLOUR_NONE;
    voxcl_image *image = voxcl_image_create(&r->desc, err);
    if (!image)
        vx_blame_file(r->path, err);
    if (image && stack->count[2] > 1 && stack->frame_step > 0) {
        vx_image_set_metaf(image, VX_META_FRAME_STEP, err, "%.15g", stack->frame_step);
        voxcl_image_set_meta(image, VX_META_FRAME_UNIT, "s", err);
    }
    return vx_read_result(image, err);
}

static bool decode_part(void *shared, int thread, size_t job, voxcl_error *err) {
    reader *r = shared;
    vx_tiff *file = &r->files[thread];
    const size_t index = job / r->parts;
    if (!file->handle && !vx_tiff_open(file, r->path, r->path, READING, err))
        return false;
    if (TIFFCurrentDirOffset(file->handle) != r->pages[index] &&
        !TIFFSetSubDirectory(file->handle, r->pages[index]))
        return vx_tiff_fail(file, err);
    size_t at[3], rest = index;
    for (int a = 0; a < 3; a++) {
        const size_t count = (size_t)r->stack.count[r->stack.order[a]];
        at[r->stack.order[a]] = rest % count;
        rest /= count;
    }
    const size_t pixel_bytes = vx_pixel_bytes(&r->desc),
                 plane = at[2] * (size_t)r->stack.count[1] + at[1];
    char *pixels = r->pixels + plane * r->first.size[0] * r->first.size[1] * pixel_bytes +
                   at[0] * r->first.samples * voxcl_type_size(r->desc.type);
    vx_tiff_page page;
    return describe_page(r, file, &page, index, err) &&
           vx_tiff_page_decode(file, &page, job % r->parts, r->parts, pixels, pixel_bytes, err);
}

static bool decode(reader *r, vx_input *input, voxcl_image *image, voxcl_error *err) {
    if (r->run_offset) {
        const vx_stored_form by_channel = {
            .order = {VX_AXIS_X, VX_AXIS_Y, VX_AXIS_COMPONENT, VX_AXIS_Z, VX_AXIS_FRAME}};
        vx_stored_form form = r->first.samples == 1 ? by_channel : (vx_stored_form){0};
        form.type = r->desc.type;
        form.swapped = TIFFIsByteSwapped(r->files[0].handle);
        return vx_input_skip(input, r->run_offset, err) && vx_voxels_read(input, &form, image, err);
    }
    voxcl_pixels pixels;
    if (!vx_image_host(image, VOXCL_WRITE, &pixels, err))
        return false;
    r->pixels = pixels.data;
    const size_t page_bytes = vx_image_bytes(&r->desc) / r->page_count;
    r->parts = VX_MAX(page_bytes / JOB_BYTES, 1);
    return vx_run_jobs(decode_part, r, r->page_count * r->parts,
                       VX_MAX(JOB_BYTES / 4 / page_bytes, 1), r->listener, err);
}

voxcl_image *vx_tiff_read(const char *path, const voxcl_read_options *options, bool header_only,
                          voxcl_error *err) {
    reader r = {.path = path, .listener = &options->listener};
    vx_input *input = vx_input_open(path, false, r.listener, err);
    voxcl_image *image = NULL;
    r.most_pages = input ? VX_MIN(vx_input_left(input), (uint64_t)MOST_PAGES) : 0;
    if (input && (r.pages = vx_allocate(r.most_pages * sizeof *r.pages, err)) &&
        (r.directories = vx_allocate(r.most_pages * sizeof *r.directories, err)) &&
        vx_tiff_open(&r.files[0], path, path, READING, err) && list_pages(&r, err) &&
        arrange_pages(&r, vx_input_left(input), err))
        image = create(&r, err);
    if (image && !header_only)
        decode(&r, input, image, err);
    for (size_t t = 0; t < VX_COUNT(r.files); t++)
        vx_tiff_close(&r.files[t]);
    free(r.pages);
    free(r.directories);
    free(r.stack.spans);
    vx_input_close(input);
    return vx_read_result(image, err);
}
