/* Label interpolation: each label among the eight neighbours gets the sum of their linear weights,
 * and the largest sum wins. Of equals, the nearest voxel's does. */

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

#define EACH_CORNER(n, first) _Pragma("unroll") for (int n = first; n < 8; n++)

/* Mirrors a cell along one axis, where that makes its first corner the nearest. */
#define NEAREST_FIRST(label_t, labels, t, bit)                     \
    do {                                                           \
        EACH_CORNER(n, 0) {                                        \
            const label_t near = labels[n], far = labels[n | bit]; \
            labels[n] = t >= 0.5f - LABEL_TIE ? far : near;        \
            labels[n | bit] = t >= 0.5f - LABEL_TIE ? near : far;  \
        }                                                          \
        t = t >= 0.5f - LABEL_TIE ? 1 - t : t;                     \
    } while (0)

/* For one point, or a vector of them. Bits 0, 1 and 2 of an index into `labels` are the steps along
 * x, y and z. A label's first corner gets its whole sum; the later ones get less, which does no
 * harm. */
#define DEFINE_VOTE(name, label_t, weight_t)                                                      \
    VX_INLINE label_t name(label_t labels[8], weight_t tx, weight_t ty, weight_t tz) {            \
        NEAREST_FIRST(label_t, labels, tx, 1);                                                    \
        NEAREST_FIRST(label_t, labels, ty, 2);                                                    \
        NEAREST_FIRST(label_t, labels, tz, 4);                                                    \
        weight_t weights[8], best = 0;                                                            \
        label_t winner = labels[0];                                                               \
        EACH_CORNER(n, 0) {                                                                       \
            weights[n] = (n & 1 ? tx : 1 - tx) * ((n & 2 ? ty : 1 - ty) * (n & 4 ? tz : 1 - tz)); \
        }                                                                                         \
        EACH_CORNER(n, 0) {                                                                       \
            EACH_CORNER(later, n + 1) {                                                           \
                weights[n] += labels[later] == labels[n] ? weights[later] : (weight_t)0;          \
            }                                                                                     \
            best = weights[n] > best ? weights[n] : best;                                         \
            if (LOWEST_WINS_TIES)                                                                 \
                winner = labels[n] > winner ? labels[n] : winner;                                 \
        }                                                                                         \
        EACH_CORNER(n, 0) {                                                                       \
            label_t rival = labels[7 - n];                                                        \
            if (LOWEST_WINS_TIES)                                                                 \
                rival = rival < winner ? rival : winner;                                          \
            winner = weights[7 - n] >= best - LABEL_TIE ? rival : winner;                         \
        }                                                                                         \
        return winner;                                                                            \
    }

DEFINE_VOTE(vote, label, float)

VX_INLINE out_t winning_label(label labels[8], point p) {
    label differences = 0;
    EACH_CORNER(n, 1) differences |= labels[n] ^ labels[0];
    if (!differences)
        return copy_value(FROM_LABEL(labels[0]));
    return copy_value(
        FROM_LABEL(vote(labels, float_fraction(p.x), float_fraction(p.y), float_fraction(p.z))));
}

VX_INLINE out_t label_in_cell(global const in_t *corner, int next_x, offset_t next_y,
                              offset_t next_z, point p) {
    label labels[8];
    EACH_CORNER(n, 0)
    labels[n] =
        TO_LABEL((corner + ((n & 2 ? next_y : 0) + (n & 4 ? next_z : 0)))[n & 1 ? next_x : 0]);
    return winning_label(labels, p);
}

/* For any point: the border clamps to the edge. */
VX_INLINE out_t sample(volume v, point p, int component) {
    const int x = cell_of(p.x), y = cell_of(p.y), z = cell_of(p.z);
    return label_in_cell(
        voxel_at(v, clamped(x, v.size.x), clamped(y, v.size.y), clamped(z, v.size.z)) + component,
        (uint)x < (uint)(v.size.x - 1) ? COMPONENTS : 0,
        (uint)y < (uint)(v.size.y - 1) ? v.stride_y : 0,
        (uint)z < (uint)(v.size.z - 1) ? v.stride_z : 0, p);
}

#endif
