#include "io/png/rows.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"

enum {
    WINDOW_BYTES = 128 << 10,
    BATCH_BYTES = 256 << 10
};

typedef struct stream {
    vx_input *input;
    const char *path;
    uint32_t chunk_left, checksum;
    bool ended; /* the IDAT chunks have */
    struct inflate_state inflater;
    uint8_t window[WINDOW_BYTES];
} stream;

static const uint8_t idat[4] = {'I', 'D', 'A', 'T'};

static bool fail_invalid(const stream *s, const char *cause, voxcl_error *err) {
    return vx_fail(err, VOXCL_ERROR_FORMAT, "%s: not a valid PNG image: %s", s->path, cause);
}

static void start_chunk(stream *s, uint32_t bytes) {
    s->chunk_left = bytes;
    s->checksum = crc32_gzip_refl(0, idat, sizeof idat);
}

/* A chunk is checked as soon as it has been read. */
static bool refill(stream *s, voxcl_error *err) {
    const uint32_t bytes = VX_MIN(s->chunk_left, (uint32_t)WINDOW_BYTES);
    if (!vx_input_read(s->input, s->window, bytes, err))
        return false;
    s->checksum = crc32_gzip_refl(s->checksum, s->window, bytes);
    s->inflater.next_in = s->window;
    s->inflater.avail_in = bytes;
    s->chunk_left -= bytes;
    if (s->chunk_left)
        return true;
    uint32_t between[3]; /* its checksum, and the next one's length and name */
    if (!vx_input_read(s->input, between, sizeof between, err))
        return false;
    if (be32toh(between[0]) != s->checksum)
        return fail_invalid(s, "a checksum does not match", err);
    s->ended = memcmp(&between[2], idat, sizeof idat) != 0;
    start_chunk(s, be32toh(between[1]));
    return true;
}

/* Until `out` is full or the compressed data ends. */
static bool inflate_into(stream *s, uint8_t *out, size_t bytes, voxcl_error *err) {
    struct inflate_state *inflater = &s->inflater;
    inflater->next_out = out;
    inflater->avail_out = (uint32_t)bytes;
    while (inflater->avail_out && inflater->block_state != ISAL_BLOCK_FINISH) {
        const bool starved = !inflater->avail_in && s->ended;
        const uint32_t room = inflater->avail_out;
        if (!inflater->avail_in && !s->ended && !refill(s, err))
            return false;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK ||
            (starved && inflater->avail_out == room && inflater->block_state != ISAL_BLOCK_FINISH))
            return fail_invalid(s, "its compressed data is corrupt", err);
    }
    return true;
}

static inline int paeth(int left, int up, int corner) {
    const int to_left = abs(up - corner), to_up = abs(left - corner);
    const int to_corner = abs(left + up - 2 * corner);
    const int other = to_up <= to_corner ? up : corner;
    return to_left <= VX_MIN(to_up, to_corner) ? left : other;
}

/* With `step`, a pixel's bytes, known when compiled, the left neighbours stay in registers. */
static inline __attribute__((always_inline)) void unfilter_pixels(int filter, uint8_t *restrict row,
                                                                  const uint8_t *restrict above,
                                                                  size_t bytes, size_t step) {
    uint8_t left[8] = {0}, corner[8] = {0};
    for (size_t at = 0; at < bytes; at += step)
        for (size_t b = 0; b < step; b++) {
            const uint8_t up = above[at + b];
            const int guess = filter == 1   ? left[b]
                              : filter == 3 ? (left[b] + up) / 2
                                            : paeth(left[b], up, corner[b]);
            row[at + b] = left[b] = (uint8_t)(row[at + b] + guess);
            corner[b] = up;
        }
}

static void unfilter(int filter, uint8_t *restrict row, const uint8_t *restrict above, size_t bytes,
                     size_t step) {
    if (filter == 0)
        return;
    if (filter == 2)
        for (size_t at = 0; at < bytes; at++)
            row[at] = (uint8_t)(row[at] + above[at]);
    else if (step == 1)
        unfilter_pixels(filter, row, above, bytes, 1);
    else if (step == 2)
        unfilter_pixels(filter, row, above, bytes, 2);
    else if (step == 3)
        unfilter_pixels(filter, row, above, bytes, 3);
    else
        unfilter_pixels(filter, row, above, bytes, step);
}

static void store_row(void *to, const uint8_t *row, size_t bytes, voxcl_type type) {
    if (type == VOXCL_UINT8)
        memcpy(to, row, bytes);
    else
        for (size_t v = 0; v < bytes / 2; v++)
            ((uint16_t *)to)[v] = (uint16_t)(row[2 * v] << 8 | row[2 * v + 1]);
}

/* `lines` has room for the line above, and for a batch. Each line begins with its filter. */
static bool decode(stream *s, uint8_t *lines, size_t batch, const voxcl_image_desc *desc,
                   const voxcl_pixels *pixels, const voxcl_listener *listener, voxcl_error *err) {
    const size_t height = (size_t)desc->grid.size[1], step = vx_pixel_bytes(desc);
    const size_t row_bytes = step * (size_t)desc->grid.size[0], stride = row_bytes + 1;
    for (size_t y = 0; y < height; y += batch) {
        const size_t count = VX_MIN(batch, height - y);
        if (!inflate_into(s, lines + stride, count * stride, err))
            return false;
        if (s->inflater.avail_out)
            return fail_invalid(s, "it has fewer rows than its height", err);
        for (size_t r = 0; r < count; r++) {
            uint8_t *line = lines + (r + 1) * stride;
            if (line[0] > 4)
                return fail_invalid(s, "a row's filter is unknown", err);
            unfilter(line[0], line + 1, line + 1 - stride, row_bytes, step);
            store_row((char *)pixels->data + (y + r) * pixels->row_stride, line + 1, row_bytes,
                      desc->type);
        }
        memcpy(lines, lines + count * stride, stride);
        if (!vx_progress(listener, "read", (double)(y + count) / (double)height, err))
            return false;
    }
    /* This reaches the stream's own checksum. */
    return inflate_into(s, lines, stride, err);
}

bool vx_png_rows_read(vx_input *input, uint32_t chunk_bytes, const char *path,
                      const voxcl_listener *listener, voxcl_image *image, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const size_t stride = vx_pixel_bytes(desc) * (size_t)desc->grid.size[0] + 1;
    const size_t batch = VX_MIN(BATCH_BYTES / stride + 1, (size_t)desc->grid.size[1]);
    stream *s = vx_allocate(sizeof *s, err);
    uint8_t *lines = vx_allocate((batch + 1) * stride, err);
    voxcl_pixels pixels;
    if (s && lines && vx_image_host(image, VOXCL_WRITE, &pixels, err)) {
        s->input = input;
        s->path = path;
        start_chunk(s, chunk_bytes);
        isal_inflate_init(&s->inflater);
        s->inflater.crc_flag = ISAL_ZLIB;
        decode(s, lines, batch, desc, &pixels, listener, err);
    }
    free(lines);
    free(s);
    return err->code == VOXCL_OK;
}
