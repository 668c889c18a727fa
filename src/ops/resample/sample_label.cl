/* Label interpolation: each label among the eight neighbours gets the sum of their linear weights,
 * and the largest sum wins. */

#if LABEL

/* Sums this close are a tie, which must not fall either way with the rounding of a spacing. */
#define LABEL_TIE 0x1p-16f

/* Labels compare as integers, so that NaN equals itself and float64 needs no float64 unit. */
#if IN_FLOAT
#if IN_BYTES == 8
#define LABEL_T long
#define SIGN_BIT LONG_MIN
#else
#define LABEL_T int
#define SIGN_BIT INT_MIN
#endif
typedef LABEL_T label;

/* Between sign and magnitude, and two's complement, either way. */
VX_INLINE label flip_negative(label bits) {
    return bits < 0 ? SIGN_BIT - bits : bits;
}

#define TO_LABEL(value) flip_negative(VX_JOIN(as_, LABEL_T)(value))
#define FROM_LABEL(key) VX_JOIN(as_, IN_T)(flip_negative(key))
#else
#if IN_BYTES < 4
typedef int label;
#else
typedef in_t label;
#endif
#define TO_LABEL(value) (value)
#define FROM_LABEL(key) ((in_t)(key))
#endif

/* Bits 0, 1 and 2 of an index into `labels` are the steps along x, y and z. */
VX_INLINE out_t winning_label(const label labels[8], point p) {
    label differences = 0;
#pragma unroll
    for (int n = 1; n < 8; n++)
        differences |= labels[n] ^ labels[0];
    if (!differences)
        return copy_value(FROM_LABEL(labels[0]));
    const float tx = float_fraction(p.x), ty = float_fraction(p.y), tz = float_fraction(p.z);
    float weights[8], best = 0;
#pragma unroll
    for (int n = 0; n < 8; n++)
        weights[n] = (n & 1 ? tx : 1 - tx) * ((n & 2 ? ty : 1 - ty) * (n & 4 ? tz : 1 - tz));
        /* A label's first neighbour gets its whole sum. The later ones get less, which does no
         * harm. */
#pragma unroll
    for (int n = 0; n < 8; n++) {
#pragma unroll
        for (int later = n + 1; later < 8; later++)
            weights[n] += labels[later] == labels[n] ? weights[later] : 0;
        best = weights[n] > best ? weights[n] : best;
    }
    label winner = labels[0];
    bool found = false;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        const bool leads = weights[n] >= best - LABEL_TIE;
        winner = leads & (!found | (labels[n] < winner)) ? labels[n] : winner;
        found |= leads;
    }
    return copy_value(FROM_LABEL(winner));
}

VX_INLINE out_t label_in_cell(global const in_t *corner, int next_x, offset_t next_y,
                              offset_t next_z, point p) {
    label labels[8];
#pragma unroll
    for (int n = 0; n < 8; n++)
        labels[n] =
            TO_LABEL((corner + ((n & 2 ? next_y : 0) + (n & 4 ? next_z : 0)))[n & 1 ? next_x : 0]);
    return winning_label(labels, p);
}

/* For any point: the edge label holds beyond the border. */
VX_INLINE out_t sample(volume v, point p, int component) {
    const int x = cell_of(p.x), y = cell_of(p.y), z = cell_of(p.z);
    return label_in_cell(voxel_at(v, held(x, v.size.x), held(y, v.size.y), held(z, v.size.z)) +
                             component,
                         (uint)x < (uint)(v.size.x - 1) ? COMPONENTS : 0,
                         (uint)y < (uint)(v.size.y - 1) ? v.stride_y : 0,
                         (uint)z < (uint)(v.size.z - 1) ? v.stride_z : 0, p);
}

#endif
