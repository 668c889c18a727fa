/* Every filter is a list of passes, each from one buffer to the next. An operation's plan makes the
 * list, and what a piece needs and how it runs follow from it. */
#ifndef VX_FILTER_H
#define VX_FILTER_H

#include "ops/filter/pass.h"

enum {
    VX_MOST_PASSES = 64,
    VX_WIDEST_BOX = 1000, /* radius; opening it takes all the passes */
    VX_WIDEST_WINDOW = 100,
    VX_MOST_NUMBERS = 3 * (2 * VX_WIDEST_TAPS + 2) + 16
};

/* The job's state. */
typedef struct vx_filter {
    bool compares; /* and does no arithmetic */
    int pass_count;
    vx_pass passes[VX_MOST_PASSES];
    int number_count;
    double numbers[VX_MOST_NUMBERS];
    void *own_table; /* owned; if it is set, kernels get this in place of the numbers */
    size_t table_bytes;
    vx_buffer *table;
} vx_filter;

/* These make a plan. It begins with the output's type, and ends after the last pass. Kernels find
 * numbers in their `table`, in the working type, from the index that adding them gives. */
bool vx_filter_begin(vx_job *job, voxcl_type type, voxcl_error *err);
int32_t vx_filter_add_numbers(vx_filter *filter, const double *numbers, int count);
void vx_filter_add(vx_job *job, vx_pass pass);
bool vx_filter_end(vx_job *job);

/* Adds the passes that apply each axis's taps, or that find the highest key in a box. Each radius
 * is at most VX_WIDEST_TAPS. */
void vx_filter_add_separable(vx_job *job, const vx_pass *window);

/* Of the values between passes. */
voxcl_type vx_filter_working_type(const vx_job *job);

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

/* For a job's first input and its output. */
vx_defines vx_filter_defines(const vx_job *job, const vx_piece *piece);

#endif
