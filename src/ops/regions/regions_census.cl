/* Finds the labels of an image, and the box of each. */

/* `low` and `high` are the first and last voxels. */
static void enter(volatile global vx_census_slot *table, uint slots, global int *flags, int label,
                  int4 low, int4 high) {
    const int at = slot_of((volatile global int *)table, slots, sizeof *table / sizeof(int),
                           VX_LONGEST_PROBE, label);
    if (at < 0) {
        atomic_or(flags + VX_FOUND_TABLE_FULL, 1);
        return;
    }
    const int inverted_start[] = {INT_MAX - low.x, INT_MAX - low.y, INT_MAX - low.z};
    const int end[] = {high.x + 1, high.y + 1, high.z + 1};
    VX_EACH(a, 3) {
        if (PEEK(&table[at].inverted_start[a]) < inverted_start[a])
            atomic_max(&table[at].inverted_start[a], inverted_start[a]);
        if (PEEK(&table[at].end[a]) < end[a])
            atomic_max(&table[at].end[a], end[a]);
    }
}

kernel void regions_census(global const in_t *restrict input, global const vx_word *restrict words,
                           global vx_census_slot *table, global int *flags, const vx_box_args args,
                           const uint slots) {
    const int4 start = (int4)(args.start[0], args.start[1], args.start[2], 0);
    int held = 0, bad = 0;
    int4 low = 0, high = 0;
    EACH_TASK(w, WORDS(args)) {
        const vx_word word = words[w];
        EACH_BIT(bit, part_starts(word)) {
            const int4 voxel = WORD_START(args, w) + (int4)(bit, 0, 0, 0);
            const int label = label_of(input[AT(args.in, voxel)], &bad);
            if (label != held) {
                if (held)
                    enter(table, slots, flags, held, start + low, start + high);
                held = label;
                low = high = voxel;
            }
            low = min(low, voxel);
            high = max(high, voxel + (int4)(part_length(word, bit) - 1, 0, 0, 0));
        }
    }
    if (held)
        enter(table, slots, flags, held, start + low, start + high);
}
