/* One axis of the cubic B-spline's prefilter, whose taps are sqrt(3) * pole^|k|. The first one left
 * out weighs 6e-8. */
#define RADIUS 12
#define POLE -0.2679491924311228f

kernel void filter_axis(global const IN_T *in, global float *out, long stride, int length,
                        long count) {
    const long at = get_global_id(0);
    if (at >= count)
        return;
    const int index = (int)(at / stride % length), period = max(2 * length - 2, 1);
    const float centre = (float)in[at];
    float sum = 0;
    for (int k = RADIUS; k > 0; k--) {
        for (int side = -k; side <= k; side += 2 * k) {
            const int folded = (int)abs(index + side) % period;
            const int other = folded < length ? folded : period - folded;
            const float value = (float)in[at + (other - index) * stride];
            /* The centre stands in for a NaN or infinity, which must not spread. */
            sum += isfinite(value) ? value - centre : 0;
        }
        sum *= POLE;
    }
    out[at] = isfinite(centre) ? centre + 1.7320508075688772f * sum : centre;
}
