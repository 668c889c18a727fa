/* Chooses the window, and paints the slices and their labels. */
#include "ops/preview/preview.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "image/content.h"

enum {
    DEFAULT_SIZE = 320,
    LARGEST_SIZE = 4096,
    SURVEY_SIDE = 256,  /* samples along a panel's side, to choose the window */
    OUTLIER_SHARE = 200 /* one sample in this many may lie beyond each end of the window */
};

#define LABEL_OPACITY 0.3

typedef struct painter {
    vx_shown image;
    vx_probe labels;
    bool label_seen, only_whole_labels;
} painter;

static void to_world(const vx_panel *panel, double column, double row, double world[3]) {
    vx_affine_apply(&panel->to_world, (const double[]){column, row, 0}, world);
}

static size_t survey(const vx_shown *p, const vx_panel *panel, double *values) {
    const int channels = vx_probe_has_colour(&p->probe) ? 3 : 1;
    size_t count = 0;
    for (int y = 0; y < SURVEY_SIDE; y++)
        for (int x = 0; x < SURVEY_SIDE; x++) {
            double world[3], rgb[3];
            to_world(panel, (double)(panel->width - 1) * x / (SURVEY_SIDE - 1),
                     (double)(panel->height - 1) * y / (SURVEY_SIDE - 1), world);
            vx_probe_linear(&p->probe, world, rgb);
            if (isfinite(rgb[x % channels]))
                values[count++] = rgb[x % channels];
        }
    return count;
}

/* Interpolation rounds, so equal voxels give nearly equal samples. */
static bool differ(double low, double high) {
    return high - low > 1e-12 * fmax(fabs(low), fabs(high));
}

static bool choose_window(vx_shown *p, voxcl_error *err) {
    p->black = 0;
    p->white = 255;
    if (vx_probe_has_colour(&p->probe) && p->probe.desc->type == VOXCL_UINT8)
        return true;
    double *values = vx_allocate(sizeof *values * 3 * SURVEY_SIDE * SURVEY_SIDE, err);
    if (!values)
        return false;
    size_t count = 0;
    for (int n = 0; n < p->sheet.panel_count; n++)
        count += survey(p, &p->sheet.panels[n], values + count);
    qsort(values, count, sizeof *values, vx_compare_doubles);
    const size_t last = count ? count - 1 : 0;
    size_t outliers = count / OUTLIER_SHARE;
    if (!differ(values[outliers], values[last - outliers]))
        outliers = 0;
    p->black = values[outliers];
    p->white = values[last - outliers];
    if (!differ(p->black, p->white)) {
        p->black = fmin(p->black, 0);
        p->white = fmax(p->white, 0);
    }
    free(values);
    return true;
}

static double label_at(const painter *p, const vx_panel *panel, int64_t column, int64_t row) {
    double world[3];
    to_world(panel, (double)column, (double)row, world);
    const double label = vx_probe_nearest(&p->labels, world);
    return isfinite(label) ? label : 0;
}

static void tint(painter *p, const vx_panel *panel, int64_t x, int64_t y, double rgb[3]) {
    const double label = label_at(p, panel, x, y);
    if (label == 0)
        return;
    p->label_seen = true;
    p->only_whole_labels &= label == floor(label);
    const bool on_edge =
        label != label_at(p, panel, x - 1, y) || label != label_at(p, panel, x + 1, y) ||
        label != label_at(p, panel, x, y - 1) || label != label_at(p, panel, x, y + 1);
    /* Steps of the golden angle keep the hues of nearby numbers apart. Label 1 is red. */
    const double hue = (fmod(label, 1 << 20) - 1) * M_PI * (3 - sqrt(5));
    for (int c = 0; c < 3; c++) {
        const double colour = fmin(fmax(0.5 + 0.8 * cos(hue - 2 * M_PI * c / 3), 0), 1);
        rgb[c] += (on_edge ? 1 : LABEL_OPACITY) * (colour - rgb[c]);
    }
}

void vx_shade(const vx_shown *shown, const double world[3], double rgb[3]) {
    vx_probe_linear(&shown->probe, world, rgb);
    /* fmax turns NaN black. */
    for (int c = 0; c < 3; c++)
        rgb[c] = fmin(fmax((rgb[c] - shown->black) / (shown->white - shown->black), 0), 1);
}

static void paint_panel(painter *p, const vx_panel *panel, const voxcl_pixels *picture) {
    for (int64_t y = 0; y < panel->height; y++) {
        uint8_t *next = (uint8_t *)picture->data + (size_t)(panel->top + y) * picture->row_stride +
                        3 * panel->left;
        for (int64_t x = 0; x < panel->width; x++) {
            double world[3], rgb[3];
            to_world(panel, (double)x, (double)y, world);
            vx_shade(&p->image, world, rgb);
            if (p->labels.image)
                tint(p, panel, x, y, rgb);
            for (int c = 0; c < 3; c++)
                *next++ = (uint8_t)lround(255 * rgb[c]);
        }
    }
}

voxcl_image *vx_picture_create(int64_t width, int64_t height, voxcl_pixels *pixels,
                               voxcl_error *err) {
    const int64_t size[3] = {width, height, 1};
    voxcl_image_desc desc = {.grid = voxcl_grid_make(size, NULL, NULL, NULL),
                             .type = VOXCL_UINT8,
                             .colour = VOXCL_COLOUR_RGB};
    desc.grid.dimensions = 2;
    voxcl_image *picture = voxcl_image_create(&desc, err);
    if (picture && vx_image_host(picture, VOXCL_READ_WRITE, pixels, err))
        return picture;
    voxcl_image_release(picture);
    return NULL;
}

static voxcl_image *paint(painter *p, const voxcl_listener *listener, voxcl_error *err) {
    const vx_sheet *sheet = &p->image.sheet;
    voxcl_pixels pixels;
    voxcl_image *picture = vx_picture_create(sheet->width, sheet->height, &pixels, err);
    bool going = picture != NULL;
    for (int n = 0; going && n < sheet->panel_count; n++) {
        paint_panel(p, &sheet->panels[n], &pixels);
        going = vx_progress(listener, "preview", (n + 1.0) / sheet->panel_count, err);
    }
    if (!going) {
        voxcl_image_release(picture);
        return NULL;
    }
    vx_sheet_draw_letters(sheet, &pixels);
    if (p->labels.image && !p->label_seen)
        vx_warn(listener, "no label lies on the slices shown: choose another point with `at`, and "
                          "check that the labels overlap the image");
    if (!p->only_whole_labels)
        vx_warn(listener, "some labels are not whole numbers; each value has its own colour");
    return picture;
}

bool vx_preview_check(const voxcl_image_desc *desc, const voxcl_preview_options *options,
                      voxcl_error *err) {
    const double *window = options->window;
    const voxcl_image_desc *labels = voxcl_image_describe(options->labels);
    if (window && !(window[0] < window[1] && isfinite(window[1] - window[0])))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "window is %g, %g; give the value for black, then a higher one for white",
                       window[0], window[1]);
    if (options->size < 0 || options->size > LARGEST_SIZE)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "size is %" PRId64 "; it must be from 1 to %d",
                       options->size, LARGEST_SIZE);
    if (options->frame < 0 || options->frame >= desc->frames)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "frame is %" PRId64 "; the image has frames 0 to %" PRId64, options->frame,
                       desc->frames - 1);
    if (labels && ((labels->components > 1 && !vx_marked_as_labels(options->labels)) ||
                   (labels->frames > 1 && labels->frames != desc->frames)))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "labels must have one component or be a segmentation in layers, and have "
                       "one frame or as many as the image");
    return true;
}

bool vx_show(vx_shown *p, voxcl_image *image, const voxcl_preview_options *options,
             voxcl_error *err) {
    const double *at = options->at;
    if (!vx_probe_open(&p->probe, image, options->frame, err))
        return false;
    if (at && !vx_probe_holds(&p->probe, at))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "at is %g, %g, %g (LPS millimetres), which lies outside the image", at[0],
                       at[1], at[2]);
    p->sheet =
        vx_sheet_plan(&p->probe.desc->grid, at, options->size ? options->size : DEFAULT_SIZE);
    if (options->window) {
        p->black = options->window[0];
        p->white = options->window[1];
    } else if (!choose_window(p, err)) {
        return false;
    }
    if (vx_meta_number(image, VX_META_INVERTED, 0) == 1) {
        const double low = p->black;
        p->black = p->white;
        p->white = low;
    }
    return true;
}

voxcl_image *voxcl_preview(voxcl_image *image, const voxcl_preview_options *given,
                           voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_preview_options options = voxcl_preview_defaults();
    if (!vx_given(image, err) || !vx_options_copy(&options, sizeof options, given, err) ||
        !vx_preview_check(voxcl_image_describe(image), &options, err))
        return NULL;
    const double started = vx_now();
    painter p = {.only_whole_labels = true};
    const voxcl_image_desc *labels = voxcl_image_describe(options.labels);
    const bool ready = vx_show(&p.image, image, &options, err) &&
                       (!labels || vx_probe_open(&p.labels, options.labels,
                                                 labels->frames > 1 ? options.frame : 0, err));
    voxcl_image *picture = ready ? paint(&p, &options.listener, err) : NULL;
    vx_probe_close(&p.image.probe);
    vx_probe_close(&p.labels);
    vx_report_time(&options.listener, "preview", started);
    return picture;
}
