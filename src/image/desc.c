#include "image/desc.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "model/grid.h"
#include "model/pixel.h"

static bool complete_pixel(voxcl_image_desc *desc, voxcl_error *err) {
    if (!voxcl_type_size(desc->type))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "type %d is no pixel type", (int)desc->type);
    if (!voxcl_colour_name(desc->colour))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "colour %d is no colour model",
                       (int)desc->colour);
    const int expected = vx_colour_components(desc->colour);
    if (desc->components == 0)
        desc->components = VX_MAX(expected, 1);
    if (desc->components < 1 || desc->components > VX_MOST_COMPONENTS)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%d components; there must be from 1 to %d",
                       desc->components, VX_MOST_COMPONENTS);
    if (expected && desc->components != expected)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the colour model %s has %d components, not %d",
                       voxcl_colour_name(desc->colour), expected, desc->components);
    return true;
}

bool vx_desc_complete(voxcl_image_desc *desc, voxcl_error *err) {
    if (!vx_grid_check(&desc->grid, err) || !complete_pixel(desc, err))
        return false;
    desc->grid.dimensions = VX_MAX(desc->grid.dimensions, vx_grid_rank(&desc->grid));
    if (desc->frames == 0)
        desc->frames = 1;
    if (desc->frames < 0)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "the number of frames is %" PRId64, desc->frames);
    if ((unsigned)desc->access > VOXCL_WRITE)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "access %d is no voxcl_access",
                       (int)desc->access);
    for (size_t r = 0; r < VX_COUNT(desc->reserved); r++)
        if (desc->reserved[r] != 0)
            return vx_fail(err, VOXCL_ERROR_ARGUMENT, "start a voxcl_image_desc as {0}");
    const int64_t *size = desc->grid.size;
    uint64_t bytes = vx_product(vx_pixel_bytes(desc), (uint64_t)desc->frames);
    for (int a = 0; a < 3; a++)
        bytes = vx_product(bytes, (uint64_t)size[a]);
    if (bytes > VX_LARGEST_IMAGE)
        return vx_fail(err, VOXCL_ERROR_MEMORY,
                       "a size of %" PRId64 " x %" PRId64 " x %" PRId64 " voxels and %" PRId64
                       " frame(s) is too large: the limit is 64 TiB",
                       size[0], size[1], size[2], desc->frames);
    return true;
}

bool vx_desc_equal(const voxcl_image_desc *a, const voxcl_image_desc *b) {
    return vx_grid_equal(&a->grid, &b->grid) && a->grid.dimensions == b->grid.dimensions &&
           a->type == b->type && a->components == b->components && a->frames == b->frames &&
           a->colour == b->colour;
}

size_t vx_pixel_bytes(const voxcl_image_desc *desc) {
    return voxcl_type_size(desc->type) * (size_t)desc->components;
}

size_t vx_image_bytes(const voxcl_image_desc *desc) {
    return vx_pixel_bytes(desc) * (size_t)(vx_volume(desc->grid.size) * desc->frames);
}

bool vx_box_check(const voxcl_image_desc *desc, const voxcl_box *box, voxcl_error *err) {
    if (!box)
        return true;
    for (int a = 0; a < 3; a++)
        if (box->start[a] < 0 || box->size[a] < 1 ||
            box->size[a] > desc->grid.size[a] - box->start[a])
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "the box has start %" PRId64 " and size %" PRId64
                           " along %c, where the image has size %" PRId64,
                           box->start[a], box->size[a], "xyz"[a], desc -> grid.size[a]);
    if (box->frame < 0 || box->frame >= desc->frames)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the box is in frame %" PRId64 ", but the image has %" PRId64 " frame(s)",
                       box->frame, desc->frames);
    return true;
}

bool vx_box_is_everything(const voxcl_image_desc *desc, const voxcl_box *box) {
    return !box || (desc->frames == 1 && vx_volume(box->size) == vx_volume(desc->grid.size));
}

vx_extent vx_box_extent(const voxcl_image_desc *desc, const voxcl_box *box) {
    const int64_t *size = box ? box->size : desc->grid.size;
    return (vx_extent){vx_pixel_bytes(desc) * (size_t)size[0],
                       {(size_t)size[1], (size_t)size[2], box ? 1 : (size_t)desc->frames}};
}

vx_layout vx_box_layout(const voxcl_image_desc *desc, const voxcl_box *box,
                        const voxcl_pixels *pixels) {
    const vx_extent whole = vx_box_extent(desc, NULL);
    vx_layout layout =
        pixels ? (vx_layout){0, {pixels->row_stride, pixels->slice_stride, pixels->frame_stride}}
               : vx_layout_dense(&whole);
    if (box)
        layout.offset = (size_t)box->start[0] * vx_pixel_bytes(desc) +
                        (size_t)box->start[1] * layout.stride[0] +
                        (size_t)box->start[2] * layout.stride[1] +
                        (size_t)box->frame * layout.stride[2];
    return layout;
}

bool vx_pixels_layout(const voxcl_pixels *pixels, const vx_extent *extent, vx_layout *layout,
                      voxcl_error *err) {
    static const char *const names[] = {"row_stride", "slice_stride", "frame_stride"};
    if (!pixels || !pixels->data)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "`pixels` or its data is NULL");
    const size_t given[3] = {pixels->row_stride, pixels->slice_stride, pixels->frame_stride};
    size_t packed = extent->row_bytes, spanned = extent->row_bytes;
    layout->offset = 0;
    for (int level = 0; level < 3; level++) {
        const size_t stride = given[level] ? given[level] : packed;
        if (stride < spanned || vx_product(stride, extent->count[level]) > VX_LARGEST_IMAGE)
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "%s is %zu, but what it steps over has %zu bytes", names[level], stride,
                           spanned);
        layout->stride[level] = stride;
        packed = stride * extent->count[level];
        spanned += stride * (extent->count[level] - 1);
    }
    return true;
}

bool vx_piece_check(const voxcl_image_desc *whole, const voxcl_box *box,
                    const voxcl_image_desc *piece, voxcl_error *err) {
    return (piece->type == whole->type && piece->components == whole->components &&
            piece->frames == 1 && memcmp(piece->grid.size, box->size, sizeof box->size) == 0) ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT,
                   "the piece must be one frame of %" PRId64 " x %" PRId64 " x %" PRId64
                   " pixels of %d x %s",
                   box->size[0], box->size[1], box->size[2], whole->components,
                   voxcl_type_name(whole->type));
}
