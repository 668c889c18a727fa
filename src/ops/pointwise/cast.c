/* A change of the pixel type, with a warning if values are lost. */
#include <inttypes.h>
#include <string.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "ops/pointwise/pointwise.h"
#include "ops/stats/range.h"

static bool check_cast(const void *given, voxcl_error *err) {
    return ((const voxcl_cast_params *)given)->type != VOXCL_TYPE_SAME ||
           vx_fail(err, VOXCL_ERROR_ARGUMENT, "cast needs `type`, such as float32 or uint8");
}

/* The kernel only raises a doubt. A second pass settles it, and finds the message's numbers. */
static bool warn_if_clamped(vx_job *job, voxcl_error *err) {
    const vx_pointwise *state = job->state;
    static const int32_t none[VX_FLAGS];
    int32_t flags[VX_FLAGS];
    if (!state->flags)
        return true;
    if (!vx_buffer_to_table(state->flags, flags, err))
        return false;
    if (memcmp(flags, none, sizeof flags) == 0)
        return true;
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

/* A limit of the output in the input's type, which must not round outwards. */
static uint64_t safe_limit(double limit, voxcl_type input) {
    return vx_bits_of(fabs(limit) > 0x1p24 ? limit * (1 - 0x1p-23) : limit, input,
                      VOXCL_ROUND_NEAREST);
}

static bool plan_cast(vx_job *job, voxcl_error *err) {
    const voxcl_cast_params *params = job->params;
    const voxcl_type input = job->output.type;
    const vx_type_traits *from = vx_type(input), *to = vx_type(params->type);
    vx_job_set_type(job, params->type, input);
    vx_pointwise *state = vx_pointwise_plan(job, VX_CLAMP, params->rounding);
    state->formula.from[0] = safe_limit(to->lowest, input);
    state->formula.from[1] = safe_limit(to->highest, input);
    state->formula.to[0] = vx_bits_of(-INFINITY, params->type, params->rounding);
    state->formula.to[1] = vx_bits_of(INFINITY, params->type, params->rounding);
    /* A run in parts never sees the whole input. */
    if ((from->lowest >= to->lowest && from->highest <= to->highest) || job->piecewise ||
        !vx_listener(job->ctx)->warning)
        return true;
    job->held_bytes = VX_FLAGS * sizeof(int32_t);
    state->flags = vx_buffer_create(job->ctx, job->held_bytes, err);
    return state->flags && vx_buffer_zero(state->flags, err);
}

static void release(void *state) {
    vx_buffer_release(((vx_pointwise *)state)->flags);
}

static const voxcl_param_info cast_params[] = {
    {VX_RESULT_TYPE(cast), .required = true},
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
