/* The program and the launches of one pointwise operation, or of several in a row. */
#include "base/sizes.h"
#include "base/text.h"
#include "ops/pointwise/pointwise.h"

extern const vx_source vx_cl_pointwise_args, vx_cl_pointwise_stages, vx_cl_pointwise_stage,
    vx_cl_pointwise;

_Static_assert(VX_MOST_OTHERS == VX_MOST_INPUTS - 1, "the kernel takes every input of a job");

enum {
    CPU_RUN = 16384, /* values */
    GPU_LOAD_BYTES = 16
};

typedef struct staged {
    const vx_job *stages;
    int count;
    int run; /* values of a work item */
    vx_kernel *kernel;
} staged;

static int spread_of(const vx_job *stage) {
    return stage->output.components / vx_other_desc(stage)->components;
}

static int run_length(const vx_job *job, const vx_job *first) {
    if (vx_traits(job->ctx)->cpu_shape)
        return (int)vx_round_up(CPU_RUN, spread_of(first));
    const size_t widest = VX_MAX(voxcl_type_size(voxcl_image_describe(job->inputs[0])->type),
                                 voxcl_type_size(job->output.type));
    return (int)VX_MAX(GPU_LOAD_BYTES / widest, 4);
}

static vx_rows rows_of(const vx_view *view, const voxcl_box *box, int components) {
    const int64_t row = view->box.size[0] * components;
    return (vx_rows){vx_view_offset(view, box->start, components), {row, row * view->box.size[1]}};
}

/* Whether all buffers are as long as the box along the axis, so that its rows follow each other. */
static bool spans(const vx_job *job, const vx_piece *piece, const voxcl_box *box, int axis) {
    bool all = piece->output.box.size[axis] == box->size[axis];
    for (int i = 0; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        all &= piece->inputs[i].box.size[axis] == box->size[axis];
    return all;
}

static bool launch(vx_job *job, const vx_piece *piece, const voxcl_box *box, void *user,
                   voxcl_error *err) {
    const staged *work = user;
    const int components = job->output.components;
    vx_pointwise_args args = {rows_of(&piece->inputs[0], box, components),
                              rows_of(&piece->output, box, components),
                              .length = box->size[0] * components};
    for (int i = 1; i < VX_MOST_INPUTS && job->inputs[i]; i++)
        args.others[i - 1] =
            rows_of(&piece->inputs[i], box, voxcl_image_describe(job->inputs[i])->components);
    vx_buffer *flags = NULL;
    for (int s = 0; s < work->count; s++) {
        const vx_pointwise *state = work->stages[s].state;
        args.formulas[s] = state->formula;
        flags = flags ? flags : state->flags;
    }
    args.watched = flags != NULL;
    vx_range range = {.items = {0, box->size[1], box->size[2]},
                      .group = {vx_traits(job->ctx)->cpu_shape ? 1 : 256, 1, 1}};
    for (int a = 0; a < 2 && spans(job, piece, box, a); a++) {
        args.length *= range.items[a + 1];
        range.items[a + 1] = 1;
    }
    range.items[0] = vx_divide_up(args.length, work->run);
    const vx_view *inputs = piece->inputs;
    const vx_arg list[] = {VX_MEMORY(inputs[0].buffer),
                           VX_MEMORY(piece->output.buffer),
                           VX_MEMORY(inputs[1].buffer),
                           VX_MEMORY(inputs[2].buffer),
                           VX_MEMORY(inputs[3].buffer),
                           VX_MEMORY(flags),
                           VX_VALUE(args)};
    return vx_launch(work->kernel, &range, list, VX_COUNT(list), err);
}

static void define_type(vx_defines *defines, const vx_job *stage, int number, const char *side,
                        voxcl_type type) {
    char prefix[32];
    vx_format(prefix, sizeof prefix, "S%d_%s", number, side);
    vx_define_type(defines, stage->ctx, prefix, type);
}

static vx_defines defines_of(const staged *work) {
    vx_defines defines = {0};
    int others = 0;
    for (int s = 0; s < work->count; s++) {
        const vx_job *stage = &work->stages[s];
        const vx_pointwise *state = stage->state;
        define_type(&defines, stage, s, "IN", voxcl_image_describe(stage->inputs[0])->type);
        define_type(&defines, stage, s, "OTHER", vx_other_desc(stage)->type);
        define_type(&defines, stage, s, "OUT", stage->output.type);
        vx_define(&defines, "S%d_REAL_T=%s", s, vx_type(state->real)->kernel_name);
        vx_define(&defines, "S%d_TRUNCATE=%d", s, state->rounding == VOXCL_ROUND_TRUNCATE);
        vx_define(&defines, "S%d_OTHER_SLOT=%d", s, stage->inputs[1] ? others++ : -1);
        vx_define(&defines, "S%d_SPREAD=%d", s, spread_of(stage));
        vx_define(&defines, "S%d_KIND=%d", s, work->count > 1 ? (int)state->formula.kind : -1);
        vx_define(&defines, "S%d_WATCHED=%d", s, work->count > 1 && state->flags);
    }
    vx_define(&defines, "STAGES=%d", work->count);
    vx_define(&defines, "OTHERS=%d", others);
    vx_define(&defines, "RUN=%d", work->run);
    return defines;
}

/* The sources of stage `number`, as pointwise_stages.cl describes. */
#define STAGE(number, earlier)                                                                   \
    &(const vx_source){"stage", "#if STAGES > " #number "\n#undef STAGE\n#undef EARLIER_STAGE\n" \
                                "#define STAGE " #number "\n#define EARLIER_STAGE " #earlier},   \
        &vx_cl_pixel_io, &vx_cl_pointwise_stage, &(const vx_source) {                            \
        "stage", "#endif"                                                                        \
    }

static const vx_source *const sources[] = {&vx_cl_pointwise_args, &vx_cl_pointwise_stages,
                                           STAGE(0, none),        STAGE(1, 0),
                                           STAGE(2, 1),           STAGE(3, 2),
                                           STAGE(4, 3),           STAGE(5, 4),
                                           STAGE(6, 5),           STAGE(7, 6),
                                           &vx_cl_pointwise,      NULL};

bool vx_stages_run(vx_job *job, const vx_job *stages, int count, const vx_piece *piece,
                   voxcl_error *err) {
    staged work = {stages, count, .run = run_length(job, stages)};
    const vx_defines defines = defines_of(&work);
    work.kernel = vx_kernel_get(vx_program_get(job->ctx, sources, &defines, err), "pointwise", err);
    const double started = vx_stage_begin(job->ctx);
    const bool done = work.kernel && vx_each_launch(job, piece, launch, &work, err);
    vx_stage_end(job->ctx, job->op->info.name, started);
    return done;
}

bool vx_pointwise_run(vx_job *job, const vx_piece *piece, voxcl_error *err) {
    return vx_stages_run(job, job, 1, piece, err);
}
