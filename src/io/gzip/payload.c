#include "io/gzip/payload.h"

#include <isa-l/igzip_lib.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"

enum {
    CHUNKS_PER_THREAD = 16, /* between calls of the progress callback */
};

typedef struct worker {
    struct isal_zstream stream;
    _Alignas(64) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t scratch[VX_CHUNK_BYTES];
    uint8_t deflated[VX_DEFLATED_CHUNK_BYTES];
} worker;

typedef struct chunk {
    const void *encoded; /* NULL after a failure */
    size_t encoded_bytes;
    vx_checksum checksum;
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
    if (bytes < VX_CHUNK_BYTES)
        return FULL_WINDOW;
    uint8_t sample[PARTS][PART_BYTES];
    /* A fifth apart, so that they fall on different rows of the slices. */
    for (size_t part = 0; part < PARTS; part++)
        memcpy(sample[part], data + (part + 1) * (VX_CHUNK_BYTES / (PARTS + 1) / 8 * 8),
               PART_BYTES);
    deflate_block(w, sample, sizeof sample, FULL_WINDOW);
    const size_t searched = w->stream.total_out;
    deflate_block(w, sample, sizeof sample, SHORT_WINDOW);
    const bool is_noise =
        searched > sizeof sample / 4 && 8 * searched > 7 * (size_t)w->stream.total_out;
    return is_noise ? SHORT_WINDOW : FULL_WINDOW;
}

static chunk encode(worker *w, vx_encoding encoding, const void *data, size_t bytes) {
    if (encoding == VX_PLAIN)
        return (chunk){data, bytes, {0}, encoding};
    const bool whole = deflate_block(w, data, bytes, window_bits_for(w, data, bytes));
    return (chunk){whole ? w->deflated : NULL, w->stream.total_out,
                   vx_checksum_of(encoding, data, bytes), encoding};
}

static void append(vx_output *output, const chunk *next, vx_checksum *checksum, voxcl_error *err) {
    if (!next->encoded)
        vx_fail(err, VOXCL_ERROR_FILE, "%s: compression failed", output->path);
    if (err->code == VOXCL_OK)
        vx_output_write(output, next->encoded, next->encoded_bytes, err);
    *checksum = vx_checksum_join(next->encoding, *checksum, next->checksum);
}

/* A thread waits at the ordered section until the chunks before its own are written. */
static void append_voxels(vx_output *output, const vx_payload *payload, size_t first, size_t end,
                          worker *workers, int threads, vx_checksum *checksum, voxcl_error *err) {
#pragma omp parallel for ordered num_threads(threads) schedule(static, 1)
    for (size_t at = first; at < end; at += VX_CHUNK_BYTES) {
        worker *w = &workers[omp_get_thread_num()];
        const size_t bytes = VX_MIN(end - at, (size_t)VX_CHUNK_BYTES);
        const chunk next = encode(w, payload->encoding,
                                  vx_voxels_fetch(payload->voxels, at, bytes, w->scratch), bytes);
#pragma omp ordered
        append(output, &next, checksum, err);
    }
}

static void append_frame(vx_output *output, vx_encoding encoding, vx_frame frame,
                         voxcl_error *err) {
    if (encoding != VX_PLAIN && err->code == VOXCL_OK)
        vx_output_write(output, frame.data, frame.bytes, err);
}

bool vx_payload_write(vx_output *output, const vx_payload *payload, const voxcl_listener *listener,
                      voxcl_error *err) {
    const size_t total = payload->voxels ? vx_image_bytes(payload->voxels->desc) : 0;
    /* The wait for a pipe asks the listener, which only the caller's thread may do. */
    output->listener = listener;
    const int threads = vx_threads(VX_MIN((int64_t)(total / VX_CHUNK_BYTES),
                                          output->temporary[0] ? VX_MOST_CHUNK_THREADS : 1));
    worker *workers = vx_allocate_pixels((size_t)threads * sizeof *workers, err);
    if (!workers)
        return false;
    append_frame(output, payload->encoding, vx_frame_opening(payload->encoding), err);
    vx_checksum checksum = {0};
    for (size_t at = 0; at < payload->header_bytes; at += VX_CHUNK_BYTES) {
        const chunk next = encode(workers, payload->encoding, (const char *)payload->header + at,
                                  VX_MIN(payload->header_bytes - at, (size_t)VX_CHUNK_BYTES));
        append(output, &next, &checksum, err);
    }
    const size_t step = (size_t)threads * CHUNKS_PER_THREAD * VX_CHUNK_BYTES;
    for (size_t at = 0; at < total && err->code == VOXCL_OK; at += step) {
        const size_t end = VX_MIN(total, at + step);
        append_voxels(output, payload, at, end, workers, threads, &checksum, err);
        vx_progress(listener, "write", (double)end / (double)total, err);
    }
    free(workers);
    append_frame(output, payload->encoding, vx_frame_closing(payload->encoding, checksum), err);
    return err->code == VOXCL_OK;
}
