/* Turns what rays have passed through into pixel values. Mass thickness is g/cm3 times mm. */
#ifndef VX_DETECTOR_H
#define VX_DETECTOR_H

#include "engine/operation.h"
#include "model/spectrum.h"
#include "ops/project/units.h"

typedef struct vx_physics {
    const voxcl_spectrum *spectrum; /* or NULL */
    double energy;                  /* keV, in place of a spectrum; or 0 */
    voxcl_response detector;
    voxcl_signal signal;
    double photons; /* for each pixel, unattenuated; 0 for no noise */
    uint64_t seed;
} vx_physics;

/* For the table of parameters: the enums' names, and the most photons. */
extern const char *const vx_detector_names[], *const vx_signal_names[];
#define VX_MOST_PHOTONS 1e15

typedef struct vx_detector vx_detector;

/* Needs a spectrum or an energy, and refuses both. An unknown material is an error that names it.
 * It keeps none of its arguments but `ctx`, and touches the device only in vx_detector_expose. */
vx_detector *vx_detector_create(voxcl_context *ctx, const vx_physics *physics,
                                char *const *materials, size_t material_count, voxcl_error *err);
void vx_detector_release(vx_detector *detector);

/* Of its table on the device, for a job's `held_bytes`. */
uint64_t vx_detector_bytes(const vx_detector *detector);

/* Whether a pixel with one ray is the sum of each material's mass thickness times its attenuation:
 * one energy, line integrals and no noise. Such pixels need no vx_detector_expose. */
bool vx_detector_is_linear(const vx_detector *detector);

/* Per mm at 1 g/cm3, at the one energy or at the spectrum's mean. */
double vx_detector_attenuation(const vx_detector *detector, size_t material);

/* What its pixels hold, and how it sees water. */
const vx_units *vx_detector_units(const vx_detector *detector);

/* The float mass thicknesses of a box of pixels. Pixel p counts through the box, with u fastest and
 * the view slowest; the value of its ray r and material m is number
 * offset + p * pixel_stride + r * ray_stride + m * material_stride. A pixel_stride of 1 is fastest.
 */
typedef struct vx_exposure {
    voxcl_box box;
    int64_t detector[2]; /* of the whole scan, so that noise does not depend on the pieces */
    int rays;            /* for each pixel; their intensities are averaged */
    vx_buffer *thickness;
    int64_t offset, pixel_stride, ray_stride, material_stride;
} vx_exposure;

/* Writes the box, which lies within the float32 `output`'s. It splits long launches itself. */
bool vx_detector_expose(vx_detector *detector, const vx_exposure *exposure, const vx_view *output,
                        voxcl_error *err);

#endif
