/* The --transform and --inverse flags. */
#ifndef CLI_TRANSFORMS_H
#define CLI_TRANSFORMS_H

#include "cli.h"

/* The companion of a flag that names transforms. */
#define INVERSE_FLAG \
    { "inverse", "FILE", "like --transform, but use the file's inverse", NULL }

/* The chain of the flag `name` and its companion, in the order typed. NULL if there is none. */
voxcl_transform *read_transforms(const invocation *call, const char *name, voxcl_error *err);

#endif
