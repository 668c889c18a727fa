#include "pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "batch/list.h"

static bool take_words(const invocation *outer, const char *text, word_filler *fill, void *user,
                       typed_step *typed) {
    char *copy = formatted("%s", text);
    char **words = allocate(strlen(text) / 2 + 1, sizeof *words);
    const int count = split_words(copy, words);
    bool taken =
        count > 0 ||
        usage_error(outer->command, count ? "a quote or a backslash is left open" : "it is empty");
    typed->words = allocate(strlen(text) / 2 + 2, sizeof *words);
    for (int w = 0; taken && w < count; w++)
        taken = (typed->words[w] = fill ? fill(words[w], user) : formatted("%s", words[w]));
    free(words);
    free(copy);
    return taken;
}

static bool refuse_name(const invocation *outer, const char *name) {
    char known[1024] = "";
    const voxcl_operation *op;
    for (size_t o = 0; (op = voxcl_operation_at(o)); o++)
        if (!takes_phantom(op))
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s",
                     known[0] ? ", " : "", op->name);
    return usage_error(outer->command,
                       "\"%s\" is no step from an image to an image; choose from %s", name, known);
}

static bool is_own_flag(const command *cmd, const char *name) {
    const flag *own = cmd->flags;
    while (own->name && strcmp(own->name, name) != 0)
        own++;
    return own->name != NULL;
}

static bool parse_words(const invocation *outer, typed_step *typed) {
    const voxcl_operation *op = voxcl_operation_find(typed->words[0]);
    if (!op || takes_phantom(op))
        return refuse_name(outer, typed->words[0]);
    typed->command = operation_command(op, typed->flags);
    typed->command.operand_count = 0;
    invocation *call = &typed->call;
    *call = (invocation){.command = &typed->command, .read = outer->read};
    int count = 0;
    while (typed->words[count])
        count++;
    if (!split_flags(count, typed->words, call))
        return false;
    for (int u = 0; u < call->use_count; u++)
        if (!is_own_flag(call->command, call->uses[u].name))
            return usage_error(call->command,
                               "--%s is for the whole run; put it outside the quotes",
                               call->uses[u].name);
    return step_parse(call, &typed->step);
}

typed_step *typed_step_parse(const invocation *outer, int index, word_filler *fill, void *user) {
    const char *text = outer->operands[FIRST_STEP + index];
    typed_step *typed = allocate(1, sizeof *typed);
    snprintf(typed->label, sizeof typed->label, "step %d (%.200s)", index + 1, text);
    usage_enter(typed->label);
    const bool parsed = take_words(outer, text, fill, user, typed) && parse_words(outer, typed);
    usage_leave();
    if (parsed)
        return typed;
    typed_step_release(typed);
    return NULL;
}

/* Call it only where `err` was clear before the step. */
static bool name_step(const typed_step *typed, voxcl_error *err) {
    if (err->code == VOXCL_OK)
        return true;
    const voxcl_error cause = *err;
    snprintf(err->message, sizeof err->message, "%s: %.3800s", typed->label, cause.message);
    return false;
}

bool typed_step_load(typed_step *typed, const char *input, voxcl_error *err) {
    return err->code == VOXCL_OK &&
           (step_load(&typed->call, &typed->step, input, err) || name_step(typed, err));
}

void typed_step_release(typed_step *typed) {
    if (!typed)
        return;
    step_release(&typed->step);
    for (char **word = typed->words; *word; word++)
        free(*word);
    free(typed->words);
    free(typed);
}

static void plan_all(voxcl_context *ctx, typed_step *const *steps, int count, voxcl_image *input,
                     voxcl_error *err) {
    voxcl_image *image = voxcl_image_retain(input);
    for (int s = 0; s < count && err->code == VOXCL_OK; s++) {
        voxcl_plan *plan =
            voxcl_plan_create(ctx, steps[s]->step.op, image, steps[s]->step.params, err);
        voxcl_image *blank = plan ? voxcl_image_retain(voxcl_plan_output(plan)) : NULL;
        voxcl_plan_release(plan);
        voxcl_image_release(image);
        image = blank;
        name_step(steps[s], err);
    }
    voxcl_image_release(image);
}

voxcl_image *pipeline_run(voxcl_context *ctx, typed_step *const *steps, int count,
                          voxcl_image *image, voxcl_error *err) {
    /* Running a step repeats the warnings of its plan. */
    report_mute(true);
    if (count > 1)
        plan_all(ctx, steps, count, image, err);
    report_mute(false);
    for (int s = 0; s < count && err->code == VOXCL_OK; s++) {
        voxcl_image *result =
            voxcl_operation_run(ctx, steps[s]->step.op, image, steps[s]->step.params, err);
        voxcl_image_release(image);
        image = result;
        name_step(steps[s], err);
    }
    if (err->code == VOXCL_OK)
        return image;
    voxcl_image_release(image);
    return NULL;
}
