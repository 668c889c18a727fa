/* Label maps: their mark in the metadata, and telling one that has none from an image. */
#ifndef VX_LABELS_H
#define VX_LABELS_H

#include "image/image.h"

bool vx_marked_as_labels(const voxcl_image *image);
bool vx_mark_as_labels(voxcl_image *image, voxcl_error *err);

/* Drops the mark, and what the metadata says of each label. */
bool vx_unmark_labels(voxcl_image *image, voxcl_error *err);

/* For an image that is about to be blended. It reads a few rows, and only if the host has them.
 * `remedy` is the parameter that would keep the values. */
void vx_warn_if_labels(const voxcl_context *ctx, voxcl_image *image, const char *remedy);

#endif
