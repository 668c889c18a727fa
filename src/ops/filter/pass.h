/* One pass of a filter, and the descriptor that says how its kernel is launched. */
#ifndef VX_PASS_H
#define VX_PASS_H

#include "engine/pixel_io.h"
#include "ops/filter/filter_args.h"

typedef struct vx_pass_kind vx_pass_kind;

/* Output index i reads the source within `radius` of i * step + shift. */
typedef struct vx_pass {
    const vx_pass_kind *kind;
    int axis; /* of a pass along one axis */
    int32_t radius[3];
    int32_t step[3]; /* 0 means 1 */
    int32_t shift[3];
    int32_t table[3];
    int32_t block; /* if not 0, the pass reads whole blocks of this length along `axis` */
    bool between, inverted, ball; /* as in vx_filter_args */
    bool padded;                  /* as in its kind, which also sets it */
    int64_t source_size[3];       /* set when it is added */
} vx_pass;

/* One component of a box in a buffer. */
typedef struct vx_filter_side {
    vx_buffer *buffer;
    int64_t offset; /* of the box's first value */
    int64_t stride[3];
    voxcl_box box;
    bool pixels; /* of the image's type, not the working one */
} vx_filter_side;

vx_filter_side vx_filter_view(const vx_view *view, int components, int component);

/* A pass at work. `share` is how many voxels of the job's progress it counts for. */
typedef struct vx_pass_run {
    const vx_pass *pass;
    vx_defines defines;
    vx_filter_side source, output;
    vx_buffer *guide; /* or NULL */
    int64_t share;
} vx_pass_run;

typedef struct vx_pass_launch {
    const char *kernel;
    vx_filter_args args;
    vx_range range;
    size_t local_bytes; /* if not 0, a fifth argument, and each work group takes one task */
} vx_pass_launch;

/* It lives in the file of the filter that uses it. The kernel's arguments are the source, the
 * output, a vx_filter_args and the filter's table. */
struct vx_pass_kind {
    const char *kernel;
    const vx_source *const *sources; /* VX_FILTER_SOURCES, its own, and NULL */
    struct {
        const char *name;
        int value;
    } define; /* optional: a constant that the kernel shares with the shapes below */
    /* The voxels of one work item. 0 means 1, but along x on a CPU it means the whole row. */
    int cpu_voxels[3], gpu_voxels[3];
    int gpu_group[3];
    int cost; /* taps for each voxel of the window, so that heavy launches stay short */
    /* The source is dense and of the working type, with a halo that is clamped to the image's edge,
     * so the kernel needs no bounds checks. That takes a pass of its own. */
    bool padded;
    bool along_one_axis; /* which the kernel sees as its second */
    bool guided;         /* a fifth argument is the job's second input, padded alike, or NULL */
    bool never_last;     /* it writes only the working type */
    /* Optional: changes a launch where the fields above cannot describe it. */
    void (*adjust)(const vx_job *job, const vx_pass *pass, vx_pass_launch *launch);
    /* Optional: takes the place of `kernel`, `sources` and the shapes. It gets no table. */
    bool (*launch)(const vx_job *job, const vx_pass_run *run, const vx_filter_args *args,
                   voxcl_error *err);
};

extern const vx_source vx_cl_filter_args, vx_cl_filter_values;
#define VX_FILTER_SOURCES &vx_cl_pixel_io, &vx_cl_filter_args, &vx_cl_filter_values

/* Copies every step-th voxel, and clamps to the edge. */
extern const vx_pass_kind vx_copy_pass;

/* Step `step` of so many equal ones that make the piece. */
int64_t vx_share_of(const vx_piece *piece, int step, int steps);

bool vx_launch_pass(vx_job *job, const vx_pass_run *run, voxcl_error *err);

#endif
