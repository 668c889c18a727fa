/* Counts or sums the values in each of a sorted list of intervals. Types are arguments, so one
 * program serves every image and label map. */

/* On a CPU each work item has a table to itself. */
#if VX_CPU
VX_INLINE uint add_to_word(global uint *word, uint amount) {
    const uint before = *word;
    *word = before + amount;
    return before;
}
#else
#define add_to_word atomic_add
#endif

/* A CPU takes each step for a block of values, so that the steps overlap and vectorise. */
#define BLOCK (VX_CPU ? 256 : 1)
#define EACH(from, to) for (int i = VX_CPU ? from : 0; i < (VX_CPU ? to : 1); i++)

VX_INLINE void load_keys(ulong keys[BLOCK], int count, global const uchar *data, long at,
                         long stride, const vx_key_coding coding) {
    if (coding.bytes == 1)
        EACH(0, count) keys[i] = data[at + i * stride];
    else if (coding.bytes == 2)
        EACH(0, count) keys[i] = ((global const ushort *)data)[at + i * stride];
    else if (coding.bytes == 4)
        EACH(0, count) keys[i] = ((global const uint *)data)[at + i * stride];
    else
        EACH(0, count) keys[i] = ((global const ulong *)data)[at + i * stride];
    if (!coding.mantissa_bits) {
        EACH(0, count) keys[i] ^= coding.sign;
        return;
    }
    EACH(0, count)
    keys[i] = keys[i] & coding.sign ? 2 * coding.sign - keys[i] : keys[i] + coding.sign;
}

VX_INLINE ulong fixed_point(ulong key, const vx_key_coding coding, int largest_exponent) {
    const int bits = coding.mantissa_bits;
    if (!bits)
        return key;
    const ulong negative = -(ulong)(key < coding.sign);
    const ulong magnitude = ((key - coding.sign) ^ negative) - negative;
    const int exponent = max((int)(magnitude >> bits), 1);
    const ulong mantissa = magnitude - ((ulong)(exponent - 1) << bits);
    const ulong size =
        mantissa << (VX_FRACTION_BITS - bits) >> min(largest_exponent - exponent, 63);
    return (size ^ negative) - negative;
}

/* How many intervals have a lower label; with `or_equal`, that label too. */
VX_INLINE int count_below(global const vx_interval *intervals, int count, ulong label,
                          bool or_equal) {
    int low = 0;
    while (low < count) {
        const int middle = (low + count) / 2;
        if (intervals[middle].label < label || (or_equal && intervals[middle].label == label))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

VX_INLINE void add_distance(ulong sums[VX_SUM_DIGITS], ulong distance) {
    const ulong low = (uint)distance, high = distance >> 32;
    const ulong lows = low * low, mixed = low * high, highs = high * high;
    sums[0] += low;
    sums[1] += high;
    sums[2] += (uint)lows;
    sums[3] += (lows >> 32) + 2 * (ulong)(uint)mixed;
    sums[4] += 2 * (mixed >> 32) + (uint)highs;
    sums[5] += highs >> 32;
}

/* Moves what a work item has gathered to the table. A count is the first of the sums. */
VX_INLINE void flush(global uint *words, ulong sums[VX_SUM_DIGITS]) {
#pragma unroll
    for (int d = 0; d < VX_SUM_DIGITS; d++) {
        const uint low = (uint)sums[d];
        const uint carry = low && add_to_word(words + 2 * d, low) + low < low;
        const uint high = (uint)(sums[d] >> 32) + carry;
        if (high)
            add_to_word(words + 2 * d + 1, high);
        sums[d] = 0;
    }
}

/* What a work item has gathered for one word of its table. Neighbours mostly share their word, so
 * few voxels cost an atomic operation. */
typedef struct {
    global uint *table;
    int word;
    ulong sums[VX_SUM_DIGITS];
} gathering;

VX_INLINE void turn_to(gathering *own, int word) {
    if (word != own->word)
        flush(own->table + own->word, own->sums);
    own->word = word;
}

VX_INLINE bool holds(const vx_interval interval, ulong key) {
    return key - interval.first <= interval.last - interval.first;
}

VX_INLINE void sum_keys(gathering *own, const ulong keys[BLOCK], int from, int to,
                        const vx_interval interval, const vx_key_coding coding) {
    EACH(from, to) {
        const ulong distance = fixed_point(keys[i], coding, (int)interval.scale) - interval.origin;
        add_distance(own->sums, holds(interval, keys[i]) ? distance : 0);
    }
}

VX_INLINE void count_keys(gathering *own, const ulong keys[BLOCK], int from, int to,
                          global const vx_interval *intervals, int first, int count, int width) {
    int at[BLOCK];
    EACH(from, to) at[i] = first;
    for (; count > 1; count -= count / 2)
        EACH(from, to) at[i] += count / 2 * (intervals[at[i] + count / 2].first <= keys[i]);
    EACH(from, to) {
        const vx_interval interval = intervals[at[i]];
        const ulong bin = (keys[i] - interval.first) >> interval.scale;
        const int word = at[i] * width + (int)(bin & (width - 1));
        if (VX_CPU) {
            own->table[word] += holds(interval, keys[i]);
        } else if (holds(interval, keys[i])) {
            turn_to(own, word);
            own->sums[0]++;
        }
    }
}

kernel void tally(global const uchar *input, global const uchar *labels,
                  global const vx_interval *intervals, global uint *tables, vx_tally_args args) {
    const vx_span span = args.span;
    gathering own = {tables + get_group_id(0) % args.copies * args.copy_words, 0, {0}};
    ulong keys[BLOCK], names[BLOCK], label = 0;
    int first = 0, count = -1; /* of the label's intervals */
    for (long start = (long)get_global_id(0) * args.run; start < span.count;
         start += (long)get_global_size(0) * args.run)
        for (long v = start, end = min(start + args.run, (long)span.count); v < end; v += BLOCK) {
            const int size = VX_CPU ? (int)min(end - v, (long)BLOCK) : 1;
            const bool labelled = span.label_coding.bytes != 0;
            load_keys(keys, size, input, span.offset + v * span.stride, span.stride, span.coding);
            if (labelled)
                load_keys(names, size, labels, span.label_offset + v, 1, span.label_coding);
            for (int from = 0, to; from < size; from = to) {
                const ulong name = labelled ? names[from] : 0;
                for (to = labelled ? from + 1 : size; to < size && names[to] == name;)
                    to++;
                if (name != label || count < 0) {
                    label = name;
                    first = count_below(intervals, args.intervals, label, false);
                    count = count_below(intervals, args.intervals, label, true) - first;
                }
                if (count > 0 && args.sums) {
                    turn_to(&own, first * args.width);
                    sum_keys(&own, keys, from, to, intervals[first], span.coding);
                } else if (count > 0) {
                    count_keys(&own, keys, from, to, intervals, first, count, args.width);
                }
            }
        }
    flush(own.table + own.word, own.sums);
}
