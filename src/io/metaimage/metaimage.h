/* MetaImage: lines of "Key = value", of which ElementDataFile is the last. */
#ifndef VX_METAIMAGE_H
#define VX_METAIMAGE_H

#include "voxcl/pixel.h"

/* Whether the format gives the key a meaning of its own. */
bool vx_metaimage_reserves(const char *key);

const char *vx_metaimage_type_name(voxcl_type type);

#endif
