/* An image's values in the order and form that a file keeps them. */
#ifndef VX_VOXELS_H
#define VX_VOXELS_H

#include "image/image.h"
#include "io/gzip/input.h"

typedef enum vx_axis {
    VX_AXIS_COMPONENT,
    VX_AXIS_X,
    VX_AXIS_Y,
    VX_AXIS_Z,
    VX_AXIS_FRAME,
    VX_AXES
} vx_axis;

typedef struct vx_stored_form {
    voxcl_type type;
    bool swapped; /* the other byte order */
    bool planar;  /* all frames of component 0, then of component 1, and so on */
    bool scaled;  /* value = stored * slope + intercept, into a float type */
    double slope, intercept;
    /* Any other order: each vx_axis once, the fastest first. All zeros: as `planar` says. */
    vx_axis order[VX_AXES];
} vx_stored_form;

static inline bool vx_is_swapped(bool big_endian) {
    return big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

void vx_swap_bytes(void *values, size_t size, size_t count);

/* The type of the values once they are scaled. */
voxcl_type vx_decoded_type(const vx_stored_form *form);

/* What the file holds of an image with this completed description. */
uint64_t vx_stored_bytes(const voxcl_image_desc *desc, const vx_stored_form *form);

/* Fills a blank image from the input's position, with little memory beside the image's own. */
bool vx_voxels_read(vx_input *input, const vx_stored_form *form, voxcl_image *image,
                    voxcl_error *err);

/* The same from any source, which gives exactly the next `bytes`: whole values. */
typedef bool vx_byte_reader(void *state, void *data, size_t bytes, voxcl_error *err);
bool vx_voxels_fill(vx_byte_reader *read, void *state, const vx_stored_form *form,
                    voxcl_image *image, voxcl_error *err);

/* An image on the host, to write in its own type and this machine's byte order. */
typedef struct vx_voxels {
    const voxcl_image_desc *desc;
    voxcl_pixels pixels;
    bool planar;
} vx_voxels;

/* Bytes [first, first + bytes) of the stored form, both whole values: a pointer into the image if
 * they lie there as they are, else `scratch`. Thread-safe. */
const void *vx_voxels_fetch(const vx_voxels *voxels, size_t first, size_t bytes, void *scratch);

#endif
