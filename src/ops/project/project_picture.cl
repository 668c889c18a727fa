/* Windows a view's line integrals, and flips or transposes them by the strides. NaN becomes black.
 */
kernel void develop(global const float *input, global uchar *output, vx_picture_args args) {
    const int i = get_global_id(0), j = get_global_id(1);
    if (i >= args.size[0] || j >= args.size[1])
        return;
    global const float *in =
        input + (args.input_offset + i * args.input_stride[0] + j * args.input_stride[1]);
    global uchar *out =
        output + (args.output_offset + i * args.output_stride[0] + j * args.output_stride[1]);
    for (int c = 0; c < COMPONENTS; c++) {
        const float level = (in[c] - args.black) * args.gain;
        const float x = level > 0 ? level < 1 ? level : 1 : 0;
        out[c] = (uchar)(int)(255 * x / (x + args.bend * (1 - x)) + 0.5f);
    }
}
