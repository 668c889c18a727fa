#include "ops/register/offsets.h"

#include <math.h>

#include "base/sizes.h"

/* Of two neighbours whose offsets differ by a voxel, and by more. A cell that does not match at all
 * costs 1. */
#define STEP_COST 0.1
#define JUMP_COST 0.35

static vx_offset_args args_of(const vx_matcher *matcher, const vx_level *level) {
    vx_offset_args args = {vx_planes_layout_of(matcher->fixed->ctx, level->size),
                           vx_nodes_layout_of(matcher->fixed->ctx, level->size),
                           .jump = (int32_t)(JUMP_COST * VX_COST_UNIT)};
    for (int a = 0; a < 3; a++) {
        const double length = level->spacing[a] / level->scale;
        args.reach[a] = level->size[a] > 1
                            ? (int32_t)fmin(ceil(VX_OFFSET_REACH / length - 0.5), VX_OFFSET_REACH)
                            : 0;
        args.framed[a] = 2 * args.nodes.size[a] + (a == 0 ? VX_OFFSET_ROW : 2 * args.reach[a]);
        args.step[a] = (int32_t)lround(fmin(STEP_COST * length, JUMP_COST) * VX_COST_UNIT);
        args.spacing[a] = (float)level->spacing[a];
    }
    return args;
}

static int64_t product(const int32_t size[3]) {
    return (int64_t)size[0] * size[1] * size[2];
}

bool vx_offsets_fit(const vx_matcher *matcher, int level) {
    const vx_level *levels = matcher->fixed->levels;
    const vx_offset_args args = args_of(matcher, &levels[level]);
    const int64_t offsets =
                      (int64_t)VX_OFFSET_ROW * (2 * args.reach[1] + 1) * (2 * args.reach[2] + 1),
                  finest = vx_volume(levels[matcher->finest].size);
    return vx_divide_up(product(args.nodes.size), 2) * offsets <=
           finest * VX_MIND_CHANNELS * (int64_t)sizeof(float);
}

void vx_search_offsets(vx_matcher *matcher, int level, const vx_affine *pose, vx_buffer *field,
                       voxcl_error *err) {
    voxcl_context *ctx = matcher->fixed->ctx;
    const vx_offset_args args = args_of(matcher, &matcher->fixed->levels[level]);
    const int32_t *size = args.nodes.size;
    vx_matcher_enter(matcher, level, (vx_cost){VX_SELF_SIMILARITY, 1, 0}, err);
    vx_matcher_describe_moving(matcher, pose, err);
    vx_buffer *framed[2], **costs = matcher->features;
    for (int side = 0; side < 2; side++) {
        framed[side] = vx_register_buffer(
            ctx, (size_t)product(args.framed) * VX_MIND_CHANNELS * sizeof(float), err);
        VX_REGISTER_LAUNCH(ctx, VX_OFFSETS_PROGRAM, "frame_features",
                           vx_range_of_rows(ctx, args.framed[0], args.framed[1], args.framed[2]),
                           err, VX_MEMORY(matcher->features[side]),
                           VX_MEMORY(matcher->values[side]), VX_MEMORY(framed[side]),
                           VX_VALUE(args));
    }
    matcher->level = NULL;
    VX_REGISTER_LAUNCH(ctx, VX_OFFSETS_PROGRAM, "compare_offsets",
                       vx_range_of_groups(ctx, product(size)), err, VX_MEMORY(framed[0]),
                       VX_MEMORY(framed[1]), VX_MEMORY(costs[0]), VX_MEMORY(costs[1]),
                       VX_VALUE(args));
    for (int32_t axis = 0; axis < (matcher->fixed->flat ? 2 : 3); axis++) {
        VX_REGISTER_LAUNCH(ctx, VX_OFFSETS_PROGRAM, "smooth_offsets",
                           vx_range_of_groups(ctx, product(size) / size[axis]), err,
                           VX_MEMORY(costs[0]), VX_MEMORY(costs[1]), VX_VALUE(args),
                           VX_VALUE(axis));
    }
    VX_REGISTER_LAUNCH(ctx, VX_OFFSETS_PROGRAM, "choose_offsets",
                       vx_range_of_rows(ctx, size[0], size[1], size[2]), err, VX_MEMORY(costs[0]),
                       VX_MEMORY(costs[1]), VX_MEMORY(field), VX_VALUE(args));
    vx_buffer_release(framed[0]);
    vx_buffer_release(framed[1]);
}
