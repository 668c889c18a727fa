/* A change of the pixel type, with a warning if values are lost. */
#include <inttypes.h>
#include <string.h>

#include "base/listener.h"
#include "ops/pointwise/pointwise.h"
#include "ops/stats/range.h"

static bool check_cast(const void *given, voxcl_error *err) {
    return ((const voxcl_cast_params *)given)->type != VOXCL_TYPE_SAME ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "cast needs `type`, such as float32 or uint8");
}

/* A second pass finds the message's numbers. */
static bool warn_with_range(const vx_job *job, voxcl_error *err) {
    const voxcl_cast_params *params = job->params;
    const char *type = voxcl_type_name(params->type);
    vx_value_range own;
    uint64_t ends[2];
    if (!vx_find_range(job, &own, err))
        return false;
    if (vx_cast(ends, params->type, own.ends, VOXCL_FLOAT64, 2, params->rounding))
        vx_warn(vx_listener(job->ctx),
                "values from %.10g to %.10g do not all fit %s and are clamped", own.ends[0],
                own.ends[1], type);
    if (own.non_finite && !vx_type(params->type)->is_float)
        vx_warn(vx_listener(job->ctx),
                "%" PRId64 " NaN or infinite value(s) do not fit %s and become 0 or its limits",
                own.non_finite, type);
    return true;
}

static const int32_t no_flags[VX_FLAGS];

static bool warn_if_clamped(vx_job *job, voxcl_error *err) {
    const vx_pointwise *state = job->state;
    int32_t flags[VX_FLAGS];
    if (!state->flags)
        return true;
    if (!vx_buffer_to_table(state->flags, flags, err))
        return false;
    if (memcmp(flags, no_flags, sizeof flags) == 0)
        return true;
    if (!vx_image_is_blank(job->inputs[0]))
        return warn_with_range(job, err);
    vx_warn(vx_listener(job->ctx), "the values do not all fit %s and are clamped; NaN becomes 0",
            voxcl_type_name(job->output.type));
    return vx_buffer_zero(state->flags, err);
}

/* The input's last value that the output holds, towards its lowest (-1) or its highest (1). */
static uint64_t last_to_fit(const voxcl_cast_params *params, voxcl_type input, int side) {
    const vx_type_traits *to = vx_type(params->type);
    const double rounded_off = !vx_type(input)->is_float                  ? 0
                               : params->rounding == VOXCL_ROUND_TRUNCATE ? 1
                                                                          : 0.5;
    uint64_t bits = vx_bits_of((side < 0 ? to->lowest : to->highest) + side * rounded_off, input,
                               VOXCL_ROUND_NEAREST),
             result;
    /* One less is the next value towards 0, for a float of either sign too. */
    while (vx_cast(&result, params->type, &bits, input, 1, params->rounding))
        bits--;
    return bits;
}

static bool plan_cast(vx_job *job, voxcl_error *err) {
    const voxcl_cast_params *params = job->params;
    const voxcl_type input = job->output.type;
    const vx_type_traits *from = vx_type(input), *to = vx_type(params->type);
    vx_job_set_type(job, params->type, input);
    vx_pointwise *state = vx_pointwise_plan(job, VX_CLAMP, params->rounding);
    state->formula.from[0] = last_to_fit(params, input, -1);
    state->formula.from[1] = last_to_fit(params, input, 1);
    state->formula.to[0] = vx_bits_of(-INFINITY, params->type, params->rounding);
    state->formula.to[1] = vx_bits_of(INFINITY, params->type, params->rounding);
    /* A piecewise run never sees the whole input. */
    if ((from->lowest >= to->lowest && from->highest <= to->highest) || job->piecewise ||
        !vx_listener(job->ctx)->warning)
        return true;
    job->held_bytes = sizeof no_flags;
    state->flags = vx_buffer_from_table(job->ctx, no_flags, sizeof no_flags, err);
    return state->flags != NULL;
}

static void release(void *state) {
    vx_buffer_release(((vx_pointwise *)state)->flags);
}

static const voxcl_param_info cast_params[] = {
    {VX_TYPE_PARAM(cast), .required = true},
    {VX_RESULT_ROUNDING(cast)},
};

const vx_operation vx_cast_operation = {
    .info = {"cast", "Change the pixel type",
             "Values that an integer type cannot hold are rounded and clamped, and NaN becomes 0.\n"
             "Clamping and NaN give a warning.",
             sizeof(voxcl_cast_params), VOXCL_GROUP_VALUES, VX_IMAGE_TO_IMAGE("IN", VOXEL)},
    VX_POINTWISE(cast_params),
    .defaults = &(const voxcl_cast_params){0},
    .check = check_cast,
    .plan = plan_cast,
    .finish = warn_if_clamped,
    .release = release,
};

VX_PUBLIC_FUNCTION(cast, cast)
