/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_DETECTOR_ARGS_H
#define VX_DETECTOR_ARGS_H

/* The table has a block for each 8 energies. A block has rows of 8 floats: the share of the
 * photons, the signal of one photon, then the attenuation of each material. */
#define VX_BLOCK_ENERGIES 8
#define VX_ROW_SHARE 0
#define VX_ROW_GAIN 1
#define VX_ROW_MATERIALS 2

typedef struct vx_detector_args {
    int64_t first, end; /* the launch's pixels, counted through the box */
    int64_t size[2];    /* of the box */
    int64_t offset, pixel_stride, ray_stride, material_stride;
    int64_t output_offset, output_stride[2]; /* of the box's first pixel, of a row and of a view */
    int64_t scan_offset, scan_stride[2];     /* the same in the whole scan */
    uint64_t seed;
    float photons;
    int32_t rays, materials, blocks;
    int32_t gives_counts;
    int32_t gains_differ;
} vx_detector_args;

#endif
