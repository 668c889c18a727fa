/* One page's strips or tiles. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "io/tiff/tiff.h"
#include "model/pixel.h"

enum {
    MOST_TILE_OVERHANG = 64 << 20 /* bytes that a tile may have beyond its whole page's */
};

static voxcl_type type_of(uint16_t format, uint16_t bits) {
    const bool is_float = format == SAMPLEFORMAT_IEEEFP, is_signed = format == SAMPLEFORMAT_INT;
    if (!is_float && !is_signed && format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return VOXCL_TYPE_SAME;
    const bool is_packed = !is_float && !is_signed && bits > 0 && bits < 16;
    const size_t size = is_packed ? (bits + 7U) / 8 : bits % 8 ? 0 : bits / 8U;
    for (voxcl_type type = VOXCL_UINT8; type <= VOXCL_FLOAT64; type++)
        if (vx_type(type)->size == size && vx_type(type)->is_float == is_float &&
            (is_float || vx_type(type)->is_signed == is_signed))
            return type;
    return VOXCL_TYPE_SAME;
}

static bool check_page(const vx_tiff *tiff, const vx_tiff_page *page, uint16_t format,
                       voxcl_error *err) {
    uint32_t depth = 1;
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_IMAGEDEPTH, &depth);
    if (!page->type)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "%s: %d-bit values of TIFF sample format %d are not supported", tiff->path,
                       page->bits, format);
    /* A wheel has no JBIG: see scripts/no_jbig.c. */
    if (!TIFFIsCODECConfigured(page->compression) || page->compression == COMPRESSION_JBIG ||
        page->photometric == PHOTOMETRIC_YCBCR || depth != 1)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "%s: TIFF compression %d with photometric interpretation %d and depth %u is "
                       "not supported",
                       tiff->path, page->compression, page->photometric, depth);
    const uint64_t pixel_bytes = page->samples * voxcl_type_size(page->type);
    const uint64_t page_bytes = vx_product((uint64_t)page->size[0] * page->size[1], pixel_bytes);
    const uint64_t block_bytes = vx_product((uint64_t)page->block[0] * page->block[1], pixel_bytes);
    return (page_bytes && block_bytes && page_bytes <= VX_LARGEST_IMAGE &&
            block_bytes <= page_bytes + MOST_TILE_OVERHANG) ||
           vx_fail(err, VOXCL_ERROR_FORMAT,
                   "%s: damaged: the size of a page or its tiles is absurd", tiff->path);
}

bool vx_tiff_page_describe(vx_tiff *tiff, vx_tiff_page *page, voxcl_error *err) {
    TIFF *handle = tiff->handle;
    *page = (vx_tiff_page){.photometric = PHOTOMETRIC_MINISBLACK, .tiled = TIFFIsTiled(handle)};
    uint16_t format = 0, planar = 0;
    TIFFGetField(handle, TIFFTAG_IMAGEWIDTH, &page->size[0]);
    TIFFGetField(handle, TIFFTAG_IMAGELENGTH, &page->size[1]);
    TIFFGetField(handle, TIFFTAG_PHOTOMETRIC, &page->photometric);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
    TIFFGetFieldDefaulted(handle, TIFFTAG_BITSPERSAMPLE, &page->bits);
    TIFFGetFieldDefaulted(handle, TIFFTAG_COMPRESSION, &page->compression);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetFieldDefaulted(handle, TIFFTAG_ORIENTATION, &page->orientation);
    page->separate = planar == PLANARCONFIG_SEPARATE && page->samples > 1;
    page->type = type_of(format, page->bits);
    if (page->tiled) {
        TIFFGetField(handle, TIFFTAG_TILEWIDTH, &page->block[0]);
        TIFFGetField(handle, TIFFTAG_TILELENGTH, &page->block[1]);
    } else {
        TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &page->block[1]);
        page->block[0] = page->size[0];
        page->block[1] = VX_MIN(page->block[1], page->size[1]);
    }
    if (page->photometric == PHOTOMETRIC_YCBCR && page->compression == COMPRESSION_JPEG &&
        !page->separate && TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page->photometric = PHOTOMETRIC_RGB;
    return check_page(tiff, page, format, err);
}

/* Values of under 16 bits, the highest bit first. */
static uint16_t unpack(const uint8_t *row, size_t index, unsigned bits) {
    unsigned value = 0;
    for (size_t bit = index * bits; bit < (index + 1) * bits; bit++)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1U);
    return (uint16_t)value;
}

static void place_row(const vx_tiff_page *page, const uint8_t *row, size_t width, char *to,
                      size_t pixel_bytes) {
    const size_t samples = page->separate ? 1 : page->samples, size = voxcl_type_size(page->type);
    if (page->bits % 8 != 0)
        for (size_t v = 0; v < width * samples; v++)
            vx_cast(to + v / samples * pixel_bytes + v % samples * size, page->type,
                    &(uint16_t){unpack(row, v, page->bits)}, VOXCL_UINT16, 1, VOXCL_ROUND_NEAREST);
    else if (samples * size == pixel_bytes)
        memcpy(to, row, width * pixel_bytes);
    else
        for (size_t x = 0; x < width; x++)
            memcpy(to + x * pixel_bytes, row + x * samples * size, samples * size);
}

bool vx_tiff_page_decode(vx_tiff *tiff, const vx_tiff_page *page, size_t part, size_t parts,
                         char *pixels, size_t pixel_bytes, voxcl_error *err) {
    const size_t across = (size_t)vx_divide_up(page->size[0], page->block[0]);
    const size_t per_sample = across * (size_t)vx_divide_up(page->size[1], page->block[1]);
    const size_t blocks = per_sample * (page->separate ? page->samples : 1);
    const size_t stored_row =
        ((size_t)page->block[0] * (page->separate ? 1 : page->samples) * page->bits + 7) / 8;
    const size_t image_row = page->size[0] * pixel_bytes;
    const bool direct = !page->tiled && page->bits % 8 == 0 && stored_row == image_row;
    uint8_t *scratch = direct ? NULL : vx_allocate(stored_row * page->block[1], err);
    for (size_t b = blocks * part / parts; b < blocks * (part + 1) / parts && (direct || scratch);
         b++) {
        const size_t x = b % across * page->block[0], y = b % per_sample / across * page->block[1];
        const size_t rows = VX_MIN(page->block[1], page->size[1] - y);
        char *to =
            pixels + y * image_row + x * pixel_bytes + b / per_sample * voxcl_type_size(page->type);
        const tmsize_t bytes = (tmsize_t)(stored_row * (page->tiled ? page->block[1] : rows));
        /* libtiff reads past a plain block that its own byte count calls too short. */
        const uint64_t held = TIFFGetStrileByteCount(tiff->handle, (uint32_t)b);
        if (b > UINT32_MAX || !held ||
            (page->compression == COMPRESSION_NONE && held < (uint64_t)bytes) ||
            (page->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                tiff->handle, (uint32_t)b, direct ? (void *)to : scratch, bytes) != bytes) {
            vx_tiff_fail(tiff, err);
            break;
        }
        for (size_t row = 0; !direct && row < rows; row++)
            place_row(page, scratch + row * stored_row, VX_MIN(page->block[0], page->size[0] - x),
                      to + row * image_row, pixel_bytes);
    }
    free(scratch);
    return err->code == VOXCL_OK;
}
