/* Reads a text header, as NRRD and MetaImage have. */
#ifndef VX_LINES_H
#define VX_LINES_H

#include "io/format.h"
#include "io/gzip/input.h"
#include "io/listing.h"

enum {
    VX_LONGEST_HEADER = 16 << 20,
    VX_MOST_PAIRS = 10000
};

/* Keys that keep what the formats have no field for. */
#define VX_PAIR_SPACE "voxcl_space"
#define VX_PAIR_COLOUR "voxcl_colour"

typedef struct vx_lines {
    FILE *stream;
    char *line;
    uint64_t at;      /* in the file, after the latest line */
    uint64_t room;    /* of `line`, and for the whole header */
    vx_listing pairs; /* a key, its value, the next key and so on */
} vx_lines;

/* Close it after a failure too. Only this function's errors name the file. */
bool vx_lines_open(vx_lines *lines, const char *path, voxcl_error *err);
void vx_lines_close(vx_lines *lines);

/* Trimmed, and valid until the next call. NULL at the end of the file or on failure. */
char *vx_lines_next(vx_lines *lines, voxcl_error *err);

/* Keeps a pair for the image's metadata, unless it can identify a patient. */
bool vx_lines_keep(vx_lines *lines, const char *key, const char *value, voxcl_error *err);

/* An image with the pairs that were kept. */
voxcl_image *vx_lines_create_image(const vx_lines *lines, voxcl_image_desc *desc, voxcl_error *err);

/* Exactly `count` finite numbers between blanks. `field` is for the message. */
bool vx_parse_numbers(const char *field, const char *text, double *values, int count,
                      voxcl_error *err);
bool vx_parse_integer(const char *field, const char *text, int64_t least, int64_t *value,
                      voxcl_error *err);

#endif
