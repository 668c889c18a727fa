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

uint64_t vx_stored_bytes(const voxcl_image_desc *desc, const vx_stored_form *form) {
    return vx_image_bytes(desc) / voxcl_type_size(desc->type) * voxcl_type_size(form->type);
}

#define SWAP(bits)                     \
    for (size_t i = 0; i < count; i++) \
    ((uint##bits##_t *)values)[i] = __builtin_bswap##bits(((uint##bits##_t *)values)[i])

static void swap_bytes(void *values, size_t size, size_t count) {
    if (size == 2)
        SWAP(16);
    else if (size == 4)
        SWAP(32);
    else if (size == 8)
        SWAP(64);
}

/* `first` counts values in the file. */
static void decode_batch(char *stored, size_t first, size_t count, const vx_stored_form *form,
                         const voxcl_image_desc *desc, char *pixels) {
    if (form->swapped)
        swap_bytes(stored, voxcl_type_size(form->type), count);
    double real[BATCH_VALUES], decoded[BATCH_VALUES];
    const size_t size = voxcl_type_size(desc->type);
    char *out = form->planar ? (char *)decoded : pixels + first * size;
    if (form->scaled) {
        vx_cast(real, VOXCL_FLOAT64, stored, form->type, count, VOXCL_ROUND_NEAREST);
        for (size_t i = 0; i < count; i++)
            real[i] = real[i] * form->slope + form->intercept;
        vx_cast(out, desc->type, real, VOXCL_FLOAT64, count, VOXCL_ROUND_NEAREST);
    } else {
        vx_cast(out, desc->type, stored, form->type, count, VOXCL_ROUND_NEAREST);
    }
    const size_t pixel_bytes = vx_pixel_bytes(desc), plane = vx_image_bytes(desc) / pixel_bytes;
    for (size_t i = 0; form->planar && i < count; i++)
        memcpy(pixels + (first + i) % plane * pixel_bytes + (first + i) / plane * size,
               out + i * size, size);
}

bool vx_voxels_read(vx_input *input, const vx_stored_form *given, voxcl_image *image,
                    voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    vx_stored_form form = *given;
    form.planar = form.planar && desc->components > 1;
    const size_t bytes = vx_stored_bytes(desc, &form), size = voxcl_type_size(form.type);
    voxcl_pixels pixels;
    if (!vx_input_expect(input, bytes, err) || !vx_image_host(image, VOXCL_WRITE, &pixels, err))
        return false;
    if (form.type == desc->type && !form.swapped && !form.planar && !form.scaled)
        return vx_input_read(input, pixels.data, bytes, err);
    const size_t total = bytes / size;
    char *chunk = vx_allocate(VX_MIN(total, (size_t)CHUNK_VALUES) * size, err);
    for (size_t first = 0; chunk && first < total; first += CHUNK_VALUES) {
        const size_t count = VX_MIN(total - first, (size_t)CHUNK_VALUES);
        if (!vx_input_read(input, chunk, count * size, err))
            break;
#pragma omp parallel for num_threads(vx_threads((int64_t)(count >> 18))) schedule(static)
        for (size_t at = 0; at < count; at += BATCH_VALUES)
            decode_batch(chunk + at * size, first + at, VX_MIN(count - at, (size_t)BATCH_VALUES),
                         &form, desc, pixels.data);
    }
    free(chunk);
    return err->code == VOXCL_OK;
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
