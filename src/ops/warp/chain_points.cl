/* The points in a source to which a chain's last row leads. */

VX_INLINE point point_of(const chain *c) {
    const place p = place_of(c, STEPS);
    return (point){p.at[0], p.at[1], p.at[2]};
}

/* The source position of the voxel `n` further on. */
VX_INLINE point point_ahead(chain *c, int n) {
    move(c, n);
    take_steps(c);
    const point p = point_of(c);
    /* Outside the source, the result is the fill however far the inverse misses. */
    if (INVERSES && (EDGE || is_inside((volume){.size = c->source_size}, p)))
        tally_failure(c);
    move(c, -n);
    return p;
}
