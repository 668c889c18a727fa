/* A GPU's tally. If LABELLED, labels are loaded as the unsigned LABEL_T, and fit a NAME. With
 * IN_LOCAL a work group gathers in local memory, where the copies of its table are interleaved.
 * Otherwise all share one table in global memory.
 *
 * A work item goes down a column of the image, so that its label seldom changes, and takes DEPTH
 * values at a time. */

/* An interval's first key, and how far its last is from that. */
typedef VX_JOIN(WORD, 2) ends;

#define ENDS(interval) ((ends)((interval).first, (interval).last - (interval).first))

#if IN_LOCAL
#define TABLE local
#define COPIES args.copies
#define ENDS_OF(own, at) own->bounds[at]
#else
#define TABLE global
#define COPIES 1
#define ENDS_OF(own, at) ENDS(own->intervals[at])
#endif

/* The bound is a constant even before inlining, so that arrays stay in registers. */
#define EACH(i, count) UNROLL for (int i = 0; i < DEPTH; i++) if (i < (count))

/* What a work item knows of its label, and has gathered for `word` of its table. */
typedef struct {
    global const vx_interval *intervals;
    local const ends *bounds;
    TABLE uint *table;
    vx_key_coding coding;
    NAME name;
    int first, count; /* of the label's intervals */
    vx_interval interval;
    int word;
    uint values, lowest, highest;
    ulong halves[HALVES];
} gathering;

VX_INLINE void flush(gathering *own, const vx_tally_args args, int kind) {
    TABLE uint *words = own->table + own->word * COPIES;
    if (kind == VX_TALLY_SUMS) {
        const ulong amounts[] = AMOUNTS_OF(own->halves);
        ADD_AMOUNTS(atomic_add, words, COPIES, amounts);
        UNROLL for (int h = 0; h < HALVES; h++) own->halves[h] = 0;
    } else if (own->values) {
        atomic_add(words, own->values);
        if (kind == VX_TALLY_EXTREMES) {
            atomic_max(words + COPIES, ~own->lowest);
            atomic_max(words + 2 * COPIES, own->highest);
        }
    }
    own->values = own->highest = 0;
    own->lowest = UINT_MAX;
}

VX_INLINE void turn_to(gathering *own, NAME name, const vx_tally_args args, int kind) {
    own->name = name;
    own->count = LABELLED ? find_label(own->intervals, args.intervals,
                                       key_of(name, args.span.label_coding), kind, &own->first)
                          : args.intervals;
    if (kind != VX_TALLY_COUNTS && own->count) {
        own->interval = own->intervals[own->first];
        own->word = own->first * args.width;
    }
}

/* These three take the values that are `chosen`. */
VX_INLINE void sum_values(gathering *own, const WORD *bits, const bool *chosen, int size) {
    const int exponent = (int)own->interval.exponent;
    /* Subnormal numbers, which a device may take for 0, must be too small to count. */
    if (FLOAT && BYTES == 4 && exponent > VX_FRACTION_BITS) {
        const float scale = as_float((2 * 127 + VX_FRACTION_BITS - exponent) << 23);
        const float lowest = (float)(long)own->interval.origin;
        EACH(i, size) {
            const float value = as_float((uint)bits[i]);
            const float scaled = chosen[i] & (fabs(value) < INFINITY) ? value * scale : lowest;
            add_distance(own->halves, (ulong)(long)scaled - own->interval.origin);
        }
        return;
    }
    const ends range = ENDS(own->interval);
    EACH(i, size) {
        const WORD key = key_of(bits[i], own->coding);
        const ulong distance = fixed_point(key, own->coding, exponent) - own->interval.origin;
        const bool counts = chosen[i] & (!FLOAT || key - range.x <= range.y);
        add_distance(own->halves, !counts ? 0 : FLOAT ? distance : (WORD)distance);
    }
}

VX_INLINE void bound_values(gathering *own, const WORD *bits, const bool *chosen, int size,
                            int shift) {
    const ends range = ENDS(own->interval);
    EACH(i, size) {
        const WORD distance = (WORD)key_of(bits[i], own->coding) - range.x;
        const uint bin = BYTES == 8 ? distance >> shift : distance;
        if (chosen[i] & (distance <= range.y)) {
            own->values++;
            own->lowest = min(own->lowest, bin);
            own->highest = max(own->highest, bin);
        }
    }
}

/* False if the guess is wrong for a key that any of the intervals could hold. */
VX_INLINE bool guess_intervals(const gathering *own, const WORD *bits, const WORD *keys, int size,
                               const vx_guess guess, uint *at, ends *found) {
    const ends last = ENDS_OF(own, own->first + own->count - 1);
    const WORD lowest = ENDS_OF(own, own->first).x, extent = last.x + last.y - lowest;
    bool wrong = false;
    EACH(i, size) {
        const float value = FLOAT ? as_float((uint)bits[i])
                                  : (float)(SIGNED_WORD)(keys[i] - (WORD)own->coding.sign);
        const uint place = convert_uint_sat((value - guess.low) * guess.slope);
        at[i] = own->first + min(place, own->count - 1U);
        found[i] = ENDS_OF(own, at[i]);
        wrong |= (keys[i] - found[i].x > found[i].y) & (keys[i] - lowest <= extent);
    }
    return !wrong;
}

VX_INLINE void count_values(gathering *own, const WORD *bits, const bool *chosen, int size,
                            const vx_tally_args args) {
    WORD keys[DEPTH];
    uint at[DEPTH];
    ends found[DEPTH];
    EACH(i, size) keys[i] = key_of(bits[i], own->coding);
    if ((FLOAT && BYTES == 8) || args.guess.slope == 0 ||
        !guess_intervals(own, bits, keys, size, args.guess, at, found)) {
        EACH(i, size) at[i] = own->first;
        for (uint left = own->count; left > 1; left -= left / 2)
            EACH(i, size) {
                at[i] = ENDS_OF(own, at[i] + left / 2).x <= keys[i] ? at[i] + left / 2 : at[i];
            }
        EACH(i, size) found[i] = ENDS_OF(own, at[i]);
    }
    EACH(i, size) {
        const WORD distance = keys[i] - found[i].x;
        const int word = at[i] * args.width + ((uint)(distance >> args.shift) & (args.width - 1));
        const bool counts = chosen[i] & (distance <= found[i].y);
        if (IN_LOCAL) {
            /* Counting the misses past the table's end is quicker than a branch. */
            atomic_inc(own->table + (counts ? word : args.intervals * args.width) * COPIES);
        } else if (counts) {
            /* Global atomics are slow, and neighbours often share their word. */
            if (word != own->word)
                flush(own, args, VX_TALLY_COUNTS);
            own->word = word;
            own->values++;
        }
    }
}

/* Takes so many values, in a round for each of their labels. */
VX_INLINE void take(gathering *own, global const VALUE_T *input, global const LABEL_T *labels,
                    int size, const vx_tally_args args, int kind) {
    WORD bits[DEPTH];
    NAME names[DEPTH];
    EACH(i, size) {
        bits[i] = input[i * ((long)args.pitch * args.span.stride)];
        names[i] = LABELLED ? labels[i * args.pitch] : 0;
    }
    for (const NAME begun = own->name;;) {
        bool chosen[DEPTH];
        EACH(i, size) chosen[i] = !LABELLED || names[i] == own->name;
        if (own->count && kind == VX_TALLY_SUMS)
            sum_values(own, bits, chosen, size);
        else if (own->count && kind == VX_TALLY_EXTREMES)
            bound_values(own, bits, chosen, size, args.shift);
        else if (own->count)
            count_values(own, bits, chosen, size, args);
        /* The next higher name, counting round from the one begun with. */
        const NAME after = own->name + 1;
        NAME gap = begun - after;
        EACH(i, size) gap = min(gap, names[i] - after);
        if (!LABELLED || gap == begun - after)
            return;
        if (kind != VX_TALLY_COUNTS)
            flush(own, args, kind);
        turn_to(own, after + gap, args, kind);
    }
}

VX_INLINE void walk_column(gathering *own, global const VALUE_T *input,
                           global const LABEL_T *labels, const vx_tally_args args, int kind) {
    const int item = get_global_id(0);
    const long start = (long)(item / args.pitch) * args.run * args.pitch + item % args.pitch;
    if (start >= args.span.count)
        return;
    const long step = (long)args.pitch * args.span.stride;
    input += args.span.offset + start * args.span.stride;
    labels += args.span.label_offset + start;
    turn_to(own, LABELLED ? *labels : 0, args, kind);
    int left = min(args.run, (args.span.count - 1 - (int)start) / args.pitch + 1);
    for (; left >= DEPTH; left -= DEPTH, input += DEPTH * step, labels += DEPTH * args.pitch)
        take(own, input, labels, DEPTH, args, kind);
#pragma unroll 1
    for (; left > 0; left--, input += step, labels += args.pitch)
        take(own, input, labels, 1, args, kind);
    flush(own, args, kind);
}

/* Over the copies of a word. Neighbours begin in different banks. */
VX_INLINE ulong total_of(local const uint *table, int word, int copies, bool highest) {
    ulong total = 0;
#pragma unroll 1
    for (int c = 0; c < copies; c++) {
        const ulong amount = table[word * copies + ((c + get_local_id(0)) & (copies - 1))];
        total = highest ? max(total, amount) : total + amount;
    }
    return total;
}

/* Adds a work group's table to the global one. */
VX_INLINE void hand_in(global uint *totals, local const uint *table, const vx_tally_args args,
                       int kind) {
    const int step = kind == VX_TALLY_SUMS ? VX_MOMENT_WORDS : 1,
              words = args.intervals * args.width;
    for (int word = get_local_id(0) * step; word < words; word += get_local_size(0) * step) {
        const bool highest = kind == VX_TALLY_EXTREMES && word % args.width != 0;
        ulong amounts[VX_MOMENT_WORDS], any = 0;
        UNROLL for (int w = 0; w < VX_MOMENT_WORDS; w++) any |= amounts[w] =
            w < step ? total_of(table, word + w, args.copies, highest) : 0;
        if (any && kind == VX_TALLY_SUMS)
            ADD_AMOUNTS(atomic_add, totals + word, 1, amounts);
        else if (any && highest)
            atomic_max(totals + word, (uint)amounts[0]);
        else if (any)
            atomic_add(totals + word, (uint)amounts[0]);
    }
}

/* `room` holds the ends of the intervals, and then the table. */
VX_INLINE void tally(global const VALUE_T *input, global const LABEL_T *labels,
                     global const vx_interval *intervals, global uint *totals,
                     const vx_tally_args args, local ends *room, int kind) {
    gathering own = {intervals, room, .coding = args.span.coding, .lowest = UINT_MAX};
    own.coding.mantissa_bits = !FLOAT ? 0 : BYTES == 8 ? 52 : 23;
    if (FLOAT)
        own.coding.sign = 1UL << (8 * BYTES - 1);
#if IN_LOCAL
    const int item = get_local_id(0), items = get_local_size(0);
    local uint *table = (local uint *)(room + args.intervals);
    for (int i = item; kind == VX_TALLY_COUNTS && i < args.intervals; i += items)
        room[i] = ENDS(intervals[i]);
    for (int i = item; i < (args.intervals * args.width + 1) * args.copies; i += items)
        table[i] = 0;
    own.table = table + (item & (args.copies - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    walk_column(&own, input, labels, args, kind);
    barrier(CLK_LOCAL_MEM_FENCE);
    hand_in(totals, table, args, kind);
#else
    own.table = totals;
    walk_column(&own, input, labels, args, kind);
#endif
}

#define TALLY(name, kind)                                                                         \
    kernel void name(global const VALUE_T *restrict input, global const LABEL_T *restrict labels, \
                     global const vx_interval *restrict intervals, global uint *totals,           \
                     vx_tally_args args, local ends *room) {                                      \
        tally(input, labels, intervals, totals, args, room, kind);                                \
    }

TALLY(tally_counts, VX_TALLY_COUNTS)
TALLY(tally_sums, VX_TALLY_SUMS)
TALLY(tally_extremes, VX_TALLY_EXTREMES)
