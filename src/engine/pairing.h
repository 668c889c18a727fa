/* Whether two images can be combined value by value. */
#ifndef VX_PAIRING_H
#define VX_PAIRING_H

#include "image/image.h"

/* `name` is the parameter that gave `other`. */
bool vx_check_pairing(const voxcl_image *image, const voxcl_image *other, const char *name,
                      voxcl_error *err);

#endif
