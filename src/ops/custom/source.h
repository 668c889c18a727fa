/* Makes one self-contained text of the prelude, a user's defines, their source and what it
 * includes. The compiler then needs no option and no file of theirs, and the text alone is the
 * cache key.
 */
#ifndef VX_SOURCE_H
#define VX_SOURCE_H

#include "base/error.h"

/* From `source`, or if that is NULL from the file at `path`. To free(). */
char *vx_source_assemble(const char *source, const char *path, const char *const *defines,
                         voxcl_error *err);

#endif
