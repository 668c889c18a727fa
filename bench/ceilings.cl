/* The least that a device can do: move bytes, and multiply and add. */

/* A GPU's work item takes one quad, and a CPU's a long run of them. */
kernel void copy(global const float *from, global float *to, int quads) {
    const size_t first = get_global_id(0) * quads;
    for (size_t q = first; q < first + quads; q++)
        ((global float4 *)to)[q] = ((global const float4 *)from)[q];
}

/* CHAINS independent vectors of eight keep the units full. */
kernel void multiply_add(global float *to, float factor, int rounds) {
    float8 sums[CHAINS], total = 0;
#pragma unroll
    for (int c = 0; c < CHAINS; c++)
        sums[c] = (float8)(0, 1, 2, 3, 4, 5, 6, 7) + (float)(get_global_id(0) + 8 * c);
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int c = 0; c < CHAINS; c++)
            sums[c] = sums[c] * factor + 1;
    }
#pragma unroll
    for (int c = 0; c < CHAINS; c++)
        total += sums[c];
    to[get_global_id(0)] = dot(total.lo, total.hi);
}
