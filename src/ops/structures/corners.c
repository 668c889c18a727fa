/* Works out the patterns of manifold dual marching cubes. */
#include <pthread.h>

#include "ops/structures/surface.h"

static vx_corner table[2 * VX_JOINED];

/* The voxels of `set` that `voxel` reaches by steps along at most `axes` axes at once. */
static int component(int set, int voxel, int axes) {
    int reached = 1 << voxel;
    for (int before = 0; before != reached;) {
        before = reached;
        for (unsigned from = 0; from < 8; from++)
            for (unsigned to = 0; before >> from & 1 && to < 8; to++)
                reached |= __builtin_popcount(from ^ to) <= axes ? set & 1 << to : 0;
    }
    return reached;
}

/* A sheet lies between one component of the inside and one of the outside. */
static void find_sheets(vx_corner *corner, int pattern, bool joins) {
    int sides[4], faces[4] = {0};
    for (int number = 0; number < 12; number++) {
        const int axis = number / 4, u = number & 1, v = number >> 1 & 1;
        const int low = u << (axis + 1) % 3 | v << (axis + 2) % 3, high = low | 1 << axis;
        if ((pattern >> low & 1) == (pattern >> high & 1))
            continue;
        const int in = pattern >> low & 1 ? low : high, out = low + high - in;
        const int both = component(pattern, in, 1 + joins) | component(~pattern, out, 2 - joins);
        int sheet = 0;
        while (sheet < corner->sheet_count && sides[sheet] != both)
            sheet++;
        if (sheet == corner->sheet_count)
            sides[corner->sheet_count++] = both;
        const int turn = v ? !u : 2 + u;
        corner->faces[corner->face_count++] = (struct vx_corner_face){
            (uint8_t)number, (uint8_t)sheet, (uint8_t)(in == low ? turn : -turn & 3)};
        /* The mean direction of the voxels behind its faces. */
        faces[sheet]++;
        for (int a = 0; a < 3; a++)
            corner->inward[sheet][a] +=
                ((in >> a & 1 ? 1 : -1) - corner->inward[sheet][a]) / faces[sheet];
    }
}

static uint8_t find_pinch(int pattern) {
    static const uint8_t sides[6] = {0x55, 0xaa, 0x33, 0xcc, 0x0f, 0xf0};
    for (int s = 0; s < 6; s++) {
        const unsigned pair = (unsigned)pattern & sides[s];
        if (__builtin_popcount(pair) == 2 &&
            component((int)pair, __builtin_ctz(pair), 1) != (int)pair &&
            !(pair & ~(unsigned)component(pattern, __builtin_ctz(pair), 1)))
            return (uint8_t)(s + 1);
    }
    return 0;
}

static void fill_table(void) {
    for (int pattern = 0; pattern < VX_JOINED; pattern++) {
        find_sheets(&table[pattern], pattern, false);
        if ((table[pattern].pinch = find_pinch(pattern)))
            find_sheets(&table[pattern + VX_JOINED], pattern, true);
    }
}

const vx_corner *vx_corners(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return table;
}
