/* A chain's displacement field and its Jacobian. AXES is 2 or 3. */

#if !JACOBIAN

/* The chain's last row is the displacement in millimetres. */
VX_INLINE void write_voxel(chain *c, global float *output) {
    const float4 offset = mixed(c, STEPS, 0, STEPS);
    const float lanes[3] = {offset.x, offset.y, offset.z};
    VX_EACH(a, AXES) output[a] = VX_MADD((float)exact_part(c, STEPS, a), 0x1p-32f, lanes[a]);
}

#else

VX_INLINE void write_voxel(chain *c, global float *output) {
    matrix m = jacobian_of(c);
    if (AXES == 2)
        m.column[2] = identity().column[2];
    if (!WHOLE_MATRIX) {
        *output = determinant(m);
        return;
    }
    VX_EACH(a, AXES) {
        output[a] = m.column[a].x;
        output[AXES + a] = m.column[a].y;
        if (AXES == 3)
            output[2 * AXES + a] = m.column[a].z;
    }
}

#endif

kernel void derive(global float *restrict output, CHAIN_PARAMETERS(args, rows, report, lattices)) {
    chain c = CHAIN_OF(args, rows, lattices);
#pragma unroll 1
    for (int left = begin_run(&c, &args); left > 0; left--, move(&c, 1)) {
        take_steps(&c);
        tally_failure(&c);
        write_voxel(&c, output + output_offset(&c, &args));
    }
    report_failures(&c, &args, report);
}
