/* Random numbers. Each pixel has a SplitMix64 sequence that starts from a hash of its index. */

#define GOLDEN_STEP 0x9e3779b97f4a7c15ul

/* Below this mean, photons are drawn one by one. */
#define FEW_PHOTONS 16

VX_INLINE ulong scramble(ulong bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ul;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebul;
    return bits ^ (bits >> 31);
}

VX_INLINE ulong start_sequence(ulong seed, long index) {
    return scramble(scramble(seed + GOLDEN_STEP) + (ulong)index * GOLDEN_STEP);
}

/* Never 0 or 1. */
VX_INLINE float draw_uniform(ulong *state) {
    *state += GOLDEN_STEP;
    return ((float)(uint)(scramble(*state) >> 41) + 0.5f) * 0x1p-23f;
}

VX_INLINE float draw_normal(ulong *state) {
    const float radius = sqrt(-2 * log(draw_uniform(state)));
    return radius * cospi(2 * draw_uniform(state));
}

/* Counts the arrivals of a Poisson process in its next `mean`. `wait` is the time to the first. */
VX_INLINE float count_arrivals(float mean, float *wait, ulong *state) {
    float count = 0;
    for (*wait -= mean; *wait < 0; count++)
        *wait -= log(draw_uniform(state));
    return count;
}

/* Hoermann's transformed rejection, for a mean of FEW_PHOTONS or more. The probability is
 * Stirling's, in terms of the excess over the mean so that float keeps its digits. Past a million,
 * where it would not, the distribution is normal to a skew of 0.001. */
VX_INLINE float draw_poisson(float mean, ulong *state) {
    const float spread = sqrt(mean), whole = floor(mean);
    if (!(mean < 1e6f))
        return whole + rint(mean - whole + spread * draw_normal(state));
    const float b = 0.931f + 2.53f * spread, a = 0.02483f * b - 0.059f;
    for (;;) {
        const float u = draw_uniform(state) - 0.5f, v = draw_uniform(state), edge = 0.5f - fabs(u);
        const float count = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.43f);
        if (edge >= 0.07f && v <= 0.9277f - 3.6224f / (b - 2))
            return count;
        if (count < 0 || (edge < 0.013f && v > edge))
            continue;
        const float excess = count - mean;
        const float log_chance = count == 0 ? -mean
                                            : excess - count * log1p(excess / mean) -
                                                  0.5f * log(2 * M_PI_F * count) - 1 / (12 * count);
        if (log(v * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (edge * edge) + b)) <= log_chance)
            return count;
    }
}
