/* From mass thicknesses to pixel values, eight energies at a time. */

VX_INLINE float sum_of(float8 values) {
    const float4 halves = values.lo + values.hi;
    return (halves.x + halves.y) + (halves.z + halves.w);
}

VX_INLINE float least_of(float8 values) {
    const float4 halves = min(values.lo, values.hi);
    return min(min(halves.x, halves.y), min(halves.z, halves.w));
}

VX_INLINE float8 exponents(global const float *ray, global const float8 *block,
                           const vx_detector_args *args) {
    float8 sum = 0;
    for (int m = 0; m < args->materials; m++)
        sum = VX_MADD((float8)ray[m * args->material_stride], block[VX_ROW_MATERIALS + m], sum);
    return sum;
}

/* Beer-Lambert transmission for each emitted photon, times exp(`shift`) against underflow. */
typedef struct arrival {
    float shift, photons, signal, squared_signal;
} arrival;

VX_INLINE arrival transmit(global const float *rays, global const float8 *table,
                           const vx_detector_args *args) {
    float8 photons = 0, signal = 0, squared = 0, unattenuated = 0;
    float shift = FLT_MAX;
    for (int b = 0; b < args->blocks; b++, table += VX_ROW_MATERIALS + args->materials) {
        const float8 share = table[VX_ROW_SHARE], gain = table[VX_ROW_GAIN];
        float8 passed = 0;
        for (int r = 0; r < args->rays; r++) {
            const float8 exponent = exponents(rays + r * args->ray_stride, table, args);
            const float least = least_of(exponent);
            if (least < shift) {
                const float factor = exp(least - shift);
                passed *= factor, photons *= factor, signal *= factor, squared *= factor;
                shift = least;
            }
            passed += exp(shift - exponent);
        }
        passed *= share;
        photons += passed;
        signal = VX_MADD(passed, gain, signal);
        squared = VX_MADD(passed * gain, gain, squared);
        unattenuated = VX_MADD(share * (float)args->rays, gain, unattenuated);
    }
    /* Summed as the signal is, so that a ray through nothing gives exactly 1. */
    const float full = sum_of(unattenuated), sum = sum_of(signal);
    return (arrival){shift, sum_of(photons) / full, sum == full ? 1 : sum / full,
                     sum_of(squared) / full};
}

/* Draws each energy's photons. */
VX_INLINE float count_few(global const float *rays, global const float8 *table,
                          const vx_detector_args *args, float wait, ulong *state) {
    float signal = 0;
    for (int b = 0; b < args->blocks; b++, table += VX_ROW_MATERIALS + args->materials) {
        float8 passed = 0;
        for (int r = 0; r < args->rays; r++)
            passed += exp(-exponents(rays + r * args->ray_stride, table, args));
        float means[VX_BLOCK_ENERGIES];
        vstore8(passed * table[VX_ROW_SHARE] * (args->photons / (float)args->rays), 0, means);
        global const float *gains = (global const float *)(table + VX_ROW_GAIN);
        for (int e = 0; e < VX_BLOCK_ENERGIES; e++)
            signal += gains[e] * count_arrivals(means[e], &wait, state);
    }
    return signal;
}

VX_INLINE float noisy_signal(arrival arrived, global const float *rays, global const float8 *table,
                             const vx_detector_args *args, ulong state) {
    const float mean = args->photons * arrived.photons * exp(-arrived.shift);
    if (mean < FEW_PHOTONS) {
        float wait = -log(draw_uniform(&state));
        return args->gains_differ ? count_few(rays, table, args, wait, &state)
                                  : count_arrivals(mean, &wait, &state);
    }
    const float count = draw_poisson(mean, &state);
    if (!args->gains_differ)
        return count;
    /* The sum of so many photons' energies is nearly normal. */
    const float gain = arrived.signal / arrived.photons;
    const float variance = fmax(arrived.squared_signal / arrived.photons - gain * gain, 0.0f);
    return fmax(count * gain + sqrt(count * variance) * draw_normal(&state), 0.0f);
}

kernel void detect(global const float *thickness, global const float8 *table, global float *output,
                   vx_detector_args args) {
    const long pixel = args.first + get_global_id(0);
    if (pixel >= args.end)
        return;
    const long row = pixel / args.size[0], view = row / args.size[1];
    const long u = pixel - row * args.size[0], v = row - view * args.size[1];
    global const float *rays = thickness + args.offset + pixel * args.pixel_stride;
    const arrival arrived = transmit(rays, table, &args);
    float value;
    if (args.photons > 0) {
        const long index =
            args.scan_offset + u + v * args.scan_stride[0] + view * args.scan_stride[1];
        value = noisy_signal(arrived, rays, table, &args, start_sequence(args.seed, index));
        /* Half a photon stands in for none, whose logarithm would be infinite. */
        if (!args.gives_counts)
            value = log(args.photons / fmax(value, 0.5f));
    } else {
        value = args.gives_counts ? arrived.signal * exp(-arrived.shift)
                                  : arrived.shift - log(arrived.signal);
    }
    output[args.output_offset + u + v * args.output_stride[0] + view * args.output_stride[1]] =
        value;
}
