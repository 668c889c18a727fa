/* Between an image's pixels and padded or widened texels. One program serves every format. */

VX_INLINE long load_value(global const uchar *values, long at, int bytes, int is_signed) {
    if (bytes == 1)
        return is_signed ? (long)(char)values[at] : (long)values[at];
    if (bytes == 2) {
        const ushort bits = ((global const ushort *)values)[at];
        return is_signed ? (long)(short)bits : (long)bits;
    }
    const uint bits = ((global const uint *)values)[at];
    return is_signed ? (long)(int)bits : (long)bits;
}

/* Clamps, as writing to a texture of the narrower type would have. */
VX_INLINE void store_value(global uchar *values, long at, int bytes, int is_signed, long value) {
    const long highest = (1L << (8 * bytes - is_signed)) - 1, lowest = is_signed ? -highest - 1 : 0;
    value = value < lowest ? lowest : value > highest ? highest : value;
    if (bytes == 1)
        values[at] = (uchar)value;
    else if (bytes == 2)
        ((global ushort *)values)[at] = (ushort)value;
    else
        ((global uint *)values)[at] = (uint)value;
}

/* A format is (bytes of a value, values of a pixel). Floats pass as their bits. */
kernel void repack(global uchar *to, int2 to_format, global const uchar *from, int2 from_format,
                   int is_signed, uint alpha, long pixels) {
    const long pixel = get_global_id(0);
    if (pixel >= pixels)
        return;
    for (int c = 0; c < to_format.y; c++) {
        long value = c == 3 ? alpha : 0;
        if (c < from_format.y)
            value = load_value(from, pixel * from_format.y + c, from_format.x, is_signed);
        store_value(to, pixel * to_format.y + c, to_format.x, is_signed, value);
    }
}
