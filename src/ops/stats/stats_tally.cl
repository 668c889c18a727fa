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

VX_INLINE ulong load_key(global const uchar *data, long at, const vx_key_coding coding) {
    const ulong bits = coding.bytes == 4   ? ((global const uint *)data)[at]
                       : coding.bytes == 2 ? ((global const ushort *)data)[at]
                       : coding.bytes == 1 ? data[at]
                       : coding.bytes == 8 ? ((global const ulong *)data)[at]
                                           : 0;
    const ulong negative = -(ulong)((bits & coding.sign) != 0);
    return coding.mantissa_bits ? ((bits & (coding.sign - 1)) ^ negative) - negative + coding.sign
                                : bits ^ coding.sign;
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

/* Of `count` intervals from `at`, the one that holds the key, or -1. */
VX_INLINE int find_interval(global const vx_interval *intervals, int at, int count, ulong key) {
    if (count == 0)
        return -1;
    for (; count > 1; count -= count / 2)
        at += count / 2 & -(int)(intervals[at + count / 2].first <= key);
    return key - intervals[at].first <= intervals[at].last - intervals[at].first ? at : -1;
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

kernel void tally(global const uchar *input, global const uchar *labels,
                  global const vx_interval *intervals, global uint *tables, vx_tally_args args) {
    const vx_span span = args.span;
    global uint *table = tables + get_group_id(0) % args.copies * args.copy_words;
    ulong label = 0, sums[VX_SUM_DIGITS] = {0};
    int first = 0, count = -1, held = 0;
    for (long start = (long)get_global_id(0) * args.run; start < span.count;
         start += (long)get_global_size(0) * args.run)
        for (long v = start, end = min(start + args.run, (long)span.count); v < end; v++) {
            const ulong own = load_key(labels, span.label_offset + v, span.label_coding);
            if (own != label || count < 0) {
                label = own;
                first = count_below(intervals, args.intervals, label, false);
                count = count_below(intervals, args.intervals, label, true) - first;
            }
            const ulong key = load_key(input, span.offset + v * span.stride, span.coding);
            const int at = find_interval(intervals, first, count, key);
            if (at < 0)
                continue;
            global const vx_interval *interval = intervals + at;
            const int scale = (int)interval->scale;
            const int bin = args.sums ? 0 : (int)((key - interval->first) >> scale);
            const int word = at * args.width + min(bin, args.width - 1);
            if (VX_CPU && !args.sums) {
                table[word]++;
                continue;
            }
            /* Neighbours mostly share their word, so few voxels cost an atomic operation. */
            if (word != held)
                flush(table + held, sums);
            held = word;
            if (args.sums)
                add_distance(sums, fixed_point(key, span.coding, scale) - interval->origin);
            else
                sums[0]++;
        }
    flush(table + held, sums);
}
