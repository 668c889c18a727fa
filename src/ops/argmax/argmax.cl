/* Samples the scores of several classes at each point of a chain, and keeps the best one's number.
 * With IN_TURNS a launch has one class, and `bests` holds the best scores of the launches before.
 * Samples are `real`: OUT_T is no label. */
typedef LABEL_T label_t;
typedef VX_JOIN(REAL_T, 2) real2;

typedef struct leader {
    real score;
    int label;
} leader;

/* What is left of a work item's run. */
typedef struct walk {
    int left;
    index_t at, stride; /* of the chain's voxel in `labels` and `bests`, and to the next */
    global label_t *labels;
    global real *bests;
    bool hit, met_nan;
} walk;

/* Classes come in rising order, so the lowest wins a tie. */
VX_INLINE void challenge(leader *best, real score, int label) {
    best->label = score > best->score ? label : best->label;
    best->score = score > best->score ? score : best->score;
}

/* For the voxel `n` further on. */
VX_INLINE void record(const walk *w, int n, vx_classes classes, leader best, bool has_scores) {
    const index_t at = w->at + n * w->stride;
    if (IN_TURNS && classes.first > 0 && !(has_scores && best.score > w->bests[at]))
        return;
    if (IN_TURNS)
        w->bests[at] = best.score;
    w->labels[at] = has_scores ? classes.first + best.label : 0;
}

VX_INLINE void classify_voxel(chain *c, walk *w, volume v, vx_classes classes, int n) {
    const point given = point_ahead(c, n), p = sampled_point(v, given);
    const bool inside = is_inside(v, given);
    leader best = {-INFINITY, 0};
    for (int label = 0; (EDGE || inside) && label < classes.count; label++) {
        const real score = sample(v, p, 0);
        w->met_nan |= score != score;
        challenge(&best, score, label);
        v.values += classes.stride;
    }
    w->hit |= inside;
    record(w, n, classes, best, EDGE || inside);
}

#if LINEAR

/* sample() blends along this axis last. If the run is ALIGNED, its points differ along no other, so
 * those in one cell share its two faces, and the next cell shares one. */
#define LAST_AXIS (VX_CPU ? 0 : 2)
#define FIRST_AXIS (VX_CPU ? 1 : 0)
#define SECOND_AXIS (VX_CPU ? 2 : 1)

/* Four classes are one vector: a CPU blends them at once, and a GPU has their loads in flight. */
#if IN_TURNS
#define LANES 1
typedef real scores;
#else
#define LANES 4
typedef real4 scores;
#endif

VX_INLINE scores scores_at(global const in_t **classes, offset_t at, offset_t further) {
    in_t each[LANES];
    VX_EACH(lane, LANES) each[lane] = (classes[lane] + at)[further];
#if IN_TURNS
    return to_real(each[0]);
#elif defined(IN_FLOAT16)
    return vload_half4(0, (const half *)each);
#else
    return (scores)(to_real(each[0]), to_real(each[1]), to_real(each[2]), to_real(each[3]));
#endif
}

/* To need no branch, a CPU keeps a leader in each lane until the end. A GPU saves the registers. */
#if VX_CPU && LANES > 1
typedef struct leaders {
    scores score, first;
} leaders;

VX_INLINE void challenge_all(leaders *best, scores rivals, int first) {
    best->first = rivals > best->score ? (scores)first : best->first;
    best->score = rivals > best->score ? rivals : best->score;
}

VX_INLINE leader winner_of(leaders best) {
    const real2 two = best.score.lo > best.score.hi ? best.score.lo : best.score.hi;
    const real score = two.x > two.y ? two.x : two.y;
    const scores labels =
        best.score == score ? best.first + (scores)(0, 1, 2, 3) : (scores)INFINITY;
    const real2 lower = labels.lo < labels.hi ? labels.lo : labels.hi;
    return (leader){score, (int)(lower.x < lower.y ? lower.x : lower.y)};
}
#else
typedef leader leaders;

VX_INLINE void challenge_all(leaders *best, scores rivals, int first) {
    VX_EACH(lane, LANES) challenge(best, ((const real *)&rivals)[lane], first + lane);
}

VX_INLINE leader winner_of(leaders best) {
    return best;
}
#endif

/* A GPU keeps a stretch of points in registers, so it does all of them, whatever `count`. */
#if VX_CPU
#define STRETCH 256
#define EACH_POINT(n, count) for (int n = 0; n < (count); n++)
#else
#define STRETCH (INVERSES ? 1 : ALIGNED ? 4 : 2)
#define EACH_POINT(n, count) VX_EACH(n, STRETCH)
#endif

typedef struct cell {
    offset_t corner, next[3];
    real t[3];
    bool inside;
} cell;

VX_INLINE cell cell_at(volume v, point given) {
    const point p = sampled_point(v, given);
    const long positions[3] = {p.x, p.y, p.z};
    const int sizes[3] = {v.size.x, v.size.y, v.size.z};
    const offset_t strides[3] = {COMPONENTS, v.stride_y, v.stride_z};
    cell found = {.inside = is_inside(v, given)};
    VX_EACH(a, 3) {
        const int index = cell_of(positions[a]);
        found.corner += clamped(index, sizes[a]) * strides[a];
        found.next[a] = (uint)index < (uint)(sizes[a] - 1) ? strides[a] : 0;
        found.t[a] = found.next[a] ? fraction_of(positions[a], 0) : 0;
    }
    return found;
}

#define BLENDS(axis) ((NEAREST_AXES >> (axis)&1) == 0)

/* A GPU saves half of its address arithmetic by always reading the next value along x. Past the end
 * of a row that has no weight, and past the last row's it must not be read. */
VX_INLINE bool is_readable(volume v, const cell *in) {
    return VX_CPU || !BLENDS(0) ||
           in->corner + in->next[1] + in->next[2] <
               voxel_offset(v, v.size.x - 1, v.size.y - 1, v.size.z - 1);
}

VX_INLINE scores blend_edge(global const in_t **classes, const cell *in, offset_t at) {
    const scores first = scores_at(classes, at, 0);
    if (!BLENDS(FIRST_AXIS))
        return first;
    return LERP(first, scores_at(classes, at, VX_CPU ? in->next[FIRST_AXIS] : COMPONENTS),
                (scores)in->t[FIRST_AXIS]);
}

VX_INLINE scores blend_face(global const in_t **classes, const cell *in, offset_t at) {
    const scores first = blend_edge(classes, in, at);
    return BLENDS(SECOND_AXIS) ? LERP(first, blend_edge(classes, in, at + in->next[SECOND_AXIS]),
                                      (scores)in->t[SECOND_AXIS])
                               : first;
}

/* Each compare_classes() gives the sum of all scores, which is not finite if one of them is not. */
#if ALIGNED && !VX_CPU

/* Branches would make a GPU's loads wait for each other. So its stretch ends with its second cell,
 * and it always blends three faces. The points beyond that repeat the one before. */
VX_INLINE int fit_stretch(volume v, cell *cells, int count) {
    VX_EACH(n, STRETCH) {
        if (n > 0 && abs(cells[n].corner - cells[0].corner) > v.stride_z) {
            count = min(count, n);
            cells[n] = cells[n - 1];
        }
    }
    return count;
}

VX_INLINE scores compare_classes(global const in_t **classes, int first, volume v,
                                 const cell *cells, leaders *best, int count) {
    const cell *one = cells, *other = cells + STRETCH - 1;
    const offset_t low = min(one->corner, other->corner),
                   high = max(one->corner + one->next[2], other->corner + other->next[2]);
    const scores near = blend_face(classes, one, low),
                 middle = blend_face(classes, one, min(low + v.stride_z, high)),
                 far = BLENDS(2) ? blend_face(classes, one, high) : middle;
    scores total = 0;
    VX_EACH(n, STRETCH) {
        const bool is_upper = cells[n].corner != low;
        const scores from = is_upper ? middle : near,
                     rise = is_upper ? far - middle : middle - near;
        const scores blended = BLENDS(2) ? VX_MADD((scores)cells[n].t[2], rise, from) : from;
        total += blended;
        challenge_all(best + n, blended, first);
    }
    return total;
}

#else

VX_INLINE int fit_stretch(volume v, cell *cells, int count) {
    return count;
}

VX_INLINE scores compare_classes(global const in_t **classes, int first, volume v,
                                 const cell *cells, leaders *best, int count) {
    scores near = 0, far = 0, total = 0;
    offset_t near_at = -1, far_at = -1;
    EACH_POINT(n, count) {
        const cell *across = cells + (ALIGNED ? 0 : n);
        const offset_t at = cells[n].corner, next = at + cells[n].next[LAST_AXIS];
        if (!ALIGNED || at != near_at || next != far_at) {
            const scores old_near = near;
            near = ALIGNED && at == far_at ? far : blend_face(classes, across, at);
            if (BLENDS(LAST_AXIS))
                far = ALIGNED && next == near_at ? old_near : blend_face(classes, across, next);
            else
                far = near;
            near_at = at;
            far_at = BLENDS(LAST_AXIS) ? next : at;
        }
        const scores blended =
            BLENDS(LAST_AXIS) ? LERP(near, far, (scores)cells[n].t[LAST_AXIS]) : near;
        total += blended;
        challenge_all(best + n, blended, first);
    }
    return total;
}

#endif

/* Does up to `count` voxels with the arithmetic of sample(), and gives their number. That is 0,
 * with nothing stored, if a score is not finite or not readable. */
VX_INLINE int classify_stretch(chain *c, walk *w, volume v, vx_classes classes, int count) {
    cell cells[STRETCH];
    leaders best[STRETCH];
    bool hit = false, readable = true;
    EACH_POINT(n, count) {
        cells[n] = cell_at(v, point_ahead(c, VX_CPU || n < count ? n : count - 1));
        best[n] = (leaders){-INFINITY, 0};
        hit |= cells[n].inside;
        readable &= is_readable(v, cells + n);
    }
    if (!readable)
        return 0;
    count = fit_stretch(v, cells, count);
    scores total = 0;
#pragma unroll 1
    for (int first = 0; (EDGE || hit) && first < classes.count; first += LANES) {
        /* Spare lanes repeat the last class, and so cannot win. */
        global const in_t *starts[LANES];
        VX_EACH(lane, LANES) {
            starts[lane] = v.values + clamped(first + lane, classes.count) * classes.stride;
        }
        total += compare_classes(starts, first, v, cells, best, count);
    }
    const real4 totals = (real4)total;
    if (IN_FLOAT && NOT_FINITE(totals.x + totals.y + totals.z + totals.w))
        return 0;
    EACH_POINT(n, count) {
        if (n < count)
            record(w, n, classes, winner_of(best[n]), EDGE || cells[n].inside);
    }
    w->hit |= hit;
    return count;
}

#else

#define STRETCH 1

VX_INLINE int classify_stretch(chain *c, walk *w, volume v, vx_classes classes, int count) {
    return 0;
}

#endif

kernel void argmax(global const source_t *restrict source, global label_t *restrict labels,
                   CHAIN_PARAMETERS(args, rows, report, lattices), global real *restrict bests,
                   global uint *nan_flag, const vx_classes classes) {
    const volume v = {source + args.source_offset, 0, args.source_stride[1], args.source_stride[2],
                      (int3)(args.source_size[0], args.source_size[1], args.source_size[2])};
    chain c = CHAIN_OF(args, rows, lattices);
    c.source_size = v.size;
    const int length = begin_run(&c, &args);
    walk w = {length, output_offset(&c, &args), args.output_stride[WALK_AXIS], labels, bests};
#pragma unroll 1
    for (int done; w.left > 0; w.left -= done, w.at += done * w.stride, move(&c, done)) {
        const int count = w.left < STRETCH ? w.left : STRETCH;
        if ((done = classify_stretch(&c, &w, v, classes, count)))
            continue;
#pragma unroll 1
        for (; done < count; done++)
            classify_voxel(&c, &w, v, classes, done);
    }
    if (w.hit && args.watch)
        atomic_max(report + VX_REPORT_HIT, 1u);
    if (w.met_nan)
        atomic_max(nan_flag, 1u);
    report_failures(&c, &args, report);
}
