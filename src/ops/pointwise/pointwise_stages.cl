/* A kernel runs STAGES operations in a row, and keeps the values between them in registers.
 * Each stage has types of its own, so pixel_io.cl and pointwise_stage.cl are compiled
 * once for each, like a template, with STAGE counting from 0. So that each has its own, these names
 * become S0_name, S1_name and so on. */
#define OF_STAGE(name) VX_JOIN(VX_JOIN(S, STAGE), _##name)
#define OF_EARLIER_STAGE(name) VX_JOIN(VX_JOIN(S, EARLIER_STAGE), _##name)

/* The host defines these for each stage. */
#define IN_T OF_STAGE(IN_T)
#define IN_BYTES OF_STAGE(IN_BYTES)
#define IN_FLOAT OF_STAGE(IN_FLOAT)
#define IN_SIGNED OF_STAGE(IN_SIGNED)
#define OTHER_T OF_STAGE(OTHER_T)
#define OTHER_BYTES OF_STAGE(OTHER_BYTES)
#define OTHER_FLOAT OF_STAGE(OTHER_FLOAT)
#define OTHER_SIGNED OF_STAGE(OTHER_SIGNED)
#define OUT_T OF_STAGE(OUT_T)
#define OUT_BYTES OF_STAGE(OUT_BYTES)
#define OUT_FLOAT OF_STAGE(OUT_FLOAT)
#define OUT_SIGNED OF_STAGE(OUT_SIGNED)
#define REAL_T OF_STAGE(REAL_T)
#define TRUNCATE OF_STAGE(TRUNCATE)
#define OTHER_SLOT OF_STAGE(OTHER_SLOT)
#define SPREAD OF_STAGE(SPREAD)
#define KIND OF_STAGE(KIND)
#define WATCHED OF_STAGE(WATCHED)

/* The two files define these. */
#define in_t OF_STAGE(in_t)
#define other_t OF_STAGE(other_t)
#define out_t OF_STAGE(out_t)
#define real OF_STAGE(real)
#define real3 OF_STAGE(real3)
#define real4 OF_STAGE(real4)
#define real8 OF_STAGE(real8)
#define offset_t OF_STAGE(offset_t)
#define emulated_to_float OF_STAGE(emulated_to_float)
#define to_real OF_STAGE(to_real)
#define from_real OF_STAGE(from_real)
#define copy_value OF_STAGE(copy_value)
#define out_from_bits OF_STAGE(out_from_bits)
#define number OF_STAGE(number)
#define number_of OF_STAGE(number_of)
#define in_at_most OF_STAGE(in_at_most)
#define out_at_most OF_STAGE(out_at_most)
#define choose OF_STAGE(choose)
#define lesser OF_STAGE(lesser)
#define greater OF_STAGE(greater)
#define held_within OF_STAGE(held_within)
#define quotient OF_STAGE(quotient)
#define other_to_real OF_STAGE(other_to_real)
#define copy_other OF_STAGE(copy_other)
#define is_zero OF_STAGE(is_zero)
#define map_range OF_STAGE(map_range)
#define apply OF_STAGE(apply)
#define all_fit OF_STAGE(all_fit)
#define run_stages OF_STAGE(run_stages)

#define OFFSET_T long

/* a <= b for float64 values that are held as their bits. */
VX_INLINE bool bits_at_most(ulong a, ulong b) {
    const long left = a & LONG_MAX, right = b & LONG_MAX, infinity = 0x7ffL << 52;
    return left <= infinity && right <= infinity &&
           (a >> 63 ? -left : left) <= (b >> 63 ? -right : right);
}

/* Values of one row that go through all stages together. */
typedef struct stretch {
    long first; /* in the row */
    int count;
    bool aligned; /* in every buffer, and whole, so that a GPU can move vectors */
    global const void *others[VX_MOST_OTHERS];
} stretch;

VX_INLINE long row_offset(vx_rows rows) {
    return rows.offset + get_global_id(1) * rows.stride[0] + get_global_id(2) * rows.stride[1];
}

/* A CPU loops over memory, which its compiler vectorises. A GPU holds RUN values in registers. */
#if VX_CPU
#define EACH_VALUE(i, count) for (int i = 0; i < count; i++)
#define IMAGE_SPACE global
#else
#define EACH_VALUE(i, count) _Pragma("unroll") for (int i = 0; i < RUN; i++)
#define IMAGE_SPACE private
#endif

#define LANES(type)             \
    union {                     \
        VX_JOIN(type, RUN) all; \
        type at[RUN];           \
    }
