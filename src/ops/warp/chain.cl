/* Takes a voxel through the steps of a chain, as chain_args.h describes. There are STEPS of them,
 * and KINDS has four bits for each. Every loop over them unrolls, and leaves straight code. */

#define KIND(s) ((int)((ulong)KINDS >> 4 * (s)) & 7)
#define IS_INNER(s) ((int)((ulong)KINDS >> 4 * (s)) & VX_STEP_INNER)
#define EACH_STEP(s) _Pragma("unroll") for (int s = 0; s < STEPS; s++)

#if ROWS_BY_VALUE
typedef struct all_rows {
    vx_chain_row each[STEPS + 1];
} all_rows;
typedef const all_rows rows_parameter;
#define ROWS_OF(rows) rows.each
#else
typedef row_t rows_parameter;
#define ROWS_OF(rows) rows
#endif

/* A kernel cannot take an array of buffers, so the lattices are the parameters `name`0 to 15. */
// clang-format off
#define EACH_LATTICE(X, name) \
    X(name##0) X(name##1) X(name##2) X(name##3) X(name##4) X(name##5) X(name##6) X(name##7) \
    X(name##8) X(name##9) X(name##10) X(name##11) X(name##12) X(name##13) X(name##14) X(name##15)
// clang-format on
#define LATTICE_PARAMETER(name) , global const float *restrict name
#define LATTICE_ENTRY(name) name,

/* The parameters that chain_run.c passes, under these names, and the initialiser of a `chain`. */
#define CHAIN_PARAMETERS(args, rows, report, lattices) \
    const vx_warp_args args, rows_parameter rows,      \
        global uint *report EACH_LATTICE(LATTICE_PARAMETER, lattices)
#define CHAIN_OF(args, rows, lattices)                                                        \
    {                                                                                         \
        ROWS_OF(rows), {EACH_LATTICE(LATTICE_ENTRY, lattices)}, .window.cell = -2,            \
                                                                .negligible = args.negligible \
    }

#define MOST_ITERATIONS 60
#define SETTLED 1e-5f /* of a negligible square */

/* Rounds a tie up, as ITK does, also where fixed point has left it a little short. */
#define HALF_UP (LATTICE_ONE / 2 + LATTICE_ONE / 250000)

typedef struct chain {
    row_t rows;
    global const float *lattices[VX_MOST_STEPS];
    uint voxel[3];          /* in the launch */
    uint start;             /* of the run, along WALK_AXIS */
    place exact[STEPS + 1]; /* each row without its mix, as exact_part() reads it */
    float4 vectors[STEPS + 1];
    window window; /* of the first step, if SEPARABLE */
    /* Of inverses. Residuals are squared. */
    float negligible, residual, worst_residual;
    uint failures;
    int3 source_size;
} chain;

VX_INLINE float4 vector_at(ROW_SPACE float *lanes) {
#if ROWS_BY_VALUE
    return (float4)(lanes[0], lanes[1], lanes[2], lanes[3]);
#else
    return *(constant float4 *)lanes;
#endif
}

VX_INLINE matrix matrix_at(ROW_SPACE float (*columns)[4]) {
    return (matrix){{vector_at(columns[0]), vector_at(columns[1]), vector_at(columns[2])}};
}

VX_INLINE matrix identity(void) {
    return (matrix){{(float4)(1, 0, 0, 0), (float4)(0, 1, 0, 0), (float4)(0, 0, 1, 0)}};
}

VX_INLINE float4 add_product(matrix m, float4 v, float4 sum) {
    return SCALED_ADD(m.column[2], v.z,
                      SCALED_ADD(m.column[1], v.y, SCALED_ADD(m.column[0], v.x, sum)));
}

VX_INLINE float inner_product(float4 a, float4 b) {
    return VX_MADD(a.z, b.z, VX_MADD(a.y, b.y, a.x * b.x));
}

/* What the vectors of steps `first` to before `end` add to a row's position. */
VX_INLINE float4 mixed(const chain *c, int row, int first, int end) {
    float4 sum = 0;
    EACH_STEP(s) {
        if (s >= first && s < end)
            sum = add_product(matrix_at(c->rows[row].mix[s]), c->vectors[s], sum);
    }
    return sum;
}

#define EACH_POSITION(row, a)                                \
    _Pragma("unroll") for (int row = 0; row <= STEPS; row++) \
        _Pragma("unroll") for (int a = 0; a < 3; a++)

/* Moves by `count` voxels along WALK_AXIS. A GPU updates the positions incrementally. */
VX_INLINE void move(chain *c, int count) {
    c->voxel[WALK_AXIS] += count;
#if !VX_CPU
    EACH_POSITION(row, a) {
        c->exact[row].at[a] += count * c->rows[row].step[WALK_AXIS][a];
    }
#endif
}

/* A CPU would spill positions that it updated, so it computes them from the run's start. */
VX_INLINE long exact_part(const chain *c, int row, int axis) {
#if VX_CPU
    return c->exact[row].at[axis] +
           (c->voxel[WALK_AXIS] - c->start) * c->rows[row].step[WALK_AXIS][axis];
#else
    return c->exact[row].at[axis];
#endif
}

/* Saturates, so that NaN, and the FLT_MAX with which ANTs marks a point, end up far outside. */
VX_INLINE long to_fixed(float offset) {
#if VX_CPU
    offset = offset > -0x1p30f ? offset : -0x1p30f;
    return (long)((offset < 0x1p30f ? offset : 0x1p30f) * 0x1p32f);
#else
    return (long)(fmin(fmax(offset, -0x1p30f), 0x1p30f) * 0x1p32f);
#endif
}

VX_INLINE place place_of(const chain *c, int row) {
    const float4 offset = mixed(c, row, 0, row);
    return (place){{exact_part(c, row, 0) + to_fixed(offset.x),
                    exact_part(c, row, 1) + to_fixed(offset.y),
                    exact_part(c, row, 2) + to_fixed(offset.z)}};
}

VX_INLINE float4 look_up_at(chain *c, int s, place q) {
    row_t row = c->rows + s;
    if (KIND(s) == VX_STEP_VOXEL)
        return field_voxel(row, c->lattices[s], q);
    if (!covers(row, q))
        return 0;
    if (KIND(s) == VX_STEP_FIELD)
        return field_at(row, c->lattices[s], q);
    if (KIND(s) == VX_STEP_NEAREST)
        return field_voxel(row, c->lattices[s],
                           (place){{q.at[0] + HALF_UP, q.at[1] + HALF_UP, q.at[2] + HALF_UP}});
    if (SEPARABLE && s == 0)
        return spline_in_window(row, c->lattices[s], KIND(s), q, &c->window);
    return spline_at(row, c->lattices[s], KIND(s), q, -1);
}

VX_INLINE float4 look_up(chain *c, int s) {
    return look_up_at(c, s, place_of(c, s));
}

/* Past the last inner step of an inverse. */
VX_INLINE int inner_end(int inverse) {
    int end = inverse + 1;
    EACH_STEP(s) {
        end += s == end && IS_INNER(s);
    }
    return end;
}

#if INVERSES

typedef struct solution {
    float4 vector;
    float square; /* of its error in mm */
    bool covered; /* by all inner lattices */
} solution;

VX_INLINE float4 to_float(place q) {
    return (float4)((float)q.at[0], (float)q.at[1], (float)q.at[2], 0) * 0x1p-32f;
}

/* Whether all of their lattices cover the point. Beyond one that is `extended`, its trend goes on.
 */
VX_INLINE bool take_inner_steps(chain *c, int s, bool extended, bool *displaced) {
    bool covered = true;
    EACH_STEP(inner) {
        if (inner > s && inner < inner_end(s)) {
            row_t row = c->rows + inner;
            const place given = place_of(c, inner);
            place q = given;
            covered &= covers(row, q);
            VX_EACH(a, 3) {
                if (extended)
                    q.at[a] = clamp(q.at[a], row->low[a], row->high[a]);
            }
            c->vectors[inner] = look_up_at(c, inner, q);
            if (extended)
                c->vectors[inner] = add_product(matrix_at(row->mix[inner]),
                                                to_float(given) - to_float(q), c->vectors[inner]);
            *displaced |= inner_product(c->vectors[inner], c->vectors[inner]) != 0;
        }
    }
    return covered;
}

/* Broyden's method: `guess` approximates the inverse Jacobian from the steps taken, so the
 * lattices need no derivatives. Backtracking halves a step that raises the error.
 *
 * A warp jumps to zero at the edge of its grid, which leaves some points with no solution. They
 * come from beyond that edge, so they get the first trial that left the grid. */
VX_INLINE solution search(chain *c, int s, bool from_trend) {
    row_t row = c->rows + s;
    const float4 least = vector_at(row->least), most = vector_at(row->most);
    const int end = inner_end(s);
    matrix guess = from_trend ? matrix_at(row->slope) : identity();
    float4 best_error = 0, trial = from_trend ? to_float(place_of(c, s)) : (float4)0, beyond = 0;
    solution best = {(float4)0, INFINITY, false};
    bool left_grid = false;
    float length = 1;
#pragma unroll 1
    for (int n = 0; n < MOST_ITERATIONS; n++) {
        /* Clamps to the range that holds every solution, for which the pieces are sized. */
        trial = trial > least ? trial : least;
        trial = trial < most ? trial : most;
        c->vectors[s] = trial;
        bool displaced = false;
        const bool covered = take_inner_steps(c, s, from_trend, &displaced);
        beyond = left_grid ? beyond : trial;
        left_grid |= !displaced;
        const float4 error = trial - mixed(c, s, s + 1, end), moved = trial - best.vector;
        const float4 expected = add_product(guess, error - best_error, 0);
        const float agreement = n ? inner_product(moved, expected) : 0;
        if (agreement > 0.01f * inner_product(moved, moved) && agreement < INFINITY) {
            const float4 change = (moved - expected) / agreement;
#pragma unroll
            for (int a = 0; a < 3; a++)
                guess.column[a] =
                    SCALED_ADD(change, inner_product(moved, guess.column[a]), guess.column[a]);
        }
        const float4 in_mm = add_product(matrix_at(row->mix[s]), error, 0);
        const float square = inner_product(in_mm, in_mm);
        if (square < best.square) {
            best = (solution){trial, square, covered};
            best_error = error;
            length = 1;
            /* Converged, to the precision of float. */
            if (inner_product(error, error) <= VX_MADD(inner_product(trial, trial), 1e-12f, 1e-12f))
                break;
        } else if ((length *= 0.5f) < 1e-3f) {
            break;
        } else if (length == 0.125f) {
            guess = from_trend ? matrix_at(row->slope) : identity();
        }
        trial = SCALED_ADD(add_product(guess, best_error, 0), -length, best.vector);
    }
    if (left_grid && best.square > c->negligible)
        best.vector = beyond;
    return best;
}

/* Beyond a warp, each point is a solution for itself. One within the warp comes first, and is
 * sought from the trend, since a field may hold a large matrix. */
VX_INLINE void invert(chain *c, int s) {
    solution best;
#pragma unroll 1
    for (int from_trend = 0; from_trend < 2; from_trend++) {
        const solution found = search(c, s, from_trend);
        const bool is_within = found.covered && found.square <= c->negligible;
        if (!from_trend || (is_within && (!best.covered || found.square < best.square)))
            best = found;
        if (is_within && found.square <= SETTLED * c->negligible)
            break;
    }
    c->vectors[s] = best.square < INFINITY ? best.vector : (float4)NAN;
    EACH_STEP(inner) {
        if (inner > s && inner < inner_end(s))
            c->vectors[inner] = 0;
    }
    if (best.square < INFINITY && best.square > c->residual)
        c->residual = best.square;
}

#endif

VX_INLINE void take_steps(chain *c) {
    c->residual = 0;
    EACH_STEP(s) {
#if INVERSES
        if (KIND(s) == VX_STEP_INVERSE)
            invert(c, s);
#endif
        if (KIND(s) != VX_STEP_INVERSE && !IS_INNER(s))
            c->vectors[s] = look_up(c, s);
    }
}

/* Moves to the work item's first voxel, and returns how many it has along WALK_AXIS. */
VX_INLINE int begin_run(chain *c, const vx_warp_args *args) {
    bool any = true;
    VX_EACH(a, 3) {
        c->voxel[a] = get_global_id(a) * (a == WALK_AXIS ? args->run : 1);
        any &= c->voxel[a] < args->size[a];
    }
    c->start = c->voxel[WALK_AXIS];
    EACH_POSITION(row, a) {
        row_t r = c->rows + row;
        c->exact[row].at[a] = r->position[a] + c->voxel[0] * r->step[0][a] +
                              c->voxel[1] * r->step[1][a] + c->voxel[2] * r->step[2][a];
    }
    return any ? min(args->run, args->size[WALK_AXIS] - (int)c->voxel[WALK_AXIS]) : 0;
}

VX_INLINE index_t output_offset(const chain *c, const vx_warp_args *args) {
    return (index_t)args->output_offset + (int)c->voxel[0] * (index_t)args->output_stride[0] +
           (int)c->voxel[1] * (index_t)args->output_stride[1] +
           (int)c->voxel[2] * (index_t)args->output_stride[2];
}

/* Counts a voxel at which an inverse did not converge, for the warning. */
VX_INLINE void tally_failure(chain *c) {
    if (INVERSES && c->residual > c->negligible) {
        c->failures++;
        c->worst_residual = fmax(c->worst_residual, c->residual);
    }
}

VX_INLINE void report_failures(const chain *c, const vx_warp_args *args, global uint *report) {
    if (INVERSES && c->failures && args->tally) {
        atomic_max(report + VX_REPORT_RESIDUAL, as_uint(sqrt(c->worst_residual)));
        atomic_add(report + VX_REPORT_FAILURES, c->failures);
    }
}
