/* Shares the budget among uploads, prepared views and the volume. */
#include "ops/reconstruct/batches.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "model/grid.h"

enum {
    LONGEST_SIDE = 16384, /* of a detector */
    LARGEST_BATCH_BYTES = 512 << 20,
    LARGEST_UPLOAD_BYTES = 32 << 20,
    OVERREAD_BYTES = 64, /* a CPU's last vector may end past the prepared views */
    MOST_WORK_GROUPS = 512,
    FAR_PARTS_BYTES = 8 << 10 /* of local memory, beside the transform's */
};

#define PIXEL_TOLERANCE 0.01

static void warn_if_pixels_differ(const voxcl_context *ctx, const voxcl_grid *projections,
                                  const voxcl_scan *scan) {
    const voxcl_grid detector = vx_scan_grid(scan);
    double stated[3], meant[3];
    voxcl_grid_split(projections, stated, NULL, NULL);
    voxcl_grid_split(&detector, meant, NULL, NULL);
    /* 1 mm is what an image has when nothing tells. */
    if (fabs(stated[0] - 1) < 1e-6)
        return;
    if (fabs(stated[0] / meant[0] - 1) > PIXEL_TOLERANCE ||
        (detector.size[1] > 1 && fabs(stated[1] / meant[1] - 1) > PIXEL_TOLERANCE))
        vx_warn(vx_listener(ctx),
                "the projections' pixels are %g x %g mm, but the scan's are %g x %g mm; the scan's "
                "are used. Check that it is the right scan",
                stated[0], stated[1], meant[0], meant[1]);
}

bool vx_batches_begin(vx_job *job, const voxcl_scan *scan, voxcl_error *err) {
    vx_batches *state = job->state;
    const voxcl_image_desc *input = voxcl_image_describe(job->inputs[0]);
    if (input->components != 1)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "projections have one component, not %d: convert them to grey",
                       input->components);
    state->scan = vx_scan_complete(scan, &input->grid, err);
    if (!state->scan)
        return false;
    if (VX_MAX(input->grid.size[0], input->grid.size[1]) > LONGEST_SIDE)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "the detector has %" PRId64 " x %" PRId64 " pixels; the limit is %d a side",
                       input->grid.size[0], input->grid.size[1], LONGEST_SIDE);
    /* Bare matrices do not tell a pixel's size. */
    if (scan->detector[0])
        warn_if_pixels_differ(job->ctx, &input->grid, scan);
    state->stream = (vx_stream){.ctx = job->ctx, .image = voxcl_image_retain(job->inputs[0])};
    job->inputs[0] = NULL;
    job->output = (voxcl_image_desc){.type = VOXCL_FLOAT32, .frames = input->frames};
    state->back.gain = 1;
    state->table_bytes[VX_TABLE_WEIGHTS] = state->scan->count * sizeof(vx_view_weights);
    state->tables[VX_TABLE_WEIGHTS] = vx_allocate(state->table_bytes[VX_TABLE_WEIGHTS], err);
    return state->tables[VX_TABLE_WEIGHTS] != NULL;
}

static uint64_t view_bytes(const vx_sight *sight, int32_t rows) {
    return (uint64_t)sight->width * (uint64_t)rows * sizeof(float);
}

static int32_t how_many(uint64_t room, uint64_t each, uint64_t most) {
    return (int32_t)VX_MAX(1, VX_MIN(room / each, most));
}

/* The choice does not depend on the budget, so that the result does not. */
static bool plan_texture(vx_job *job, voxcl_error *err) {
    vx_batches *state = job->state;
    const voxcl_capabilities *capabilities = voxcl_context_capabilities(job->ctx, err);
    if (!capabilities)
        return false;
    /* Two layers at least, or it would be no array. */
    const int32_t layers = VX_MAX(2, state->batch / 2);
    state->texture_desc = (voxcl_image_desc){
        .grid = voxcl_grid_make((int64_t[]){state->sight.width, state->sight.height, 1}, NULL, NULL,
                                NULL),
        .type = VOXCL_FLOAT32,
        .frames = layers,
        .access = VOXCL_READ};
    if (!vx_desc_complete(&state->texture_desc, err))
        return false;
    state->storage = vx_negotiate(capabilities, &state->texture_desc, false);
    if (state->storage.channels != 1)
        state->storage.place = VOXCL_BUFFER;
    if (state->storage.place == VOXCL_TEXTURE) {
        state->batch = VX_MIN(state->batch, layers);
        job->held_bytes += vx_image_bytes(&state->texture_desc);
    }
    return true;
}

/* Most is left for the volume: the thinner its pieces, the more often each row is uploaded. */
static bool plan_memory(vx_job *job, voxcl_precision precision, voxcl_error *err) {
    vx_batches *state = job->state;
    const vx_device_traits *traits = vx_traits(job->ctx);
    const voxcl_image_desc *input = voxcl_image_describe(state->stream.image);
    const uint64_t resident = vx_image_device_bytes(job->ctx, state->stream.image);
    const uint64_t budget = job->budget - VX_MIN(resident, job->budget);
    const uint64_t most = VX_MIN(traits->largest_allocation / 2, (uint64_t)LARGEST_BATCH_BYTES);
    state->batch =
        how_many(VX_MIN(budget / 8, most), view_bytes(&state->sight, state->sight.height),
                 VX_MIN(state->scan->count, (size_t)VX_MOST_BATCH));
    if (!resident) {
        const uint64_t raw =
            (uint64_t)(input->grid.size[0] * input->grid.size[1]) * vx_pixel_bytes(input);
        state->room_bytes =
            raw * (uint64_t)how_many(VX_MIN(budget / 20, (uint64_t)LARGEST_UPLOAD_BYTES), raw,
                                     (uint64_t)state->batch);
    }
    if (vx_work_bytes(state) + FAR_PARTS_BYTES > traits->local_bytes)
        state->work_groups =
            how_many(budget / 16, vx_work_bytes(state), traits->cpu_shape ? 64 : MOST_WORK_GROUPS);
    job->held_bytes = 2 * state->room_bytes;
    for (int t = 0; t < VX_TABLES; t++)
        job->held_bytes += state->table_bytes[t];
    if (precision == VOXCL_PRECISION_FAST && traits->textures && !traits->cpu_shape &&
        !state->sight.by_columns && !plan_texture(job, err))
        return false;
    job->passes = (int)vx_divide_up((int64_t)state->scan->count, state->batch);
    return true;
}

bool vx_batches_plan(vx_job *job, voxcl_precision precision, voxcl_error *err) {
    vx_batches *state = job->state;
    const voxcl_grid *grid = &job->output.grid;
    state->sight.width = state->back.width = state->rows.width;
    /* One more, so that the last two are alike and sampling may be clamped between them. */
    state->sight.height = (int32_t)state->scan->detector[1] + 2 * VX_BORDER_ROWS + 1;
    if (!vx_job_check_output(job, err) ||
        !vx_sight_plan(&state->sight, state->scan, state->rows.left, grid, vx_traits(job->ctx),
                       err))
        return false;
    for (int a = 0; a < 2; a++)
        state->rows.detector[a] = (int32_t)state->scan->detector[a];
    state->back.tile_pitch = state->sight.tile[0];
    state->table_bytes[VX_TABLE_MATRICES] = state->scan->count * 12 * sizeof(float);
    state->tables[VX_TABLE_MATRICES] = vx_sight_table(&state->sight, grid, state->back.centre, err);
    state->table_bytes[VX_TABLE_FLAWED] = sizeof(int32_t);
    state->tables[VX_TABLE_FLAWED] = vx_allocate(sizeof(int32_t), err);
    state->storage.place = VOXCL_BUFFER;
    return err->code == VOXCL_OK && plan_memory(job, precision, err);
}

void vx_batches_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs) {
    const vx_batches *state = job->state;
    int32_t first, rows;
    vx_sight_rows(&state->sight, output, &first, &rows);
    needs->scratch_bytes[0] =
        (uint64_t)state->batch * view_bytes(&state->sight, rows) + OVERREAD_BYTES;
    needs->scratch_bytes[1] = (uint64_t)state->work_groups * vx_work_bytes(state);
}

bool vx_batches_finish(vx_job *job, voxcl_error *err) {
    const vx_batches *state = job->state;
    const voxcl_box all = vx_grid_box(&job->output.grid);
    int32_t first, rows, flawed;
    if (!vx_buffer_to_table(state->buffers[VX_TABLE_FLAWED], &flawed, err))
        return false;
    if (flawed)
        vx_warn(vx_listener(job->ctx), "%s; their neighbours stand in for them",
                state->rows.counts ? "some pixels are dead, or count no more than the dark level"
                                   : "some pixels of the projections are NaN or infinite");
    if (!vx_sight_rows(&state->sight, &all, &first, &rows))
        vx_warn(
            vx_listener(job->ctx),
            "the rays all miss the volume, so it is empty. Check where the grid lies in the scan");
    return true;
}

void vx_batches_release(void *opaque) {
    vx_batches *state = opaque;
    voxcl_image *image = state->stream.image;
    vx_stream_end(&state->stream);
    voxcl_image_release(image);
    voxcl_scan_release(state->scan);
    free(state->orbit.views);
    free(state->sample.rows->values);
    free(state->sight.matrices);
    for (int t = 0; t < VX_TABLES; t++) {
        free(state->tables[t]);
        vx_buffer_release(state->buffers[t]);
    }
    vx_buffer_release(state->texture.memory);
}
