#include "ops/reconstruct/integrals.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "engine/pairing.h"
#include "ops/reconstruct/signal.h"
#include "ops/reconstruct/tables.h"
#include "ops/reconstruct/truncation.h"

static bool take_sample(const vx_job *job, int64_t frame, voxcl_error *err) {
    vx_batches *state = job->state;
    return vx_sample_take(&state->sample, job->inputs[0], frame, state->scan, &state->orbit, err);
}

/* A flat or dark field along the projections' axes, for the caller to release. One that lies
 * elsewhere, as those of files without geometry do, is taken pixel by pixel. */
static voxcl_image *align_field(const vx_job *job, voxcl_image *field, voxcl_error *err) {
    if (!field)
        return NULL;
    voxcl_image_desc wanted = *voxcl_image_describe(field);
    const int64_t exposures = wanted.grid.size[2];
    wanted.grid = voxcl_image_describe(job->inputs[0])->grid;
    wanted.grid.size[2] = exposures;
    voxcl_image *model = voxcl_image_create(&wanted, err);
    voxcl_error fault = {0};
    voxcl_image *aligned = model ? vx_pair(job->ctx, model, field, "field", &fault) : NULL;
    voxcl_image_release(model);
    if (fault.code != VOXCL_OK && fault.code != VOXCL_ERROR_ARGUMENT)
        *err = fault;
    return aligned ? aligned : voxcl_image_retain(field);
}

/* Flags come first, then what the projections record, then a guess. */
static bool plan_counts(vx_job *job, voxcl_error *err) {
    const voxcl_fdk_params *params = job->params;
    vx_batches *state = job->state;
    double i0 = params->i0;
    if (!params->flat && i0 == 0 && !params->integrals) {
        if (vx_unit_is(&state->units, VX_UNIT_COUNTS))
            i0 = state->units.i0;
        if (i0 == 0 && (!state->units.unit || vx_unit_is(&state->units, VX_UNIT_COUNTS))) {
            /* A piecewise plan has no pixels to look at. */
            if (job->piecewise || !take_sample(job, 0, err))
                return job->piecewise;
            i0 = vx_guess_open_beam(&state->sample, voxcl_image_describe(job->inputs[0])->type,
                                    params->hu ? vx_water_or_usual(&state->units) : 0, job->ctx);
        } else if (i0 == 0 && !job->piecewise && vx_listener(job->ctx)->warning &&
                   voxcl_image_is_valid_in(job->inputs[0], VOXCL_HOST)) {
            if (!take_sample(job, 0, err))
                return false;
            vx_doubt_integrals(&state->sample, job->ctx);
        }
    }
    state->rows.counts = params->flat || i0 > 0;
    if (!state->rows.counts)
        return !params->dark || vx_fail(err, VOXCL_ERROR_ARGUMENT, "`dark` needs `flat` or `i0`");
    state->units.unit = VX_UNIT_ATTENUATION;
    state->table_bytes[VX_TABLE_FIELDS] =
        (size_t)(state->scan->detector[0] * state->scan->detector[1]) * 2 * sizeof(float);
    voxcl_fdk_params aligned = *params;
    aligned.flat = align_field(job, params->flat, err);
    aligned.dark = align_field(job, params->dark, err);
    if (err->code == VOXCL_OK)
        state->tables[VX_TABLE_FIELDS] =
            vx_field_table(&aligned, i0, state->scan, state->orbit.transposed, err);
    voxcl_image_release(aligned.flat);
    voxcl_image_release(aligned.dark);
    return state->tables[VX_TABLE_FIELDS] != NULL;
}

bool vx_integrals_plan(vx_job *job, voxcl_error *err) {
    const voxcl_fdk_params *params = job->params;
    vx_batches *state = job->state;
    vx_units *units = &state->units;
    *units = vx_units_of(job->inputs[0]);
    state->surveyed = -1;
    if (params->mu_water > 0)
        units->mu_water = params->mu_water;
    else if (params->hu && units->hardening[0] > 0) {
        state->table_bytes[VX_TABLE_HARDENING] = sizeof units->hardening;
        state->tables[VX_TABLE_HARDENING] = vx_allocate(sizeof units->hardening, err);
        if (!state->tables[VX_TABLE_HARDENING])
            return false;
        memcpy(state->tables[VX_TABLE_HARDENING], units->hardening, sizeof units->hardening);
    }
    return plan_counts(job, err);
}

/* As the kernel's line_integral does it. */
static void convert_sample(vx_batches *state) {
    const float *fields = state->tables[VX_TABLE_FIELDS],
                *factors = state->tables[VX_TABLE_HARDENING];
    vx_sample *sample = &state->sample;
    for (const vx_sampled_row *row = sample->rows; row < sample->rows + VX_SAMPLED_ROWS; row++)
        for (int64_t i = 0; i < sample->width; i++) {
            double *value = &row->values[i];
            const int64_t at = 2 * (row->row * sample->width + i);
            if (fields)
                *value = -log((*value - fields[at]) * fields[at + 1]);
            if (factors && *value > 0) {
                const double root =
                    fmin(sqrt(*value) * VX_KNOTS_A_ROOT, VX_HARDENING_KNOTS - 1.001);
                const float *knot = factors + (int)root;
                *value *= knot[0] + (knot[1] - knot[0]) * (root - floor(root));
            }
        }
    vx_sample_mend(sample);
}

bool vx_integrals_survey(vx_job *job, int64_t frame, voxcl_error *err) {
    vx_batches *state = job->state;
    if (!state->rows.extension.sides || state->surveyed == frame)
        return true;
    const bool first = state->surveyed < 0;
    if (!(first && frame == 0 && state->sample.width) && !take_sample(job, frame, err))
        return false;
    state->surveyed = frame;
    convert_sample(state);
    if (vx_truncation_survey(&state->sample, state->units.mu_water, &state->rows.extension) &&
        first)
        vx_note(job->ctx,
                "the object is wider than the detector, so rows are extended by a cylinder of %.3g "
                "per mm",
                0.5 / state->rows.extension.chord_scale);
    return true;
}
