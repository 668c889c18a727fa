/* Telling a label map from an image. */
#ifndef VX_LABELS_H
#define VX_LABELS_H

#include "image/image.h"

/* Whether its file said so. */
bool vx_marked_as_labels(const voxcl_image *image);

/* For an image that is about to be blended. It reads a few rows, and only if the host has them. */
void vx_warn_if_labels(const voxcl_context *ctx, voxcl_image *image);

#endif
