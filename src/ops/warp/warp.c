#include "ops/warp/warp.h"

#include <math.h>

#include "model/grid.h"
#include "ops/resample/resample.h"

extern const vx_source vx_cl_runs, vx_cl_warp, vx_cl_warp_cpu, vx_cl_warp_gpu;

static bool voxel_hits(const voxcl_transform *bound, const voxcl_grid *output,
                       const double voxel[3], const voxcl_grid *input) {
    double point[3], moved[3], index[3];
    voxcl_grid_to_world(output, voxel, point);
    vx_transform_apply(bound, point, moved);
    voxcl_grid_to_index(input, moved, index);
    for (int a = 0; a < 3; a++)
        if (!(index[a] > -0.49 && index[a] < (double)input->size[a] - 0.51))
            return false;
    return true;
}

/* Tries 27 voxels of the first frame. One hit saves the kernel from watching for any, and the
 * caller from waiting for its answer. */
static bool probe(const vx_job *job, bool *hit, voxcl_error *err) {
    const voxcl_grid *input = &voxcl_image_describe(job->inputs[0])->grid,
                     *output = &job->output.grid;
    voxcl_transform *bound =
        vx_transform_bind(((const voxcl_resample_params *)job->params)->transform, input, output, 0,
                          job->output.frames, err);
    if (!bound)
        return false;
    static const double fractions[3] = {0.5, 0.2, 0.8};
    for (int n = 0; n < 27 && !*hit; n++) {
        double voxel[3];
        for (int a = 0, rest = n; a < 3; a++, rest /= 3)
            voxel[a] = floor(fractions[rest % 3] * (double)output->size[a]);
        *hit = voxel_hits(bound, output, voxel, input);
    }
    voxcl_transform_release(bound);
    return true;
}

bool vx_warp_plan(vx_job *job, voxcl_error *err) {
    vx_resampling *state = job->state;
    const vx_chain *chain = state->chains.chains;
    return vx_sampler_plan(job, &chain->rows[chain->count].exact, false, &state->sampler, err) &&
           vx_chains_upload(job, &state->chains, err) && probe(job, &state->hit, err);
}

void vx_warp_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs) {
    const vx_resampling *state = job->state;
    const vx_reach reach = vx_chains_needs(&state->chains, output, needs);
    vx_sampler_needs(job, &state->sampler, reach.low, reach.high, needs);
}

/* Batches pay where the chain is cheap and the samples are linear. */
static int batch_for(const vx_job *job, const vx_chain *chain) {
    const vx_sampler *sampler = &((const vx_resampling *)job->state)->sampler;
    const bool cheap = chain->count == 1 && chain->steps[0].kind != VX_STEP_FIELD;
    const bool linear = sampler->order == 1 && !sampler->prefiltered && job->output.components == 1;
    return cheap && linear && !vx_traits(job->ctx)->cpu_shape
               ? (chain->steps[0].kind < VX_STEP_FIELD ? 3 : 4)
               : 1;
}

bool vx_warp_piece(vx_job *job, const vx_piece *piece, voxcl_error *err) {
    static const vx_source *const for_cpu[] = {
        VX_SAMPLER_SOURCES, &vx_cl_runs, VX_CHAIN_SOURCES, &vx_cl_warp, &vx_cl_warp_cpu, NULL};
    static const vx_source *const for_gpu[] = {VX_SAMPLER_SOURCES, VX_CHAIN_SOURCES, &vx_cl_warp,
                                               &vx_cl_warp_gpu, NULL};
    const vx_source *const *sources = vx_traits(job->ctx)->cpu_shape ? for_cpu : for_gpu;
    const vx_resampling *state = job->state;
    vx_chain_launch launch = {.args = {.fill = state->fill, .watch = !state->hit}};
    vx_defines defines = {0};
    if (!vx_chain_prepare(job, &state->chains, piece, &launch, &defines, err))
        return false;
    vx_sampler_define(job, &state->sampler, piece, &defines);
    vx_define(&defines, "BATCH=%d",
              batch_for(job, vx_chain_of(&state->chains, piece->output.box.frame)));
    vx_define(&defines, "RUN=8"); /* for runs.cl */
    launch.kernel = vx_kernel_get(vx_program_get(job->ctx, sources, &defines, err), "warp", err);
    if (!launch.kernel)
        return false;
    job->passes = vx_sampler_passes(job, &state->sampler);
    for (; launch.component < job->passes; launch.component++) {
        vx_sampled source;
        if (!vx_sampler_source(job, &state->sampler, piece, launch.reach.low, launch.reach.high,
                               launch.component, &source, err))
            return false;
        launch.source = source.buffer;
        launch.args.source_offset = source.offset;
        for (int a = 0; a < 3; a++) {
            launch.origin[a] = source.box.start[a];
            launch.args.source_stride[a] = source.stride[a];
            launch.args.source_size[a] = (int32_t)source.box.size[a];
        }
        if (!vx_chain_launch_all(job, piece, &launch, err))
            return false;
    }
    return true;
}

bool vx_warp_finish(vx_job *job, bool *hit, voxcl_error *err) {
    const vx_resampling *state = job->state;
    *hit = state->hit;
    return vx_chains_report(job, &state->chains, state->hit ? NULL : hit, err);
}
