/* Settles how truncated rows are extended; reconstruct_extend.cl does it. */
#ifndef VX_TRUNCATION_H
#define VX_TRUNCATION_H

#include "ops/reconstruct/coverage.h"
#include "ops/reconstruct/sample.h"

/* Completes `extension`, whose sides are set, from a sample of line integrals. `water`
 * is water's attenuation if that is known, or 0. Gives the number of truncated rows in the sample.
 */
int vx_truncation_survey(const vx_sample *sample, double water, vx_extension *extension);

#endif
