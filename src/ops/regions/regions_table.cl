/* A hash table whose slots are `stride` ints, and begin with a key that is not 0. It starts zeroed.
 * Gives the key's slot, or -1 if that is not within so many probes. */
VX_INLINE int slot_of(volatile global int *table, uint slots, uint stride, uint probes, int key) {
    const uint hash = (uint)key * 2654435761U;
    for (uint at = mul_hi(hash, slots); probes > 0; probes--, at = at + 1 < slots ? at + 1 : 0) {
        int owner = PEEK(table + at * stride);
        if (owner == 0)
            owner = atomic_cmpxchg(table + at * stride, 0, key);
        if (owner == 0 || owner == key)
            return at;
    }
    return -1;
}
