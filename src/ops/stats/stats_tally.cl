/* What the tallies of a CPU and of a GPU share. */

VX_INLINE ulong key_of(ulong bits, const vx_key_coding coding) {
    return coding.mantissa_bits && bits & coding.sign ? 2 * coding.sign - bits : bits ^ coding.sign;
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

/* Gives how many intervals a label has, and the `first`. */
VX_INLINE int find_label(global const vx_interval *intervals, int count, ulong label, int kind,
                         int *first) {
    /* Labels are often numbered without gaps. */
    *first = (int)min(label - intervals->label, (ulong)count - 1);
    if (kind != VX_TALLY_COUNTS && intervals[*first].label == label)
        return 1;
    *first = count_below(intervals, count, label, false);
    if (kind != VX_TALLY_COUNTS)
        return *first < count && intervals[*first].label == label;
    return count_below(intervals, count, label, true) - *first;
}

#define UNROLL _Pragma("unroll")

/* Sums of the low and high halves: of distances, and of the three products in their squares. */
#define HALVES 8

VX_INLINE void add_distance(ulong halves[HALVES], ulong distance) {
    const ulong low = (uint)distance, high = distance >> 32;
    const ulong terms[] = {distance, low * low, low * high, high * high};
    UNROLL for (int t = 0; t < HALVES / 2; t++) {
        halves[2 * t] += (uint)terms[t];
        halves[2 * t + 1] += terms[t] >> 32;
    }
}

/* What those add to each word of the sums. */
#define AMOUNTS_OF(h) \
    { h[0], h[1], 0, h[2], h[3] + 2 * h[4], 2 * h[5] + h[6], h[7], 0 }

/* `add` adds to a word, and gives what it held. Neither number carries out of its last word. */
#define ADD_AMOUNTS(add, words, apart, amounts)                           \
    do {                                                                  \
        ulong carry = 0;                                                  \
        UNROLL for (int w = 0; w < VX_MOMENT_WORDS; w++) {                \
            carry = (w == VX_SUM_WORDS ? 0 : carry >> 32) + (amounts)[w]; \
            carry += add((words) + w * (apart), (uint)carry);             \
        }                                                                 \
    } while (0)
