/* Z-scores. A work item does RUN values: neighbours on a CPU, and a work group apart on a GPU. */

kernel void normalise(global const in_t *restrict input, global out_t *restrict output,
                      global const real *restrict table, const vx_normalise_args args) {
    const int apart = VX_CPU ? 1 : get_local_size(0);
    const int first =
        get_group_id(0) * get_local_size(0) * RUN + get_local_id(0) * (VX_CPU ? RUN : 1);
    const int count = VX_CPU ? min(RUN, (int)args.count - first) : RUN;
    input += args.input_offset;
    output += args.output_offset;
    for (int n = 0; n < count; n++) {
        const int at = first + n * apart;
        global const real *z = table + at % COMPONENTS * VX_Z_NUMBERS;
        const real low = z[VX_Z_LOW], high = z[VX_Z_HIGH];
        const real value = to_real(input[VX_CPU ? at : min(at, (int)args.count - 1)]);
        const real clipped = value < low ? low : value > high ? high : value;
        if (VX_CPU || at < args.count)
            output[at] = from_real((clipped - z[VX_Z_MEAN] - z[VX_Z_MEAN_REST]) * z[VX_Z_SCALE]);
    }
}
