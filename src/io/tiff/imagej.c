/* ImageJ's description: the stack's sizes, and the calibration of its values. */
#include <math.h>
#include <string.h>

#include "io/tiff/fields.h"
#include "io/tiff/tiff.h"
#include "io/units.h"

/* The values of the key cf. Those below 4 are polynomials. */
enum {
    EXPONENTIAL = 4,
    POWER,
    LOGARITHM,
    RODBARD,
    GAMMA_VARIATE,
    SHIFTED_LOGARITHM,
    INVERSE_RODBARD,
    EXPONENTIAL_WITH_OFFSET,
    GAUSSIAN,
    EXPONENTIAL_RECOVERY,
    NO_FUNCTION = 20,
    OPTICAL_DENSITY
};

static double unit_of(vx_fields *f, const char *key, double absent, const char *path,
                      const voxcl_listener *listener) {
    const char *unit = vx_field_text(f, key);
    return unit ? vx_millimetres(unit, path, listener) : absent;
}

vx_tiff_stack vx_imagej_parse(const char *description, const char *path,
                              const voxcl_listener *listener) {
    vx_fields *f = &(vx_fields){.lines = description};
    vx_tiff_stack stack = {
        {vx_field_count(f, "channels"), vx_field_count(f, "slices"), vx_field_count(f, "frames")},
        {0, 1, 2},
        .frame_step = vx_field_seconds(f, "finterval", "tunit"),
        .writer = VX_TIFF_IMAGEJ};
    if (!vx_field_text(f, "slices") && !vx_field_text(f, "frames"))
        stack.count[1] = vx_field_count(f, "images") / stack.count[0];
    /* Programs that copy the description of a stack leave it with no counts that hold. */
    if (!vx_field_text(f, "images"))
        memset(stack.count, 0, sizeof stack.count);
    stack.unit[0] = unit_of(f, "unit", 0, path, listener);
    stack.unit[1] = unit_of(f, "yunit", stack.unit[0], path, listener);
    const double z_unit = unit_of(f, "zunit", stack.unit[0], path, listener),
                 z_step = vx_field_number(f, "spacing");
    /* ImageJ leaves out a spacing of 1. */
    stack.spacing[2] = (z_step > 0 ? z_step : stack.count[1] > 1) * (z_unit > 0 ? z_unit : 1);
    vx_calibration *calibration = &stack.calibration;
    calibration->function = (int)fmin(vx_field_number(f, "cf"), 1000);
    calibration->is_given = vx_field_text(f, "cf") && calibration->function != NO_FUNCTION;
    for (size_t n = 0; n < VX_COUNT(calibration->c); n++)
        calibration->c[n] = vx_field_signed(f, (const char[]){'c', (char)('0' + n), '\0'});
    return stack;
}

bool vx_imagej_knows(const vx_calibration *calibration) {
    return calibration->function <= EXPONENTIAL_RECOVERY ||
           calibration->function == OPTICAL_DENSITY;
}

/* Where a function has a pole, the value is the one that ImageJ shows. */
double vx_imagej_value(const vx_calibration *calibration, double x) {
    const double a = calibration->c[0], b = calibration->c[1], c = calibration->c[2],
                 d = calibration->c[3];
    switch (calibration->function) {
    case EXPONENTIAL:
        return a * exp(b * x);
    case POWER:
        return a * pow(x, b);
    case LOGARITHM:
        return a * (x == 0 ? -1000 : log(b * x));
    case RODBARD:
        return d + (a - d) / (1 + pow(x / c, b));
    case GAMMA_VARIATE:
        return x > a ? b * pow(x - a, c) * exp((a - x) / d) : 0;
    case SHIFTED_LOGARITHM:
        return x > c ? a + b * log(x - c) : NAN;
    case INVERSE_RODBARD:
        return x >= a && x < d ? c * pow((x - a) / (d - x), 1 / b) : 0;
    case EXPONENTIAL_WITH_OFFSET:
        return a * exp(-b * x) + c;
    case GAUSSIAN:
        return a + (b - a) * exp(-(x - c) * (x - c) / (2 * d * d));
    case EXPONENTIAL_RECOVERY:
        return a * (1 - exp(-b * x)) + c;
    case OPTICAL_DENSITY:
        return log10(255 / fmax(255 - x, 0.5));
    default: /* the polynomials, whose further coefficients are absent */
        return a + x * (b + x * (c + x * (d + x * calibration->c[4])));
    }
}
