/* Writes a text header with its voxels, as NRRD and MetaImage have. */
#ifndef VX_HEADER_H
#define VX_HEADER_H

#include "io/detached.h"
#include "io/format.h"
#include "io/gzip/payload.h"

/* Start it as {0}. vx_header_save frees it, and reports a lack of memory. */
typedef struct vx_header {
    char *text;
    size_t length, room;
    bool failed;
    size_t count_at; /* where vx_header_add_count left room; or 0 */
} vx_header;

/* For the format's own words and numbers, not for users' text. */
void vx_header_add(vx_header *header, const char *format, ...) VX_PRINTF(2);

/* The length of the coded voxels, which is filled in once they are written. */
void vx_header_add_count(vx_header *header);

/* The shortest text that reads back the same, for each of `count` values. */
void vx_header_add_numbers(vx_header *header, const double *values, int count, const char *between);

typedef struct vx_pair_rules {
    const char *separator;
    bool escapes; /* a line break is written as \n; otherwise as a space */
    size_t longest_value;
    /* The key to write; NULL where the format would take it for a field of its own. */
    const char *(*key_in_file)(const char *key);
    const char *written_elsewhere; /* the start of keys that became fields; or NULL */
} vx_pair_rules;

/* The image's metadata, space and colour model. What the format cannot hold is a warning. */
void vx_header_add_pairs(vx_header *header, const voxcl_image *image, const vx_pair_rules *rules,
                         const char *path, const voxcl_listener *listener);

/* The spatial axes to write: 2 only if the image lies in the plane z = 0, with nothing to say of
 * z. ITK reads no 1D files. */
int vx_header_rank(const voxcl_image_desc *desc);

/* Adds the name of the data file, in a form that no reader takes for a list. */
void vx_header_add_data_name(vx_header *header, const char *data_path);

/* `data_path` comes from vx_data_path, or is NULL where the voxels follow the header. */
bool vx_header_save(vx_header *header, const char *path, const char *data_path,
                    const vx_payload *payload, const voxcl_listener *listener, voxcl_error *err);

#endif
