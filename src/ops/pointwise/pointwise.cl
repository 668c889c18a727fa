/* A work item takes RUN values of a row through all stages, STRETCH of them at a time. STAGE is now
 * the last stage's number. */

#if VX_CPU
VX_INLINE void run_item(global const S0_IN_T *input, global out_t *output, stretch s,
                        const vx_pointwise_args *args) {
    for (const long end = s.first + s.count; s.first < end; s.first += STRETCH) {
        s.count = (int)min(end - s.first, (long)STRETCH);
        run_stages(input + s.first, output + s.first, &s, args);
    }
}
#else
VX_INLINE void run_item(global const S0_IN_T *input, global out_t *output, stretch s,
                        const vx_pointwise_args *args) {
    long offsets = row_offset(args->input) | row_offset(args->output);
    for (int n = 0; n < OTHERS; n++)
        offsets |= row_offset(args->others[n]);
    LANES(S0_IN_T) loaded;
    LANES(OUT_T) result;
    /* Each branch has all stages, so that the loads of all images are under way together. */
    if (s.count == RUN && offsets % RUN == 0) {
        s.aligned = true;
        loaded.all = *(global const VX_JOIN(S0_IN_T, RUN) *)(input + s.first);
        run_stages(loaded.at, result.at, &s, args);
        *(global VX_JOIN(OUT_T, RUN) *)(output + s.first) = result.all;
        return;
    }
    EACH_VALUE(i, RUN) loaded.at[i] = input[s.first + min(i, s.count - 1)];
    run_stages(loaded.at, result.at, &s, args);
    EACH_VALUE(i, RUN) if (i < s.count) output[s.first + i] = result.at[i];
}
#endif

kernel void pointwise(global const S0_IN_T *input, global out_t *output, global const void *other0,
                      global const void *other1, global const void *other2, global int *flags,
                      vx_pointwise_args args) {
    const long first = (long)get_global_id(0) * RUN;
    const stretch s = {
        first, (int)min(args.length - first, (long)RUN), false, {other0, other1, other2}, flags};
    if (first < args.length)
        run_item(input + row_offset(args.input), output + row_offset(args.output), s, &args);
}
