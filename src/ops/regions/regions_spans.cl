/* For kernels whose task is a span: LANES voxels of a word. */
#if VX_CPU
#define LANES VX_CPU_LANES
#define LANE_NUMBERS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
#define LANES VX_GPU_LANES
#define LANE_NUMBERS (uint4)(0, 1, 2, 3)
#endif
#define SPANS (VX_WORD_VOXELS / LANES)
#define VECTOR(type) VX_JOIN(type, LANES)

#define SPAN_BITS(task) (bits_up_to(LANES - 1) << (task) % SPANS * LANES)
#define SPAN_START(args, task) \
    (WORD_START(args, (task) / SPANS) + (int4)((task) % SPANS * LANES, 0, 0, 0))

/* A GPU stores a vector in one piece only if it is known to be aligned. */
#define STORE_SPAN(type, pointer, vector, count)                                  \
    do {                                                                          \
        if (VX_CPU && (count) >= LANES) {                                         \
            VX_STORE(global, type, LANES, pointer, vector);                       \
        } else if ((count) >= LANES && (size_t)(pointer) % sizeof(vector) == 0) { \
            *(global VECTOR(type) *)(pointer) = vector;                           \
        } else {                                                                  \
            type lanes[LANES];                                                    \
            VX_STORE(private, type, LANES, lanes, vector);                        \
            for (int n = 0; n < LANES; n++)                                       \
                if (n < (count))                                                  \
                    (pointer)[n] = lanes[n];                                      \
        }                                                                         \
    } while (0)
