#include "io/voxels.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/sizes.h"
#include "model/pixel.h"

enum {
    CHUNK_VALUES = 2 << 20,
    BATCH_VALUES = 2048
};

voxcl_type vx_decoded_type(const vx_stored_form *form) {
    return !form->scaled                    ? form->type
           : vx_type_fits_float(form->type) ? VOXCL_FLOAT32
                                            : VOXCL_FLOAT64;
}

uint64_t vx_stored_bytes(const voxcl_image_desc *desc, const vx_stored_form *form) {
    return vx_image_bytes(desc) / voxcl_type_size(desc->type) * voxcl_type_size(form->type);
}

#define SWAP(bits, values, count)      \
    for (size_t i = 0; i < count; i++) \
    ((uint##bits##_t *)values)[i] = __builtin_bswap##bits(((uint##bits##_t *)values)[i])

void vx_swap_bytes(void *values, size_t size, size_t count) {
    if (size == 2)
        SWAP(16, values, count);
    else if (size == 4)
        SWAP(32, values, count);
    else if (size == 8)
        SWAP(64, values, count);
}

/* The file's axes, the fastest first, and the bytes between their values in the image. */
typedef struct walk {
    int rank;
    size_t size[VX_AXES], stride[VX_AXES];
} walk;

/* Axes that follow each other in the image too are joined, so the image's own order has rank 1. */
static walk plan_walk(const vx_stored_form *form, const voxcl_image_desc *desc) {
    const int64_t *grid = desc->grid.size;
    const int64_t sizes[VX_AXES] = {desc->components, grid[0], grid[1], grid[2], desc->frames};
    size_t strides[VX_AXES] = {voxcl_type_size(desc->type)};
    for (int a = 1; a < VX_AXES; a++)
        strides[a] = strides[a - 1] * (size_t)sizes[a - 1];
    walk w = {0};
    for (int a = 0; a < VX_AXES; a++) {
        const int axis =
            form->order[0] != form->order[1] ? (int)form->order[a] : (a + form->planar) % VX_AXES;
        if (sizes[axis] == 1)
            continue;
        if (w.rank == 0 || w.stride[w.rank - 1] * w.size[w.rank - 1] != strides[axis]) {
            w.size[w.rank] = 1;
            w.stride[w.rank++] = strides[axis];
        }
        w.size[w.rank - 1] *= (size_t)sizes[axis];
    }
    return w;
}

#define SCATTER(to, w, values, run, bytes) \
    for (size_t i = 0; i < run; i++)       \
    memcpy(to + i * w->stride[0], values + i * (bytes), bytes)

static void scatter(const walk *w, const char *values, size_t size, size_t first, size_t count,
                    char *pixels) {
    for (size_t at = first, run; at < first + count; at += run, values += run * size) {
        char *to = pixels;
        size_t rest = at;
        for (int a = 0; a < w->rank; rest /= w->size[a++])
            to += rest % w->size[a] * w->stride[a];
        run = VX_MIN(first + count - at, w->size[0] - at % w->size[0]);
        if (size == 4)
            SCATTER(to, w, values, run, 4);
        else if (size == 8)
            SCATTER(to, w, values, run, 8);
        else
            SCATTER(to, w, values, run, size);
    }
}

/* `first` counts values in the file. */
static void decode_batch(char *stored, size_t first, size_t count, const vx_stored_form *form,
                         const walk *w, voxcl_type type, char *pixels) {
    if (form->swapped)
        vx_swap_bytes(stored, voxcl_type_size(form->type), count);
    double real[BATCH_VALUES], decoded[BATCH_VALUES];
    const size_t size = voxcl_type_size(type);
    char *out = w->rank > 1 ? (char *)decoded : pixels + first * size;
    if (form->scaled) {
        vx_cast(real, VOXCL_FLOAT64, stored, form->type, count, VOXCL_ROUND_NEAREST);
        for (size_t i = 0; i < count; i++)
            real[i] = real[i] * form->slope + form->intercept;
        vx_cast(out, type, real, VOXCL_FLOAT64, count, VOXCL_ROUND_NEAREST);
    } else {
        vx_cast(out, type, stored, form->type, count, VOXCL_ROUND_NEAREST);
    }
    if (w->rank > 1)
        scatter(w, out, size, first, count, pixels);
}

bool vx_voxels_fill(vx_byte_reader *read, void *state, const vx_stored_form *form,
                    voxcl_image *image, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const walk w = plan_walk(form, desc);
    const size_t bytes = vx_stored_bytes(desc, form), size = voxcl_type_size(form->type);
    voxcl_pixels pixels;
    if (!vx_image_host(image, VOXCL_WRITE, &pixels, err))
        return false;
    if (form->type == desc->type && !form->swapped && w.rank <= 1 && !form->scaled)
        return read(state, pixels.data, bytes, err);
    const size_t total = bytes / size;
    char *chunk = vx_allocate(VX_MIN(total, (size_t)CHUNK_VALUES) * size, err);
    for (size_t first = 0; chunk && first < total; first += CHUNK_VALUES) {
        const size_t count = VX_MIN(total - first, (size_t)CHUNK_VALUES);
        if (!read(state, chunk, count * size, err))
            break;
#pragma omp parallel for num_threads(vx_threads((int64_t)(count >> 18))) schedule(static)
        for (size_t at = 0; at < count; at += BATCH_VALUES)
            decode_batch(chunk + at * size, first + at, VX_MIN(count - at, (size_t)BATCH_VALUES),
                         form, &w, desc->type, pixels.data);
    }
    free(chunk);
    return err->code == VOXCL_OK;
}

static bool read_input(void *input, void *data, size_t bytes, voxcl_error *err) {
    return vx_input_read(input, data, bytes, err);
}

bool vx_voxels_read(vx_input *input, const vx_stored_form *form, voxcl_image *image,
                    voxcl_error *err) {
    return vx_input_expect(input, vx_stored_bytes(voxcl_image_describe(image), form), err) &&
           vx_voxels_fill(read_input, input, form, image, err);
}

static void gather_planes(const vx_voxels *voxels, size_t first, size_t bytes, char *out) {
    const voxcl_image_desc *desc = voxels->desc;
    const vx_extent extent = vx_box_extent(desc, NULL);
    const vx_layout layout = vx_box_layout(desc, NULL, &voxels->pixels);
    const size_t size = voxcl_type_size(desc->type), pixel_bytes = vx_pixel_bytes(desc);
    const size_t plane = vx_image_bytes(desc) / pixel_bytes, width = (size_t)desc->grid.size[0];
    for (size_t value = first / size, end = (first + bytes) / size; value < end;) {
        const size_t pixel = value % plane;
        const char *row = (const char *)voxels->pixels.data +
                          vx_layout_row(&layout, &extent, pixel / width) + value / plane * size;
        for (size_t x = pixel % width; x < width && value < end; x++, value++, out += size)
            memcpy(out, row + x * pixel_bytes, size);
    }
}

const void *vx_voxels_fetch(const vx_voxels *voxels, size_t first, size_t bytes, void *scratch) {
    const vx_extent extent = vx_box_extent(voxels->desc, NULL);
    const vx_layout layout = vx_box_layout(voxels->desc, NULL, &voxels->pixels);
    if (voxels->planar && voxels->desc->components > 1)
        gather_planes(voxels, first, bytes, scratch);
    else if (vx_layout_is_dense(&layout, &extent))
        return (const char *)voxels->pixels.data + first;
    else
        vx_block_pack(scratch, voxels->pixels.data, &layout, &extent, first, bytes);
    return scratch;
}
