/* Resampling through a chain, whose last row is the position in the source. A work item does a run
 * of voxels. warp_run(), which the device's own file defines, goes through them in the way that
 * suits the device. Every path does the arithmetic of sample(). */

/* What is left of a run. */
typedef struct walk {
    int left;
    global out_t *output; /* of the chain's voxel */
    index_t stride;
    out_t fill;
} walk;

VX_INLINE void advance(chain *c, walk *w, int count) {
    move(c, count);
    w->left -= count;
    w->output += count * w->stride;
}

VX_INLINE bool write_sample(volume v, point p, out_t fill, global out_t *output) {
    const bool inside = is_inside(v, p);
    for (int component = 0; component < SOURCE_COMPONENTS; component++)
        output[component] = EDGE || inside ? sample(v, sampled_point(v, p), component) : fill;
    return inside;
}

/* Returns whether any point was inside the source. */
VX_INLINE bool warp_run(chain *c, walk *w, volume v);

kernel void warp(global const source_t *restrict source, global out_t *restrict output,
                 CHAIN_PARAMETERS(args, rows, report, lattices),
                 global const real *restrict limits) {
    const volume v = {source,
                      args.source_offset,
                      args.source_stride[1],
                      args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2]),
                      limits};
    chain c = CHAIN_OF(args, rows, lattices);
    c.source_size = v.size;
    const int count = begin_run(&c, &args);
    if (!count)
        return;
    walk w = {count, output + output_offset(&c, &args), args.output_stride[WALK_AXIS],
              out_from_bits(args.fill)};
    if (warp_run(&c, &w, v) && args.watch)
        atomic_max(report + VX_REPORT_HIT, 1u);
    report_failures(&c, &args, report);
}
