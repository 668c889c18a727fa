/* Every filter is a list of passes, each from one buffer to the next. An operation's plan makes the
 * list, and what a piece needs and how it runs follow from it. */
#ifndef VX_FILTER_H
#define VX_FILTER_H

#include <stddef.h>

#include "engine/pixel_io.h"
#include "ops/filter/filter_args.h"

enum {
    VX_MOST_PASSES = 64,
    VX_WIDEST_BOX = 1000, /* radius; opening it takes all the passes */
    VX_WIDEST_WINDOW = 100,
    VX_MOST_NUMBERS = 3 * (2 * VX_WIDEST_TAPS + 2) + 16
};

typedef enum vx_pass_kind {
    VX_PASS_COPY,
    VX_PASS_COLUMNS, /* taps along `axis` */
    VX_PASS_PLANES,  /* taps along x and y */
    VX_PASS_BLOCK,   /* taps along all axes; always marches */
    VX_PASS_DECIMATE,
    VX_PASS_RECURSE,
    VX_PASS_GRADIENT,
    VX_PASS_BILATERAL,
    VX_PASS_BALL,
    VX_PASS_MEDIAN,
    VX_PASS_SMALL_MEDIAN,
    VX_PASS_WIDE_MEDIAN,
} vx_pass_kind;

/* Output index i reads the source within `radius` of i * step + shift. */
typedef struct vx_pass {
    vx_pass_kind kind;
    int axis; /* of a pass along one axis */
    int32_t radius[3];
    int32_t step[3]; /* 0 means 1 */
    int32_t shift[3];
    int32_t table[3];
    bool between, inverted, ball; /* as in vx_filter_args */
    bool marches;                 /* see march.h */
    bool padded;                  /* set for a pass whose source reaches beyond the image */
    int64_t source_size[3];       /* set too */
} vx_pass;

/* The job's state. */
typedef struct vx_filter {
    bool compares; /* and does no arithmetic */
    int pass_count;
    vx_pass passes[VX_MOST_PASSES];
    int number_count;
    double numbers[VX_MOST_NUMBERS];
    int16_t *ball; /* owned; takes the numbers' place */
    size_t table_bytes;
    vx_buffer *table;
} vx_filter;

/* These four make a plan. It begins with the output's type, and ends after the last pass. */
bool vx_filter_begin(vx_job *job, voxcl_type type, voxcl_error *err);
int32_t vx_filter_add_numbers(vx_filter *filter, const double *numbers, int count);
void vx_filter_add(vx_job *job, vx_pass pass);
bool vx_filter_end(vx_job *job);

void vx_filter_needs(const vx_job *job, const voxcl_box *output, vx_needs *needs);
bool vx_filter_run(vx_job *job, const vx_piece *piece, voxcl_error *err);
void vx_filter_release(void *state);

/* The rest of a vx_operation, given its `params` array and its plan. */
#define VX_FILTER_OPERATION(list, planner)                                            \
    .params = (list), .param_count = VX_COUNT(list), .state_size = sizeof(vx_filter), \
    .plan = (planner), .needs = vx_filter_needs, .run = vx_filter_run,                \
    .release = vx_filter_release

/* Refuses a window of so many voxels that one work item would take seconds. */
bool vx_filter_check_window(const int32_t radius[3], const char *remedy, voxcl_error *err);

/* One component of a box in a buffer. */
typedef struct vx_filter_side {
    vx_buffer *buffer;
    int64_t offset; /* of the box's first value */
    int64_t stride[3];
    voxcl_box box;
    bool pixels; /* of the image's type, not the working one */
} vx_filter_side;

vx_filter_side vx_filter_view(const vx_view *view, int components, int component);

/* For a job's first input and its output. */
vx_defines vx_filter_defines(const vx_job *job, const vx_piece *piece);

/* A pass at work. `share` is the part of the job's output, in voxels, that it counts for. */
typedef struct vx_pass_run {
    const vx_pass *pass;
    vx_defines defines;
    vx_filter_side source, output;
    vx_buffer *guide; /* or NULL */
    int64_t share;
} vx_pass_run;

/* Step `step` of so many equal ones that make the piece. */
int64_t vx_share_of(const vx_piece *piece, int step, int steps);

bool vx_pass_launch(vx_job *job, const vx_pass_run *run, voxcl_error *err);

static inline int64_t vx_recursion_block(const vx_pass *pass) {
    return 2 * (int64_t)pass->radius[pass->axis];
}

#endif
