#include "engine/retry.h"

#include "base/sizes.h"
#include "device/recording.h"

enum {
    MOST_HALVINGS = 10
};

void vx_trial_watch(vx_trial *trial, voxcl_image *input) {
    size_t slot = 0;
    while (trial->visitors[slot] && trial->visitors[slot] != input)
        slot++;
    if (input && !trial->visitors[slot] && slot < VX_MOST_INPUTS &&
        vx_image_device_bytes(trial->ctx, input) == 0)
        trial->visitors[slot] = voxcl_image_retain(input);
}

static void dismiss(vx_trial *trial, bool frees_copies) {
    for (voxcl_image **visitor = trial->visitors; *visitor; visitor++) {
        if (frees_copies)
            vx_image_drop_buffer(*visitor);
        voxcl_image_release(*visitor);
    }
}

void *vx_retry(voxcl_context *ctx, vx_attempt *attempt, const void *task, voxcl_error *err) {
    vx_trial trial = {.ctx = ctx, .ceiling = UINT64_MAX};
    void *result = attempt(&trial, task, err);
    for (int n = 0; n < MOST_HALVINGS && err->code == VOXCL_ERROR_MEMORY && trial.tried > 0; n++) {
        dismiss(&trial, true);
        vx_recording_spoil();
        vx_free_idle_memory(ctx);
        trial = (vx_trial){.ctx = ctx, .ceiling = VX_MIN(trial.tried, trial.ceiling) / 2};
        voxcl_error later = {0};
        result = attempt(&trial, task, &later);
        /* The first error names the cause; a later one may only say that the budget is small. */
        if (later.code != VOXCL_ERROR_MEMORY)
            *err = later;
    }
    dismiss(&trial, false);
    return result;
}
