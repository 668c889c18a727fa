/* The models are arguments, not defines: the work is bound by memory. */

/* Bilinear. Beyond an edge lies the mirror image, which has the same pattern. */
VX_INLINE real3 demosaic(global const in_t *centre, const vx_colour_args *args, int x, int y) {
    const long row = args->input_stride[1];
    const long left = x > 0 ? -1 : 1, right = x + 1 < args->image_size[0] ? 1 : -1;
    const long up = y > 0 ? -row : row, down = y + 1 < args->image_size[1] ? row : -row;
    const real own = to_real(centre[0]);
    const real across = (to_real(centre[left]) + to_real(centre[right])) / 2;
    const real along = (to_real(centre[up]) + to_real(centre[down])) / 2;
    const bool red_column = (x & 1) == args->input.at[0], red_row = (y & 1) == args->input.at[1];
    if (red_column != red_row)
        return red_row ? (real3)(across, own, along) : (real3)(along, own, across);
    const real corners = (to_real(centre[up + left]) + to_real(centre[up + right]) +
                          to_real(centre[down + left]) + to_real(centre[down + right])) /
                         4;
    const real green = (across + along) / 2;
    return red_row ? (real3)(own, green, corners) : (real3)(corners, green, own);
}

VX_INLINE real3 decode_yuv(global const in_t *pixel, const vx_colour_args *args, int x) {
    const int luma_at = args->input.at[0];
    global const in_t *chroma = pixel - 2 * (x & 1) + (1 - luma_at);
    const real luma = (to_real(pixel[luma_at]) - args->black) * args->luma_gain;
    const real u = to_real(chroma[0]) - args->neutral, v = to_real(chroma[2]) - args->neutral;
    return (real3)(luma + args->red_v * v, luma + args->green_u * u + args->green_v * v,
                   luma + args->blue_u * u);
}

/* BT.601's weights, written so that equal channels give that very value. */
VX_INLINE out_t grey_of(real3 rgb) {
    const real red = (real)299 / 1000, blue = (real)114 / 1000;
    const real grey = rgb.y + red * (rgb.x - rgb.y) + blue * (rgb.z - rgb.y);
    return from_real(NOT_FINITE(grey) ? red * rgb.x + (1 - red - blue) * rgb.y + blue * rgb.z
                                      : grey);
}

kernel void convert_colour(global const in_t *input, global out_t *output, vx_colour_args args) {
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    if (i >= args.size[0] || j >= args.size[1])
        return;
    global const in_t *in = input + args.input_offset + i * args.input_stride[0] +
                            j * args.input_stride[1] + k * args.input_stride[2];
    global out_t *out = output + args.output_offset + i * args.output_stride[0] +
                        j * args.output_stride[1] + k * args.output_stride[2];
    const bool to_grey = args.output.count < 3;
    if (args.output.at[3] >= 0)
        out[args.output.at[3]] =
            args.input.at[3] >= 0 ? in[args.input.at[3]] : out_from_bits(args.opaque);
    if (args.method == VX_FROM_CHANNELS && (!to_grey || args.input.count < 3)) {
        out[args.output.at[0]] = in[args.input.at[0]];
        if (!to_grey) {
            out[args.output.at[1]] = in[args.input.at[1]];
            out[args.output.at[2]] = in[args.input.at[2]];
        }
        return;
    }
    real3 rgb;
    if (args.method == VX_FROM_BAYER)
        rgb = demosaic(in, &args, args.start[0] + i, args.start[1] + j);
    else if (args.method == VX_FROM_YUV)
        rgb = decode_yuv(in, &args, args.start[0] + i);
    else
        rgb = (real3)(to_real(in[args.input.at[0]]), to_real(in[args.input.at[1]]),
                      to_real(in[args.input.at[2]]));
    if (to_grey) {
        out[0] = grey_of(rgb);
        return;
    }
    out[args.output.at[0]] = from_real(rgb.x);
    out[args.output.at[1]] = from_real(rgb.y);
    out[args.output.at[2]] = from_real(rgb.z);
}
