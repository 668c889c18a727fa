/* A work item takes RUN values of a row through all stages. STAGE is now the last one's number. */

#if VX_CPU
/* With several stages the compiler vectorises this loop, and each stage does one value. */
VX_INLINE int run_item(global const S0_IN_T *input, global out_t *output, stretch s,
                       const vx_pointwise_args *args) {
    if (STAGES == 1)
        return run_stages(input + s.first, output + s.first, &s, args);
    const long end = s.first + s.count;
    int fit = 1;
    /* Each stage waits for the one before, so several vectors must be under way at once. */
#pragma clang loop vectorize_width(16) interleave_count(8)
    for (s.count = 1; s.first < end; s.first++)
        fit &= run_stages(input + s.first, output + s.first, &s, args);
    return fit;
}
#else
VX_INLINE int run_item(global const S0_IN_T *input, global out_t *output, stretch s,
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
        const int fit = run_stages(loaded.at, result.at, &s, args);
        *(global VX_JOIN(OUT_T, RUN) *)(output + s.first) = result.all;
        return fit;
    }
    EACH_VALUE(i, RUN)
        loaded.at[i] = input[s.first + min(i, s.count - 1)];
    const int fit = run_stages(loaded.at, result.at, &s, args);
    EACH_VALUE(i, RUN)
        if (i < s.count)
            output[s.first + i] = result.at[i];
    return fit;
}
#endif

kernel void pointwise(global const S0_IN_T *input, global out_t *output, global const void *other0,
                      global const void *other1, global const void *other2, global int *flags,
                      vx_pointwise_args args) {
    const long first = (long)get_global_id(0) * RUN;
    const stretch s = {
        first, (int)min(args.length - first, (long)RUN), false, {other0, other1, other2}};
    if (first < args.length &&
        !run_item(input + row_offset(args.input), output + row_offset(args.output), s, &args))
        atomic_or(flags + get_group_id(0) % VX_FLAGS, 1);
}
