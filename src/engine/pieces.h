/* Runs the pieces of a job. */
#ifndef VX_PIECES_H
#define VX_PIECES_H

#include "engine/planner.h"

/* An image that holds a larger one's pixels from the corner and the frame of `place` on. */
typedef struct vx_holder {
    voxcl_image *image;
    voxcl_box place;
} vx_holder;

/* `first` stands for the job's first input. */
bool vx_run_pieces(vx_job *job, const vx_pieces *pieces, const vx_holder *first,
                   const vx_holder *result, voxcl_error *err);

#endif
