/* Writes the voxels of a forest's components. */

#define FOREST_PARAMETERS                                                        \
    global const vx_word *restrict words, global const uint *restrict before,    \
        global const uint *restrict parents, global const uint *restrict places, \
        global const uint *restrict verdicts, const uint listed

/* That of the host for a component that it was told of, and else what its root holds. */
VX_INLINE uint verdict_on(uint run, global const uint *parents, global const uint *places,
                          global const uint *verdicts, uint listed) {
    while (parents[run] != run)
        run = parents[run];
    return places[run] - 1 < listed ? verdicts[places[run] - 1] : places[run];
}

/* The verdict on each voxel of a task; 0 in the background. */
VX_INLINE VECTOR(uint)
    span_verdicts(uint task, global const vx_word *words, global const uint *before,
                  global const uint *parents, global const uint *places,
                  global const uint *verdicts, uint listed) {
    const vx_word word = words[task / SPANS];
    const uint first = task % SPANS * LANES, earlier = before[task / SPANS];
    const VECTOR(uint) bits = first + LANE_NUMBERS;
    VECTOR(uint) result = 0;
    EACH_BIT(bit, word.foreground & (word.edges | 1U << first) & SPAN_BITS(task)) {
        const uint verdict =
            verdict_on(run_at(word, earlier, bit), parents, places, verdicts, listed);
        result = bits >= bit ? verdict : result;
    }
    return result & -((VECTOR(uint))word.foreground >> bits & 1);
}

/* Of the launch's box, whose first word is `first_word` of the forest. */
kernel void paint_verdicts(FOREST_PARAMETERS, global uint *restrict output, const vx_box_args args,
                           const uint first_word) {
    EACH_TASK(task, WORDS(args) * SPANS) {
        const int4 voxel = SPAN_START(args, task);
        const VECTOR(uint) numbers = span_verdicts(first_word * SPANS + task, words, before,
                                                   parents, places, verdicts, listed);
        STORE_SPAN(uint, output + AT(args.out, voxel), numbers, args.size[0] - voxel.x);
    }
}

#if !SEEKS_HOLES
/* The verdict is 1 for a component that stays. */
kernel void paint_kept(FOREST_PARAMETERS, global const in_t *restrict input,
                       global in_t *restrict output, const vx_box_args args) {
    EACH_TASK(task, WORDS(args) * SPANS) {
        const int4 voxel = SPAN_START(args, task);
        const int count = args.size[0] - voxel.x;
        const VECTOR(uint) stays =
            span_verdicts(task, words, before, parents, places, verdicts, listed);
        global const in_t *values = input + AT(args.in, voxel);
        in_t last[LANES];
        if (count < LANES)
            VX_EACH(n, LANES)
        last[n] = n < count ? values[n] : 0;
        const VECTOR(IN_T) kept = VX_CONVERT(VECTOR(IN_T), stays) *
                                  (count < LANES ? VX_LOAD(private, IN_T, LANES, last)
                                                 : VX_LOAD(global, IN_T, LANES, values));
        STORE_SPAN(IN_T, output + AT(args.out, voxel), kept, count);
    }
}
#else
/* The verdict is the hole's size, and 0 for the outside. The output starts as the input. A voxel in
 * the holes of several labels goes to the smallest hole, whose size `smallest` keeps. */
kernel void paint_holes(FOREST_PARAMETERS, global const in_t *restrict input,
                        global in_t *restrict output, global uint *restrict smallest,
                        const vx_box_args args, const ulong label_bits) {
    int bad = 0;
    EACH_TASK(w, WORDS(args)) {
        const vx_word word = words[w];
        EACH_BIT(bit, part_starts(word)) {
            const uint size =
                verdict_on(run_at(word, before[w], bit), parents, places, verdicts, listed);
            int4 voxel = WORD_START(args, w) + (int4)(bit, 0, 0, 0);
            for (uint left = size ? part_length(word, bit) : 0; left > 0; left--, voxel.x++)
                if (!label_of(input[AT(args.in, voxel)], &bad) &&
                    (!smallest || !label_of(output[AT(args.out, voxel)], &bad) ||
                     size < smallest[AT(args.extra, voxel)])) {
                    output[AT(args.out, voxel)] = (in_t)label_bits;
                    if (smallest)
                        smallest[AT(args.extra, voxel)] = size;
                }
        }
    }
}
#endif
