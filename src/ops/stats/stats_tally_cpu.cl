/* A CPU's tally. Each work item has a table to itself. Types are arguments, so one program serves
 * every image and label map. */

/* Each step is taken for a block of values, so that the steps overlap and vectorise. */
#define BLOCK 256
#define FEW_INTERVALS 8 /* quicker to try in turn than to search */
#define EACH(i, from, to) for (int i = from; i < to; i++)

VX_INLINE void load_keys(ulong keys[BLOCK], int count, global const uchar *data, long at,
                         long stride, const vx_key_coding coding) {
    if (coding.bytes == 1)
        EACH(i, 0, count) keys[i] = data[at + i * stride];
    else if (coding.bytes == 2)
        EACH(i, 0, count) keys[i] = ((global const ushort *)data)[at + i * stride];
    else if (coding.bytes == 4)
        EACH(i, 0, count) keys[i] = ((global const uint *)data)[at + i * stride];
    else
        EACH(i, 0, count) keys[i] = ((global const ulong *)data)[at + i * stride];
    EACH(i, 0, count) keys[i] = key_of(keys[i], coding);
}

VX_INLINE bool holds(const vx_interval interval, ulong key) {
    return key - interval.first <= interval.last - interval.first;
}

VX_INLINE uint add_to_word(global uint *word, uint amount) {
    const uint before = *word;
    *word = before + amount;
    return before;
}

VX_INLINE void sum_keys(global uint *words, const ulong keys[BLOCK], int from, int to,
                        const vx_interval interval, const vx_key_coding coding) {
    ulong halves[HALVES] = {0};
    EACH(i, from, to) {
        const ulong distance =
            fixed_point(keys[i], coding, (int)interval.exponent) - interval.origin;
        add_distance(halves, holds(interval, keys[i]) ? distance : 0);
    }
    const ulong amounts[] = AMOUNTS_OF(halves);
    ADD_AMOUNTS(add_to_word, words, 1, amounts);
}

VX_INLINE void bound_keys(global uint *words, const ulong keys[BLOCK], int from, int to,
                          const vx_interval interval, int shift) {
    uint count = words[0], lowest = ~words[1], highest = words[2];
    EACH(i, from, to) {
        const uint bin = (uint)((keys[i] - interval.first) >> shift);
        const uint held = -(uint)holds(interval, keys[i]);
        count -= held;
        lowest = (bin | ~held) < lowest ? bin | ~held : lowest;
        highest = (bin & held) > highest ? bin & held : highest;
    }
    words[0] = count;
    words[1] = ~lowest;
    words[2] = highest;
}

VX_INLINE void count_keys(global uint *words, const ulong keys[BLOCK], int from, int to,
                          global const vx_interval *intervals, int count, int width, int shift) {
    uint at[BLOCK];
    EACH(i, from, to) at[i] = 0;
    if (count <= FEW_INTERVALS)
        for (int other = 1; other < count; other++) {
            const ulong first = intervals[other].first;
            EACH(i, from, to) at[i] += first <= keys[i];
        }
    else
        for (; count > 1; count -= count / 2)
            EACH(i, from, to) at[i] += count / 2 * (intervals[at[i] + count / 2].first <= keys[i]);
    EACH(i, from, to) {
        const vx_interval interval = intervals[at[i]];
        const uint bin = (uint)((keys[i] - interval.first) >> shift);
        words[at[i] * width + (bin & (width - 1))] += holds(interval, keys[i]);
    }
}

kernel void tally(global const uchar *input, global const uchar *labels,
                  global const vx_interval *intervals, global uint *tables, vx_tally_args args) {
    const vx_span span = args.span;
    const bool labelled = span.label_coding.bytes != 0;
    const long start = (long)get_global_id(0) * args.run;
    const long end = min(start + args.run, (long)span.count);
    ulong keys[BLOCK], names[BLOCK], label = 0;
    int first = 0, count = -1; /* of the label's intervals */
    for (long v = start; v < end; v += BLOCK) {
        const int size = (int)min(end - v, (long)BLOCK);
        load_keys(keys, size, input, span.offset + v * span.stride, span.stride, span.coding);
        if (labelled)
            load_keys(names, size, labels, span.label_offset + v, 1, span.label_coding);
        for (int from = 0, to; from < size; from = to) {
            const ulong name = labelled ? names[from] : 0;
            for (to = labelled ? from + 1 : size; to < size && names[to] == name;)
                to++;
            if (name != label || count < 0)
                count = find_label(intervals, args.intervals, label = name, args.kind, &first);
            if (count == 0)
                continue;
            global uint *words = tables + get_global_id(0) * args.pitch + first * args.width;
            if (args.kind == VX_TALLY_SUMS)
                sum_keys(words, keys, from, to, intervals[first], span.coding);
            else if (args.kind == VX_TALLY_EXTREMES)
                bound_keys(words, keys, from, to, intervals[first], args.shift);
            else
                count_keys(words, keys, from, to, intervals + first, count, args.width, args.shift);
        }
    }
}
