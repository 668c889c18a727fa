/* The host's side of pixel_io.cl. */
#ifndef VX_PIXEL_IO_H
#define VX_PIXEL_IO_H

#include "engine/operation.h"
#include "model/pixel.h"

extern const vx_source vx_cl_pixel_io;

/* The `type` of voxcl_<topic>_params, without and with "auto". */
#define VX_TYPE_PARAM(topic) \
    VX_PARAM(topic, type, CHOICE), .choices = vx_type_names, .help = "the output's pixel type"
#define VX_AUTO_TYPE_PARAM(topic)                                      \
    VX_PARAM(topic, type, CHOICE), .choices = vx_type_names_with_auto, \
                                   .help = "the output's pixel type; auto is a float"

/* The type that kernels compute in: float32, unless that would lose digits of the input and the
 * device has float64. */
voxcl_type vx_real_type(const voxcl_context *ctx, voxcl_type input);

/* For an operation that computes with its input's values. */
void vx_warn_if_imprecise(const voxcl_context *ctx, voxcl_type input);

/* Refuses colour models whose values cannot be mixed. `verb` is such as "filtered". */
bool vx_check_mixable(voxcl_colour_model colour, const char *verb, voxcl_error *err);

/* Defines the type, size and kind of the values of one `side`, such as "IN". */
void vx_define_type(vx_defines *defines, const voxcl_context *ctx, const char *side,
                    voxcl_type type);

/* vx_buffer_from_table, of numbers that a kernel reads as `real`. */
vx_buffer *vx_buffer_from_reals(voxcl_context *ctx, const double *numbers, size_t count,
                                voxcl_type real, voxcl_error *err);

/* What a kernel reads and writes. */
typedef struct vx_pixel_io {
    voxcl_type input, output;
    int components;
    voxcl_rounding rounding;
    bool long_offsets; /* 32 bits cannot index one of its buffers */
} vx_pixel_io;

bool vx_has_long_offsets(const vx_job *job, const vx_piece *piece);

/* Defines what pixel_io.cl needs. */
void vx_define_pixel_io(vx_defines *defines, const voxcl_context *ctx, vx_pixel_io io);

/* The same, for a kernel from the job's first input to its output. */
void vx_define_pixels(vx_defines *defines, const vx_job *job, const vx_piece *piece,
                      voxcl_rounding rounding);

#endif
