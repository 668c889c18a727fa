/* Resampling in plain doubles, one voxel at a time, by the textbook's recursive prefilter. */
#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "support.h"

/* Checks `result` against it, leaving out ties and points on the border. */
void assert_resampled(voxcl_image *input, const voxcl_resample_params *params, voxcl_image *result,
                      double tolerance);

#endif
