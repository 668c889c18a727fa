/* TIFF through libtiff. */
#ifndef VX_TIFF_H
#define VX_TIFF_H

#include <tiffio.h>

#include "io/format.h"
#include "io/voxels.h"

/* A handle that prints nothing. It must not move while it is open. */
typedef struct vx_tiff {
    TIFF *handle;
    const char *path;
    char problem[256]; /* libtiff's latest error */
} vx_tiff;

/* `file` is what is opened, and `path` what messages name. `mode` is libtiff's. */
bool vx_tiff_open(vx_tiff *tiff, const char *file, const char *path, const char *mode,
                  voxcl_error *err);
void vx_tiff_close(vx_tiff *tiff);

/* For a call to libtiff that failed. */
bool vx_tiff_fail(const vx_tiff *tiff, voxcl_error *err);

/* How a page stores its pixels. A block is a strip or a tile. */
typedef struct vx_tiff_page {
    uint32_t size[2], block[2];
    uint16_t samples, bits, photometric, compression;
    bool tiled, separate; /* separate: each sample has blocks of its own */
    voxcl_type type;
} vx_tiff_page;

/* Of the current directory, which this also prepares for decoding. */
bool vx_tiff_page_describe(vx_tiff *tiff, vx_tiff_page *page, voxcl_error *err);

/* Decodes one of `parts` equal shares of the current directory's blocks. A pixel's samples go side
 * by side, and pixels lie `pixel_bytes` apart. */
bool vx_tiff_page_decode(vx_tiff *tiff, const vx_tiff_page *page, size_t part, size_t parts,
                         char *pixels, size_t pixel_bytes, voxcl_error *err);

/* One of OME's TiffData elements: directories in a row that hold planes in a row. */
typedef struct vx_tiff_span {
    int64_t directory, length; /* a length of -1 reaches to the last directory */
    int64_t first[3];          /* channel, slice, frame */
} vx_tiff_span;

/* What ImageJ's or OME's description says of the pages. */
typedef struct vx_tiff_stack {
    int64_t count[3];  /* channels, slices, frames; all 0 where it says nothing */
    int order[3];      /* of those three, the fastest first */
    double spacing[3]; /* mm; 0 where it says nothing */
    double unit;       /* mm in the unit of the resolution tags; 0 where it says nothing */
    double frame_step; /* seconds */
    bool is_imagej;
    vx_tiff_span *spans; /* to free(), after a failure too */
    size_t span_count;
} vx_tiff_stack;

bool vx_tiff_stack_parse(vx_tiff_stack *stack, const char *description, const char *path,
                         const voxcl_listener *listener, voxcl_error *err);

uint64_t vx_tiff_stack_planes(const vx_tiff_stack *stack);

/* Gives each plane the one of `directories` that the spans name; those that are 0 hold no page.
 * False unless each plane gets one of its own. It uses up `directories`; `planes` starts as 0. */
bool vx_tiff_stack_follow_spans(const vx_tiff_stack *stack, uint64_t *directories, size_t count,
                                uint64_t *planes);

#endif
