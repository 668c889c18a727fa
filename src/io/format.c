/* From a file's name to its format. */
#include "io/format.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/listener.h"
#include "base/text.h"

#if VOXCL_WITH_PNG
#define PNG vx_png_read, vx_png_write, NULL
#else
#define PNG NULL, NULL, "libpng"
#endif
#define NIFTI vx_nifti_read, vx_nifti_write, NULL
#define RAW vx_raw_read, vx_raw_write, NULL

typedef struct format {
    const char *ending;
    vx_reader *read;
    vx_writer *write;
    const char *missing; /* the library that this build lacks */
} format;

static const format formats[] = {
    {".nii", NIFTI}, {".nii.gz", NIFTI}, {".hdr", NIFTI}, {".hdr.gz", NIFTI},
    {".img", NIFTI}, {".img.gz", NIFTI}, {".png", PNG},   {".raw", RAW},
};

static const format *find_format(const char *path, voxcl_error *err) {
    char known[256] = "";
    for (size_t f = 0; f < VX_COUNT(formats); f++) {
        if (vx_ends_with(path, formats[f].ending)) {
            if (!formats[f].missing)
                return &formats[f];
            vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: this voxcl was built without %s", path,
                    formats[f].missing);
        }
        vx_format(known + strlen(known), sizeof known - strlen(known), " %s", formats[f].ending);
    }
    vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: unknown format; the name must end in one of%s", path,
            known);
    return NULL;
}

static voxcl_image *read_file(const char *path, const voxcl_read_options *given, bool header_only,
                              voxcl_error *err) {
    voxcl_read_options options = voxcl_read_defaults();
    if (!vx_options_copy(&options, sizeof options, given, err))
        return NULL;
    const double started = vx_now();
    const format *found = find_format(path, err);
    voxcl_image *image = found ? found->read(path, &options, header_only, err) : NULL;
    if (image)
        vx_report_time(&options.listener, "read", started);
    return image;
}

voxcl_image *voxcl_image_read(const char *path, const voxcl_read_options *options,
                              voxcl_error *err) {
    VX_ENTER(err, NULL);
    return vx_given(path, err) ? read_file(path, options, false, err) : NULL;
}

bool voxcl_grid_read(const char *path, const voxcl_read_options *options, voxcl_grid *grid,
                     voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(path, err) || !vx_given(grid, err))
        return false;
    voxcl_image *image = read_file(path, options, true, err);
    if (!image)
        return false;
    *grid = voxcl_image_describe(image)->grid;
    voxcl_image_release(image);
    return true;
}

bool voxcl_can_write(const char *path, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(path, err) || !find_format(path, err))
        return false;
    char folder[PATH_MAX];
    vx_format(folder, sizeof folder, "%s", path);
    return access(dirname(folder), W_OK | X_OK) == 0 || vx_fail_errno(err, path, "write");
}

bool voxcl_image_write(voxcl_image *image, const char *path, const voxcl_write_options *given,
                       voxcl_error *err) {
    VX_ENTER(err, false);
    voxcl_write_options options = voxcl_write_defaults();
    if (!vx_given(image, err) || !vx_given(path, err) ||
        !vx_options_copy(&options, sizeof options, given, err))
        return false;
    const format *found = find_format(path, err);
    voxcl_pixels pixels;
    if (!found || !vx_image_host(image, VOXCL_READ, &pixels, err))
        return false;
    const double started = vx_now();
    if (!found->write(image, &pixels, path, &options, err))
        return false;
    vx_report_time(&options.listener, "write", started);
    return true;
}
