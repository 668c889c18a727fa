/* Only NRRD has this coding, so libbz2 is optional along with teem. */
#include "io/text/data.h"

#if VOXCL_WITH_NRRD
#include <bzlib.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"

struct vx_bzip2 {
    BZFILE *file;
    int status;
};

vx_bzip2 *vx_bzip2_open(FILE *stream, voxcl_error *err) {
    vx_bzip2 *reader = vx_allocate(sizeof *reader, err);
    if (reader)
        reader->file = BZ2_bzReadOpen(&reader->status, stream, 0, 0, NULL, 0);
    return reader;
}

void vx_bzip2_close(vx_bzip2 *reader) {
    if (reader)
        BZ2_bzReadClose(&reader->status, reader->file);
    free(reader);
}

size_t vx_bzip2_read(vx_bzip2 *reader, void *data, size_t bytes, voxcl_error *err) {
    size_t done = 0;
    while (done < bytes && reader->status == BZ_OK)
        done += (size_t)BZ2_bzRead(&reader->status, reader->file, (char *)data + done,
                                   (int)VX_MIN(bytes - done, (size_t)1 << 30));
    if (reader->status != BZ_OK && reader->status != BZ_STREAM_END)
        vx_fail(err, VOXCL_ERROR_FORMAT, "truncated or damaged: its bzip2 data does not decode");
    return done;
}
#else
vx_bzip2 *vx_bzip2_open(FILE *stream, voxcl_error *err) {
    vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "this voxcl was built without libbz2");
    return NULL;
}

void vx_bzip2_close(vx_bzip2 *reader) {
}

size_t vx_bzip2_read(vx_bzip2 *reader, void *data, size_t bytes, voxcl_error *err) {
    return 0;
}
#endif
