#include "ops/stats/keys.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"

vx_key_coding vx_key_coding_of(voxcl_type type) {
    const vx_type_traits *traits = vx_type(type);
    const int digits = type == VOXCL_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return (vx_key_coding){(uint64_t)traits->is_signed << (8 * traits->size - 1),
                           (int32_t)traits->size, traits->is_float ? digits - 1 : 0};
}

static uint64_t magnitude_of(const vx_key_coding *coding, uint64_t key) {
    return key < coding->sign ? coding->sign - key : key - coding->sign;
}

long double vx_key_value(voxcl_type type, uint64_t key) {
    const vx_key_coding coding = vx_key_coding_of(type);
    const uint64_t magnitude = magnitude_of(&coding, key);
    double real = 0;
    if (coding.mantissa_bits)
        vx_cast(&real, VOXCL_FLOAT64, &magnitude, type, 1, VOXCL_ROUND_NEAREST);
    const long double size = coding.mantissa_bits ? real : (long double)magnitude;
    return key < coding.sign ? -size : size;
}

/* The first key of the interval whose value is above `bound`. The last one's must be. */
static uint64_t first_above(const vx_interval *interval, voxcl_type type, double bound) {
    uint64_t low = interval->first, high = interval->last;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if ((double)vx_key_value(type, middle) > bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool vx_interval_narrow(vx_interval *interval, voxcl_type type, double low, double high) {
    const double highest = (double)vx_key_value(type, interval->last);
    if (highest < low)
        return false;
    interval->first = first_above(interval, type, nextafter(low, -INFINITY));
    if ((double)vx_key_value(type, interval->first) > high)
        return false;
    if (highest > high)
        interval->last = first_above(interval, type, high) - 1;
    return true;
}

long double vx_interval_for_sums(vx_interval *interval, voxcl_type type) {
    const vx_key_coding coding = vx_key_coding_of(type);
    interval->origin = interval->first;
    if (!coding.mantissa_bits)
        return 1;
    const uint64_t largest =
        VX_MAX(magnitude_of(&coding, interval->first), magnitude_of(&coding, interval->last));
    const int bias = (type == VOXCL_FLOAT32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
    interval->scale = (int64_t)VX_MAX(largest >> coding.mantissa_bits, 1);
    const int exponent = (int)interval->scale - bias - VX_FRACTION_BITS;
    interval->origin = (uint64_t)(int64_t)ldexpl(vx_key_value(type, interval->first), -exponent);
    return ldexpl(1, exponent);
}
