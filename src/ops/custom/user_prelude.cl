/* Begins each user's program, after voxcl_geometry. Every name here starts with voxcl_. */
#if VX_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* As VX_INLINE in prelude.cl. */
#ifdef VX_INLINES_BY_ITSELF
#define VOXCL_INLINE static inline __attribute__((overloadable))
#else
#define VOXCL_INLINE static inline __attribute__((overloadable, always_inline))
#endif

VOXCL_INLINE int3 voxcl_voxel(void) {
    return (int3)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2));
}

VOXCL_INLINE int3 voxcl_size(voxcl_geometry g) {
    return (int3)(g.size[0], g.size[1], g.size[2]);
}

VOXCL_INLINE bool voxcl_contains(voxcl_geometry g, int3 voxel) {
    return (uint)voxel.x < (uint)g.size[0] && (uint)voxel.y < (uint)g.size[1] &&
           (uint)voxel.z < (uint)g.size[2];
}

VOXCL_INLINE bool voxcl_contains(voxcl_geometry g, float3 index) {
    return index.x >= -0.5f && index.x < g.size[0] - 0.5f && index.y >= -0.5f &&
           index.y < g.size[1] - 0.5f && index.z >= -0.5f && index.z < g.size[2] - 0.5f;
}

/* Of the voxel's first component, in values. */
VOXCL_INLINE long voxcl_offset(voxcl_geometry g, int3 voxel) {
    return (((long)voxel.z * g.size[1] + voxel.y) * g.size[0] + voxel.x) * g.components;
}

VOXCL_INLINE long voxcl_frame_offset(voxcl_geometry g, int frame) {
    return voxcl_offset(g, (int3)(0, 0, g.size[2])) * frame;
}

#define VOXCL_ROW(m, r, v) (m[r][0] * v.x + m[r][1] * v.y + m[r][2] * v.z)
#define VOXCL_TIMES(m, v) (float3)(VOXCL_ROW(m, 0, v), VOXCL_ROW(m, 1, v), VOXCL_ROW(m, 2, v))

VOXCL_INLINE float3 voxcl_to_world(voxcl_geometry g, float3 index) {
    return VOXCL_TIMES(g.to_world, index) + (float3)(g.origin[0], g.origin[1], g.origin[2]);
}

VOXCL_INLINE float3 voxcl_to_world(voxcl_geometry g, int3 voxel) {
    return voxcl_to_world(g, convert_float3(voxel));
}

VOXCL_INLINE float3 voxcl_to_index(voxcl_geometry g, float3 world) {
    const float3 relative = world - (float3)(g.origin[0], g.origin[1], g.origin[2]);
    return VOXCL_TIMES(g.to_index, relative);
}

/* Clamps to the outermost voxel centres; 0 for NaN. */
VOXCL_INLINE float3 voxcl_held(voxcl_geometry g, float3 index) {
    return fmin(fmax(index, 0.0f), convert_float3(voxcl_size(g) - 1));
}

/* Interpolators take any index, and never read outside the image. A voxel with no weight is not
 * read, so its NaN does not spread. */
#define VOXCL_INTERPOLATORS(T, R)                                                             \
    VOXCL_INLINE T voxcl_nearest(global const T *values, voxcl_geometry g, float3 index,      \
                                 int component) {                                             \
        const int3 voxel = min(convert_int3(voxcl_held(g, index) + 0.5f), voxcl_size(g) - 1); \
        return values[voxcl_offset(g, voxel) + component];                                    \
    }                                                                                         \
    VOXCL_INLINE R voxcl_linear(global const T *values, voxcl_geometry g, float3 index,       \
                                int component) {                                              \
        const float3 held = voxcl_held(g, index), t = held - floor(held);                     \
        R sum = 0;                                                                            \
        for (int corner = 0; corner < 8; corner++) {                                          \
            const int3 step = (int3)(corner & 1, corner >> 1 & 1, corner >> 2);               \
            const R weight = (step.x ? t.x : 1 - (R)t.x) * (step.y ? t.y : 1 - (R)t.y) *      \
                             (step.z ? t.z : 1 - (R)t.z);                                     \
            const int3 voxel = min(convert_int3(held) + step, voxcl_size(g) - 1);             \
            if (weight > 0)                                                                   \
                sum += weight * (R)values[voxcl_offset(g, voxel) + component];                \
        }                                                                                     \
        return sum;                                                                           \
    }                                                                                         \
    VOXCL_FLAT(voxcl_nearest, T, T)                                                           \
    VOXCL_FLAT(voxcl_linear, T, R)

/* The forms for 2D and 1D indices. */
#define VOXCL_FLAT(name, T, R)                                                                   \
    VOXCL_INLINE R name(global const T *values, voxcl_geometry g, float2 index, int component) { \
        return name(values, g, (float3)(index, 0), component);                                   \
    }                                                                                            \
    VOXCL_INLINE R name(global const T *values, voxcl_geometry g, float index, int component) {  \
        return name(values, g, (float3)(index, 0, 0), component);                                \
    }

VOXCL_INTERPOLATORS(uchar, float)
VOXCL_INTERPOLATORS(char, float)
VOXCL_INTERPOLATORS(ushort, float)
VOXCL_INTERPOLATORS(short, float)
VOXCL_INTERPOLATORS(uint, float)
VOXCL_INTERPOLATORS(int, float)
VOXCL_INTERPOLATORS(ulong, float)
VOXCL_INTERPOLATORS(long, float)
VOXCL_INTERPOLATORS(float, float)
#if VX_FLOAT64
VOXCL_INTERPOLATORS(double, double)
#endif

VOXCL_INLINE int voxcl_mirrored(int index, int size) {
    if ((uint)index < (uint)size)
        return index;
    const int folded = size > 1 ? (int)abs(index) % (2 * size - 2) : 0;
    return folded < size ? folded : 2 * size - 2 - folded;
}

/* Of tap 0 to 3 along an axis, at the fraction t past tap 1. */
VOXCL_INLINE float voxcl_spline_weight(int tap, float t, int size) {
    const float away = fabs(t + 1 - tap), rest = 2 - away;
    if (size == 1)
        return tap == 1;
    return away < 1 ? 2.0f / 3 - away * away * (1 - away / 2) : rest * rest * rest / 6;
}

VOXCL_INLINE float voxcl_cubic(global const float *coefficients, voxcl_geometry g, float3 index,
                               int component) {
    const int3 size = voxcl_size(g);
    const float3 held = fmin(fmax(index, -0.5f), convert_float3(size) - 0.5f);
    const float3 t = held - floor(held);
    const int3 first = convert_int3(floor(held)) - 1;
    float sum = 0;
    for (int row = 0; row < 16; row++) {
        const float across =
            voxcl_spline_weight(row & 3, t.y, size.y) * voxcl_spline_weight(row >> 2, t.z, size.z);
        const int y = voxcl_mirrored(first.y + (row & 3), size.y);
        const int z = voxcl_mirrored(first.z + (row >> 2), size.z);
        for (int tap = 0; tap < 4 && across > 0; tap++) {
            const float weight = across * voxcl_spline_weight(tap, t.x, size.x);
            const int3 voxel = (int3)(voxcl_mirrored(first.x + tap, size.x), y, z);
            if (weight > 0)
                sum += weight * coefficients[voxcl_offset(g, voxel) + component];
        }
    }
    return sum;
}

VOXCL_FLAT(voxcl_cubic, float, float)
