/* Boxes of an image's buffer and texture. Nothing here changes which copies are valid. */
#include "image/state.h"

voxcl_box vx_texel_box(const voxcl_image_desc *desc, const voxcl_box *box) {
    voxcl_box texels = {0};
    voxcl_texture_kind kind;
    vx_texture_shape(desc, &kind, texels.size);
    if (box) {
        texels = *box;
        texels.start[2] += box->frame;
    }
    return texels;
}

static bool create_block(const voxcl_image *image, const vx_extent *extent, vx_device_block *block,
                         voxcl_error *err) {
    *block = (vx_device_block){vx_buffer_create(vx_context_of(image), vx_extent_bytes(extent), err),
                               vx_layout_dense(extent)};
    return block->buffer != NULL;
}

bool vx_load_box(const voxcl_image *image, const voxcl_box *box, bool apart, vx_device_block *block,
                 voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    const vx_layout layout = vx_box_layout(&image->desc, box, NULL);
    const bool in_buffer = image->valid & VX_IN(VOXCL_BUFFER);
    if (in_buffer && !apart) {
        *block = (vx_device_block){vx_buffer_retain(image->buffer), layout};
        return true;
    }
    const voxcl_box texels = vx_texel_box(&image->desc, box);
    if (create_block(image, &extent, block, err) &&
        (in_buffer
             ? vx_buffer_copy(block->buffer, &block->layout, image->buffer, &layout, &extent, err)
             : vx_texture_load(&image->texture, &texels, block->buffer, err)))
        return true;
    vx_buffer_release(block->buffer);
    block->buffer = NULL;
    return false;
}

static bool store_texels(voxcl_image *image, const voxcl_box *box, const vx_device_block *block,
                         voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    const voxcl_box texels = vx_texel_box(&image->desc, box);
    if (block->layout.offset == 0 && vx_layout_is_dense(&block->layout, &extent))
        return vx_texture_store(&image->texture, &texels, block->buffer, err);
    vx_device_block dense;
    const bool stored =
        create_block(image, &extent, &dense, err) &&
        vx_buffer_copy(dense.buffer, &dense.layout, block->buffer, &block->layout, &extent, err) &&
        vx_texture_store(&image->texture, &texels, dense.buffer, err);
    vx_buffer_release(dense.buffer);
    return stored;
}

bool vx_store_box(voxcl_image *image, unsigned places, const voxcl_box *box,
                  const vx_device_block *block, voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    const vx_layout layout = vx_box_layout(&image->desc, box, NULL);
    /* The texture first: it may need memory, and failing to get it then leaves both as they were.
     */
    return (!(places & VX_IN(VOXCL_TEXTURE)) || store_texels(image, box, block, err)) &&
           (!(places & VX_IN(VOXCL_BUFFER)) ||
            vx_buffer_copy(image->buffer, &layout, block->buffer, &block->layout, &extent, err));
}

bool vx_upload_box(voxcl_image *image, unsigned places, const voxcl_box *box, const void *host,
                   const vx_layout *layout, bool wait, voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    vx_device_block block = {image->buffer, vx_box_layout(&image->desc, box, NULL)};
    const bool direct = !(places & VX_IN(VOXCL_TEXTURE));
    const bool uploaded = (direct || create_block(image, &extent, &block, err)) &&
                          vx_buffer_transfer(block.buffer, &block.layout, (void *)host, layout,
                                             &extent, true, wait, err) &&
                          (direct || vx_store_box(image, places, box, &block, err));
    if (!direct)
        vx_buffer_release(block.buffer);
    return uploaded;
}

bool vx_download_box(voxcl_image *image, const voxcl_box *box, void *host, const vx_layout *layout,
                     bool wait, voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    vx_device_block block;
    const bool downloaded =
        vx_load_box(image, box, false, &block, err) &&
        vx_buffer_transfer(block.buffer, &block.layout, host, layout, &extent, false, wait, err);
    vx_buffer_release(block.buffer);
    return downloaded;
}

bool vx_fill_box(voxcl_image *image, unsigned places, const voxcl_box *box, const void *pixel,
                 voxcl_error *err) {
    const vx_extent extent = vx_box_extent(&image->desc, box);
    vx_device_block block = {image->buffer, vx_box_layout(&image->desc, box, NULL)};
    const bool direct =
        !(places & VX_IN(VOXCL_TEXTURE)) && vx_layout_is_dense(&block.layout, &extent);
    const bool filled =
        (direct || create_block(image, &extent, &block, err)) &&
        (pixel ? vx_buffer_fill(block.buffer, block.layout.offset, vx_extent_bytes(&extent), pixel,
                                vx_pixel_bytes(&image->desc), err)
               : vx_buffer_zero(block.buffer, err)) &&
        (direct || vx_store_box(image, places, box, &block, err));
    if (!direct)
        vx_buffer_release(block.buffer);
    return filled;
}
