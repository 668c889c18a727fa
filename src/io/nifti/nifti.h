/* The parts of NIfTI. Every header version is handled as a NIfTI-2 header in this machine's order.
 */
#ifndef VX_NIFTI_H
#define VX_NIFTI_H

#include <nifti2_io.h>

#include "base/affine.h"
#include "base/file.h"
#include "io/format.h"
#include "io/gzip/input.h"

enum {
    VX_ANALYZE = 0,
    VX_NIFTI_EXTENDER_BYTES = 4
};

typedef struct vx_nifti_header {
    nifti_2_header fields;
    int version; /* VX_ANALYZE, 1 or 2 */
    bool swapped;
    int16_t analyze_origin[3]; /* SPM's voxel at the world origin, counted from 1 */
} vx_nifti_header;

/* header.c */
size_t vx_nifti_header_bytes(int version);
bool vx_nifti_header_read(vx_input *input, const char *path, vx_nifti_header *header,
                          voxcl_error *err);
void vx_nifti_header_encode(const vx_nifti_header *header, bool single_file, void *out);

/* These two return false for a type that voxcl lacks, or 0 for none that NIfTI has. */
bool vx_nifti_pixel_of(int datatype, voxcl_image_desc *desc);
int vx_nifti_datatype_of(voxcl_type type, voxcl_colour_model colour);

/* The two files of a pair, in the letter case and compression of `path`. False for a .nii. */
bool vx_nifti_pair_names(const char *path, char header_path[PATH_MAX], char data_path[PATH_MAX]);

/* geometry.c; `grid` has its sizes already. */
bool vx_nifti_geometry_read(const vx_nifti_header *header, const char *path,
                            const voxcl_read_options *options, voxcl_grid *grid, voxcl_error *err);

/* Where pixdim is not the spacing of the image's grid, keeps it as metadata. */
bool vx_nifti_pixdim_keep(const vx_nifti_header *header, const voxcl_read_options *options,
                          voxcl_image *image, voxcl_error *err);
void vx_nifti_geometry_write(const voxcl_image *image, const char *path,
                             const voxcl_listener *listener, nifti_2_header *fields);

/* spm.c; false where the header has no such file beside it. */
bool vx_spm_matrix(const char *header_path, const voxcl_listener *listener, vx_affine *ras);

/* meta.c */

/* The intent's name holds the colour models that NIfTI has no pixel type for. */
voxcl_colour_model vx_nifti_colour_named(const nifti_2_header *fields, int components);
bool vx_nifti_meta_read(const vx_nifti_header *header, voxcl_image *image, voxcl_error *err);
void vx_nifti_meta_write(const voxcl_image *image, nifti_2_header *fields);

/* Consumes exactly `bytes`: all that lies between the header and the voxels. */
bool vx_nifti_extensions_read(vx_input *input, uint64_t bytes, bool swapped, voxcl_image *image,
                              voxcl_error *err);

/* The extender and extensions. Returns their size, and with a NULL `out` only that. */
size_t vx_nifti_extensions_encode(const voxcl_image *image, uint8_t *out);

#endif
