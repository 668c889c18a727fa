/* Image descriptions, and the layouts that follow from them. */
#ifndef VX_DESC_H
#define VX_DESC_H

#include "base/block.h"
#include "base/error.h"
#include "voxcl/image.h"

#define VX_MOST_COMPONENTS 65535
#define VX_LARGEST_IMAGE (UINT64_C(1) << 46) /* bytes */

/* Fills in the defaults and checks everything, sizes against overflow too. */
bool vx_desc_complete(voxcl_image_desc *desc, voxcl_error *err);

/* These take a completed description. */
bool vx_desc_equal(const voxcl_image_desc *a, const voxcl_image_desc *b); /* but for `access` */
size_t vx_pixel_bytes(const voxcl_image_desc *desc);
size_t vx_image_bytes(const voxcl_image_desc *desc);
bool vx_box_check(const voxcl_image_desc *desc, const voxcl_box *box, voxcl_error *err);
bool vx_box_is_everything(const voxcl_image_desc *desc, const voxcl_box *box);

/* Whether `piece` describes the pixels of that box. */
bool vx_piece_check(const voxcl_image_desc *whole, const voxcl_box *box,
                    const voxcl_image_desc *piece, voxcl_error *err);

/* A NULL box is the whole of all frames. */
vx_extent vx_box_extent(const voxcl_image_desc *desc, const voxcl_box *box);

/* Where the box lies in memory that holds the whole image, with the strides of `pixels`, or
 * densely if that is NULL. */
vx_layout vx_box_layout(const voxcl_image_desc *desc, const voxcl_box *box,
                        const voxcl_pixels *pixels);

/* The layout of a caller's memory that holds just `extent`: fills in and checks the strides. */
bool vx_pixels_layout(const voxcl_pixels *pixels, const vx_extent *extent, vx_layout *layout,
                      voxcl_error *err);

#endif
