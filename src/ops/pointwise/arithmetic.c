/* Arithmetic with another image, or with a number. */
#include "engine/pairing.h"
#include "ops/pointwise/pointwise.h"

static void plan_with_value(vx_job *job, int kind) {
    const voxcl_arithmetic_params *params = job->params;
    const double value = params->value;
    const bool bounds = kind == VX_MINIMUM || kind == VX_MAXIMUM;
    vx_pointwise *state = vx_pointwise_plan(job,
                                            bounds              ? VX_CLAMP
                                            : kind == VX_DIVIDE ? VX_QUOTIENT
                                                                : VX_LINEAR,
                                            params->type, params->rounding);
    vx_formula *formula = &state->formula;
    if (bounds) {
        const voxcl_type type = job->output.type;
        formula->to[0] = vx_bits_of(kind == VX_MAXIMUM ? value : -INFINITY, type, state->rounding);
        formula->to[1] = vx_bits_of(kind == VX_MINIMUM ? value : INFINITY, type, state->rounding);
        return;
    }
    /* Adding -0 changes no product, not even the sign of a zero. */
    const double offset = kind == VX_ADD ? value : kind == VX_SUBTRACT ? -value : -0.0;
    formula->gain = vx_bits_of(kind == VX_MULTIPLY ? value : 1, state->real, state->rounding);
    formula->to[0] = vx_bits_of(offset, state->real, state->rounding);
    formula->divisor = vx_bits_of(value, state->real, state->rounding);
}

static bool plan(vx_job *job, int kind, voxcl_error *err) {
    const voxcl_arithmetic_params *params = job->params;
    if (!params->other == (isnan(params->value) != 0))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "%s needs either `other`, an image, or `value`, a number%s",
                       job->op->info.name, params->other ? ", but not both" : "");
    if (!params->other) {
        plan_with_value(job, kind);
        return true;
    }
    if (!vx_check_pairing(job->inputs[0], params->other, "other", err))
        return false;
    job->inputs[1] = params->other;
    vx_pointwise_plan(job, kind, params->type, params->rounding);
    return true;
}

static const voxcl_param_info operands[] = {
    {.name = "other",
     VX_FIELD(arithmetic, other),
     .kind = VOXCL_PARAM_IMAGE,
     .help = "an image on the input's grid"},
    {VX_ANY_NUMBER(arithmetic, value, "value"), .help = "a number, in place of another image"},
    {VX_RESULT_TYPE(arithmetic)},
    {VX_RESULT_ROUNDING(arithmetic)},
};

static const voxcl_arithmetic_params defaults = {.value = NAN};

#define DEFINE(name, kind, summary, help)                                \
    static bool plan_##name(vx_job *job, voxcl_error *err) {             \
        return plan(job, kind, err);                                     \
    }                                                                    \
    const vx_operation vx_##name##_operation = {                         \
        .info = {#name, summary, help, sizeof(voxcl_arithmetic_params)}, \
        VX_POINTWISE(operands),                                          \
        .defaults = &defaults,                                           \
        .plan = plan_##name,                                             \
    };                                                                   \
    VX_PUBLIC_FUNCTION(name, arithmetic)

#define KEEPS_TYPE                                                         \
    "The result has the input's pixel type unless `type` names another.\n" \
    "Integers are rounded and clamped, and never wrap."
#define KEEPS_NAN "NaN in either image gives NaN."

DEFINE(add, VX_ADD, "Add an image or a number", KEEPS_TYPE)
DEFINE(subtract, VX_SUBTRACT, "Subtract an image or a number", KEEPS_TYPE)
DEFINE(multiply, VX_MULTIPLY, "Multiply by an image or a number", KEEPS_TYPE)
DEFINE(divide, VX_DIVIDE, "Divide by an image or a number",
       KEEPS_TYPE "\nDividing by 0 gives infinity or NaN; in an integer type, its limit or 0.")
DEFINE(minimum, VX_MINIMUM, "Take the lower of each value and an image or a number", KEEPS_NAN)
DEFINE(maximum, VX_MAXIMUM, "Take the higher of each value and an image or a number", KEEPS_NAN)
