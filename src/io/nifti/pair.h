#ifndef VX_NIFTI_PAIR_H
#define VX_NIFTI_PAIR_H

#include "io/gzip/payload.h"
#include "io/nifti/nifti.h"

/* Adds both halves to the set, whose named file is one of them. */
bool vx_nifti_pair_write(vx_file_set *files, const vx_payload *payload,
                         const voxcl_listener *listener, voxcl_error *err);

#endif
