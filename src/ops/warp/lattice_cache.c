#include "ops/warp/lattice_cache.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "image/image.h"
#include "model/grid.h"
#include "ops/warp/chain_args.h"

enum {
    BLOCK = 4,            /* points along each side */
    MOST_BLOCKS = 1 << 15 /* a larger box gets the range of the whole lattice */
};

#define VECTOR_BYTES (3 * sizeof(float))

/* In mm. Even with the smallest weight, more than this leaves every image. */
#define MARKS_OUTSIDE 1e30f

typedef struct range {
    float low[3], high[3];
} range;

typedef struct cache {
    pthread_mutex_t lock; /* guards `buffer` */
    vx_buffer *buffer;
    int64_t count[3];
    range whole, blocks[];
} cache;

static void release_cache(void *held) {
    cache *c = held;
    vx_buffer_release(c->buffer);
    pthread_mutex_destroy(&c->lock);
    free(c);
}

static void include(range *r, const range *other) {
    for (int a = 0; a < 3; a++) {
        r->low[a] = VX_MIN(r->low[a], other->low[a]);
        r->high[a] = VX_MAX(r->high[a], other->high[a]);
    }
}

static void survey_row(const float *vectors, int64_t length, range *blocks) {
    for (int64_t i = 0; i < length; i++)
        for (int a = 0; a < 3; a++) {
            const float given = vectors[3 * i + a],
                        value = fabsf(given) < MARKS_OUTSIDE ? given : 0;
            range *block = &blocks[i / BLOCK];
            block->low[a] = VX_MIN(block->low[a], value);
            block->high[a] = VX_MAX(block->high[a], value);
        }
}

bool vx_lattice_survey(vx_lattice *lattice, voxcl_error *err) {
    if (lattice->cache || lattice->image)
        return true;
    const int64_t *size = lattice->grid.size;
    const int64_t count[3] = {vx_divide_up(size[0], BLOCK), vx_divide_up(size[1], BLOCK),
                              vx_divide_up(size[2], BLOCK)};
    cache *c = vx_allocate(sizeof *c + (size_t)vx_volume(count) * sizeof(range), err);
    if (!c)
        return false;
    pthread_mutex_init(&c->lock, NULL);
    memcpy(c->count, count, sizeof count);
#pragma omp parallel for num_threads(vx_threads(vx_volume(size) > (1 << 20) ? count[2] : 1))
    for (int64_t slab = 0; slab < count[2]; slab++)
        for (int64_t k = slab * BLOCK; k < VX_MIN((slab + 1) * BLOCK, size[2]); k++)
            for (int64_t j = 0; j < size[1]; j++)
                survey_row(lattice->vectors + 3 * (k * size[1] + j) * size[0], size[0],
                           c->blocks + (slab * count[1] + j / BLOCK) * count[0]);
    for (int64_t b = 0; b < vx_volume(count); b++)
        include(&c->whole, &c->blocks[b]);
    lattice->release_cache = release_cache;
    void *none = NULL;
    if (!atomic_compare_exchange_strong(&lattice->cache, &none, c))
        release_cache(c);
    return true;
}

void vx_lattice_range(const vx_lattice *lattice, const voxcl_box *box, double low[3],
                      double high[3]) {
    const cache *c = lattice->cache;
    if (lattice->image) {
        for (int a = 0; a < 3; a++)
            low[a] = -(high[a] = MARKS_OUTSIDE);
        return;
    }
    int64_t first[3], count[3];
    for (int a = 0; a < 3; a++) {
        first[a] = box->start[a] / BLOCK;
        count[a] = vx_divide_up(box->start[a] + box->size[a], BLOCK) - first[a];
    }
    range r = c->whole;
    if (vx_volume(count) < VX_MIN(MOST_BLOCKS, vx_volume(c->count))) {
        r = (range){0};
        for (int64_t k = first[2]; k < first[2] + count[2]; k++)
            for (int64_t j = first[1]; j < first[1] + count[1]; j++)
                for (int64_t i = first[0]; i < first[0] + count[0]; i++)
                    include(&r, &c->blocks[(k * c->count[1] + j) * c->count[0] + i]);
    }
    for (int a = 0; a < 3; a++) {
        low[a] = r.low[a];
        high[a] = r.high[a];
    }
}

uint64_t vx_lattice_device_bytes(const vx_lattice *lattice, bool spline) {
    uint64_t bytes = spline ? 4 * sizeof(float) : VECTOR_BYTES;
    for (int a = 0; a < 3; a++)
        bytes *= (uint64_t)(lattice->grid.size[a] + (spline ? VX_POINTS_ADDED : 0));
    return bytes + (spline ? 0 : VX_FIELD_SPARE * sizeof(float));
}

bool vx_field_upload(const vx_lattice *field, const voxcl_box *box, vx_buffer *buffer,
                     size_t offset, voxcl_error *err) {
    const size_t row = (size_t)field->grid.size[0] * VECTOR_BYTES,
                 slice = row * (size_t)field->grid.size[1];
    const vx_extent extent = {(size_t)box->size[0] * VECTOR_BYTES,
                              {(size_t)box->size[1], (size_t)box->size[2], 1}};
    const vx_layout host = {(size_t)box->start[0] * VECTOR_BYTES + (size_t)box->start[1] * row +
                                (size_t)box->start[2] * slice,
                            {row, slice, slice * (size_t)field->grid.size[2]}};
    vx_layout device = vx_layout_dense(&extent);
    device.offset = offset;
    return vx_buffer_upload(buffer, &device, field->vectors, &host, &extent, err);
}

static int64_t unpadded(int64_t index, int64_t size) {
    return VX_MIN(VX_MAX(index - VX_POINTS_BEFORE, 0), size - 1);
}

static bool upload_spline(const vx_lattice *lattice, vx_buffer *buffer, voxcl_error *err) {
    const vx_extent extent = {vx_lattice_device_bytes(lattice, true), {1, 1, 1}};
    float *padded = vx_allocate(extent.row_bytes, err), *next = padded;
    if (!padded)
        return false;
    const int64_t *size = lattice->grid.size;
    for (int64_t k = 0; k < size[2] + VX_POINTS_ADDED; k++)
        for (int64_t j = 0; j < size[1] + VX_POINTS_ADDED; j++) {
            const float *row =
                lattice->vectors +
                3 * (unpadded(k, size[2]) * size[1] + unpadded(j, size[1])) * size[0];
            for (int64_t i = 0; i < size[0] + VX_POINTS_ADDED; i++, next += 4)
                memcpy(next, row + 3 * unpadded(i, size[0]), VECTOR_BYTES);
        }
    const vx_layout dense = vx_layout_dense(&extent);
    const bool uploaded = vx_buffer_upload(buffer, &dense, padded, &dense, &extent, err);
    free(padded);
    return uploaded;
}

static vx_buffer *upload(voxcl_context *ctx, const vx_lattice *lattice, bool spline,
                         voxcl_error *err) {
    const voxcl_box all = vx_grid_box(&lattice->grid);
    vx_buffer *buffer = vx_buffer_create(ctx, vx_lattice_device_bytes(lattice, spline), err);
    if (buffer && (spline ? upload_spline(lattice, buffer, err)
                          : vx_field_upload(lattice, &all, buffer, 0, err)))
        return buffer;
    vx_buffer_release(buffer);
    return NULL;
}

vx_buffer *vx_lattice_buffer(voxcl_context *ctx, vx_lattice *lattice, bool spline,
                             voxcl_error *err) {
    if (lattice->image)
        return vx_image_allows_kernel(lattice->image, VOXCL_READ, err)
                   ? vx_image_buffer(ctx, lattice->image, VOXCL_READ, err)
                   : NULL;
    cache *c = lattice->cache;
    pthread_mutex_lock(&c->lock);
    if (!c->buffer || c->buffer->ctx != ctx) {
        vx_buffer_release(c->buffer);
        c->buffer = upload(ctx, lattice, spline, err);
    }
    vx_buffer *buffer = vx_buffer_retain(c->buffer);
    pthread_mutex_unlock(&c->lock);
    return buffer;
}
