/* No index says where the chunks begin, so they are looked for behind the four bytes of a flush. */
#include "io/gzip/chunks.h"

#include <isa-l/igzip_lib.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"

enum {
    SEARCH_BYTES = 64 << 10,
    MOST_MISTAKES = 16 /* and one more for so many chunks */
};

static const uint8_t flush[] = {0, 0, 0xff, 0xff};

typedef struct chunk {
    uint64_t end;         /* in the file, as far as is known */
    vx_checksum checksum; /* of no bytes, unless it was inflated */
} chunk;

typedef struct worker {
    struct inflate_state inflater;
    uint8_t deflated[VX_DEFLATED_CHUNK_BYTES];
} worker;

typedef struct work {
    const vx_chunked *stream;
    uint8_t *header, *voxels;
    size_t voxel_bytes;
    uint64_t start, end; /* of all chunks, in the file */
    chunk *chunks;
    size_t count;
    worker *workers;
    pthread_mutex_t lock; /* of `next` and the chunks' ends */
    size_t next;
    atomic_bool stopped;
} work;

/* The place after the first flush that ends past `from`, or 0. */
static size_t find_flush(const uint8_t *data, size_t from, size_t end) {
    for (const uint8_t *last; from < end && (last = memchr(data + from, 0xff, end - from));) {
        from = (size_t)(last - data) + 1;
        if (from >= sizeof flush && memcmp(data + from - sizeof flush, flush, sizeof flush) == 0)
            return from;
    }
    return 0;
}

/* Gives the next chunk's length, or 0. An end that it has already was data that looks like one. */
static size_t load_next(work *w, uint8_t *deflated, voxcl_error *err) {
    chunk *c = &w->chunks[w->next];
    const uint64_t start = w->next ? c[-1].end : w->start;
    const size_t room = VX_MIN(w->end - start, (uint64_t)VX_DEFLATED_CHUNK_BYTES);
    const size_t passed = c->end ? c->end - start : 0;
    size_t length = 0;
    for (size_t held = 0; !length && held < room; held += SEARCH_BYTES) {
        const size_t more = VX_MIN(room - held, (size_t)SEARCH_BYTES);
        if (!vx_input_peek(w->stream->input, start + held, deflated + held, more, err))
            break;
        length = find_flush(deflated, VX_MAX(held, passed), held + more);
    }
    c->end = start + length;
    w->next++;
    return length;
}

static bool inflate_chunk(work *w, worker *own, size_t index, size_t length) {
    const size_t headers = w->stream->header_bytes > 0, place = (index - headers) * VX_CHUNK_BYTES;
    uint8_t *to = index < headers ? w->header : w->voxels + place;
    const size_t bytes = index < headers ? w->stream->header_bytes
                                         : VX_MIN(w->voxel_bytes - place, (size_t)VX_CHUNK_BYTES);
    struct inflate_state *inflater = &own->inflater;
    isal_inflate_init(inflater);
    inflater->next_in = own->deflated;
    inflater->avail_in = (uint32_t)length;
    inflater->next_out = to;
    inflater->avail_out = (uint32_t)bytes;
    if (isal_inflate(inflater) != ISAL_DECOMP_OK || inflater->avail_out > 0)
        return false;
    w->chunks[index].checksum = vx_checksum_of(w->stream->encoding, to, bytes);
    return true;
}

/* False when none is left, or one has failed. */
static bool take_chunk(work *w, int thread, voxcl_error *err) {
    worker *own = &w->workers[thread];
    pthread_mutex_lock(&w->lock);
    const size_t index = w->next;
    const size_t length = index < w->count && !w->stopped ? load_next(w, own->deflated, err) : 0;
    pthread_mutex_unlock(&w->lock);
    if (length && inflate_chunk(w, own, index, length) &&
        (thread > 0 ||
         vx_progress(w->stream->listener, "read", (double)index / (double)w->count, err)))
        return true;
    w->stopped = true;
    return false;
}

/* Leaves `next` at the first chunk that failed. No thread waits for another's chunk, so a busy
 * machine costs little. */
static void take_chunks(work *w, int threads, voxcl_error *err) {
    size_t sound = w->next;
    w->stopped = false;
#pragma omp parallel num_threads(threads)
    {
        /* Another thread's failure to read shows again when the stream is read in one piece. */
        voxcl_error ignored = {0};
        const int thread = omp_get_thread_num();
        while (take_chunk(w, thread, thread ? &ignored : err))
            continue;
    }
    while (sound < w->count && w->chunks[sound].checksum.bytes)
        sound++;
    for (size_t later = sound + 1; later < w->next; later++)
        w->chunks[later] = (chunk){0};
    w->next = sound;
}

static bool holds_frame(vx_input *input, uint64_t at, vx_frame expected, voxcl_error *err) {
    vx_frame found;
    return vx_input_peek(input, at, found.data, expected.bytes, err) &&
           memcmp(found.data, expected.data, expected.bytes) == 0;
}

static bool inflate_all(work *w, int threads, voxcl_error *err) {
    /* Most streams are another program's, and fail at once. */
    if (!take_chunk(w, 0, err))
        return false;
    for (size_t mistakes = 0; w->next < w->count; mistakes++) {
        if (mistakes > MOST_MISTAKES + w->count / MOST_MISTAKES || err->code != VOXCL_OK)
            return false;
        take_chunks(w, threads, err);
    }
    vx_checksum whole = {0};
    for (size_t c = 0; c < w->count; c++)
        whole = vx_checksum_join(w->stream->encoding, whole, w->chunks[c].checksum);
    return err->code == VOXCL_OK && w->chunks[w->count - 1].end == w->end &&
           holds_frame(w->stream->input, w->end, vx_frame_closing(w->stream->encoding, whole),
                       err) &&
           vx_progress(w->stream->listener, "read", 1, err);
}

bool vx_chunks_inflate(const vx_chunked *stream, void *voxels, size_t bytes, voxcl_error *err) {
    const vx_frame opening = vx_frame_opening(stream->encoding);
    const size_t closing_bytes = vx_frame_closing(stream->encoding, (vx_checksum){0}).bytes;
    const uint64_t file_bytes = vx_input_size(stream->input);
    if (stream->header_bytes > VX_CHUNK_BYTES ||
        file_bytes < stream->start + opening.bytes + closing_bytes ||
        !holds_frame(stream->input, stream->start, opening, err))
        return false;
    const int64_t count = (stream->header_bytes > 0) + vx_divide_up((int64_t)bytes, VX_CHUNK_BYTES);
    const int threads = vx_threads(VX_MIN(count, VX_MOST_CHUNK_THREADS));
    work w = {.stream = stream,
              .header = vx_allocate(stream->header_bytes, err),
              .voxels = voxels,
              .voxel_bytes = bytes,
              .start = stream->start + opening.bytes,
              .end = file_bytes - closing_bytes,
              .chunks = vx_allocate((size_t)count * sizeof(chunk), err),
              .count = (size_t)count,
              .workers = vx_allocate((size_t)threads * sizeof(worker), err),
              .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool whole = w.header && w.chunks && w.workers && inflate_all(&w, threads, err);
    free(w.header);
    free(w.chunks);
    free(w.workers);
    return whole;
}
