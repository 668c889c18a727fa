/* Chunks are deflated independently and each ends with a full flush, so that they join into one
 * gzip member. Some readers take only the first of several members, with no error. */
#include "io/payload.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"

enum {
    CHUNK_BYTES = 1 << 20,
    DEFLATED_BYTES = 2 * CHUNK_BYTES,
    CHUNKS_PER_THREAD = 16, /* between calls of the progress callback */
    MOST_THREADS = 16,
};

typedef struct worker {
    struct isal_zstream stream;
    _Alignas(64) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t scratch[CHUNK_BYTES];
    uint8_t deflated[DEFLATED_BYTES];
} worker;

typedef struct chunk {
    const void *encoded; /* NULL after a failure */
    size_t encoded_bytes, bytes;
    uint32_t checksum;
    vx_encoding encoding;
} chunk;

/* Into the worker's `deflated`. */
static bool deflate_block(worker *w, const void *data, size_t bytes, uint16_t window_bits) {
    struct isal_zstream *stream = &w->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = w->tables;
    stream->level_buf_size = sizeof w->tables;
    stream->hist_bits = window_bits;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)data;
    stream->avail_in = (uint32_t)bytes;
    stream->next_out = w->deflated;
    stream->avail_out = sizeof w->deflated;
    return isal_deflate(stream) == COMP_OK && stream->avail_in == 0 && stream->avail_out;
}

/* In noise, the search for repeats takes half the time and finds little. A sample shows whether it
 * saves an eighth of the size. */
static uint16_t window_bits_for(worker *w, const uint8_t *data, size_t bytes) {
    enum {
        PARTS = 4,
        PART_BYTES = 4096,
        SHORT_WINDOW = 1,
        FULL_WINDOW = 15
    };
    if (bytes < CHUNK_BYTES)
        return FULL_WINDOW;
    uint8_t sample[PARTS][PART_BYTES];
    /* A fifth apart, so that they fall on different rows of the slices. */
    for (size_t part = 0; part < PARTS; part++)
        memcpy(sample[part], data + (part + 1) * (CHUNK_BYTES / (PARTS + 1) / 8 * 8), PART_BYTES);
    deflate_block(w, sample, sizeof sample, FULL_WINDOW);
    const size_t searched = w->stream.total_out;
    deflate_block(w, sample, sizeof sample, SHORT_WINDOW);
    const bool is_noise =
        searched > sizeof sample / 4 && 8 * searched > 7 * (size_t)w->stream.total_out;
    return is_noise ? SHORT_WINDOW : FULL_WINDOW;
}

static chunk encode(worker *w, vx_encoding encoding, const void *data, size_t bytes) {
    if (encoding == VX_PLAIN)
        return (chunk){data, bytes, bytes, 0, encoding};
    const bool whole = deflate_block(w, data, bytes, window_bits_for(w, data, bytes));
    return (chunk){whole ? w->deflated : NULL, w->stream.total_out, bytes,
                   encoding == VX_ZLIB ? isal_adler32(1, data, bytes)
                                       : crc32_gzip_refl(0, data, bytes),
                   encoding};
}

static void append(vx_output *output, const chunk *next, uint32_t *checksum, voxcl_error *err) {
    if (!next->encoded)
        vx_fail(err, VOXCL_ERROR_FILE, "%s: compression failed", output->path);
    if (err->code == VOXCL_OK)
        vx_output_write(output, next->encoded, next->encoded_bytes, err);
    *checksum = (uint32_t)(next->encoding == VX_ZLIB ? adler32_combine : crc32_combine)(
        *checksum, next->checksum, (z_off_t)next->bytes);
}

/* A thread waits at the ordered section until the chunks before its own are written. */
static void append_voxels(vx_output *output, const vx_payload *payload, size_t first, size_t end,
                          worker *workers, int threads, uint32_t *checksum, voxcl_error *err) {
#pragma omp parallel for ordered num_threads(threads) schedule(static, 1)
    for (size_t at = first; at < end; at += CHUNK_BYTES) {
        worker *w = &workers[omp_get_thread_num()];
        const size_t bytes = VX_MIN(end - at, (size_t)CHUNK_BYTES);
        const chunk next = encode(w, payload->encoding,
                                  vx_voxels_fetch(payload->voxels, at, bytes, w->scratch), bytes);
#pragma omp ordered
        append(output, &next, checksum, err);
    }
}

static void append_trailer(vx_output *output, vx_encoding encoding, uint32_t checksum, size_t bytes,
                           voxcl_error *err) {
    static const uint8_t final_empty_block[] = {3, 0};
    const bool is_zlib = encoding == VX_ZLIB;
    const uint32_t trailer[] = {is_zlib ? htobe32(checksum) : htole32(checksum),
                                htole32((uint32_t)bytes)};
    if (vx_output_write(output, final_empty_block, sizeof final_empty_block, err))
        vx_output_write(output, trailer, is_zlib ? sizeof *trailer : sizeof trailer, err);
}

bool vx_payload_write(vx_output *output, const vx_payload *payload, const voxcl_listener *listener,
                      voxcl_error *err) {
    static const uint8_t gzip_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3},
                         zlib_header[] = {0x78, 1};
    const size_t total = payload->voxels ? vx_image_bytes(payload->voxels->desc) : 0;
    const int threads = vx_threads(VX_MIN((int64_t)(total / CHUNK_BYTES), MOST_THREADS));
    worker *workers = vx_allocate_pixels((size_t)threads * sizeof *workers, err);
    if (!workers)
        return false;
    if (payload->encoding == VX_GZIP)
        vx_output_write(output, gzip_header, sizeof gzip_header, err);
    if (payload->encoding == VX_ZLIB)
        vx_output_write(output, zlib_header, sizeof zlib_header, err);
    uint32_t checksum = payload->encoding == VX_ZLIB;
    for (size_t at = 0; at < payload->header_bytes; at += CHUNK_BYTES) {
        const chunk next = encode(workers, payload->encoding, (const char *)payload->header + at,
                                  VX_MIN(payload->header_bytes - at, (size_t)CHUNK_BYTES));
        append(output, &next, &checksum, err);
    }
    const size_t step = (size_t)threads * CHUNKS_PER_THREAD * CHUNK_BYTES;
    for (size_t at = 0; at < total && err->code == VOXCL_OK; at += step) {
        const size_t end = VX_MIN(total, at + step);
        append_voxels(output, payload, at, end, workers, threads, &checksum, err);
        vx_progress(listener, "write", (double)end / (double)total, err);
    }
    free(workers);
    if (payload->encoding != VX_PLAIN && err->code == VOXCL_OK)
        append_trailer(output, payload->encoding, checksum, payload->header_bytes + total, err);
    return err->code == VOXCL_OK;
}
