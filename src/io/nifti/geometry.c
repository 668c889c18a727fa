/* Between NIfTI's two RAS matrices and our LPS grid. */
#include <math.h>
#include <string.h>

#include "base/listener.h"
#include "base/vector.h"
#include "io/nifti/nifti.h"
#include "model/grid.h"

/* RAS and LPS differ by the same two signs either way. */
static vx_affine switch_space(const vx_affine *affine, double scale) {
    const vx_affine change = {{{-scale, 0, 0, 0}, {0, -scale, 0, 0}, {0, 0, scale, 0}}};
    return vx_affine_compose(&change, affine);
}

/* As in nibabel, a step of 0 counts as 1 and a negative one as positive. */
static double voxel_step(const nifti_2_header *fields, int axis) {
    const double step = fields->pixdim[axis + 1];
    return step == 0 ? 1 : fabs(step);
}

static vx_affine sform(const nifti_2_header *fields) {
    vx_affine affine;
    for (int c = 0; c < 4; c++) {
        affine.m[0][c] = fields->srow_x[c];
        affine.m[1][c] = fields->srow_y[c];
        affine.m[2][c] = fields->srow_z[c];
    }
    return affine;
}

static vx_affine qform(const nifti_2_header *f) {
    const nifti_dmat44 matrix = nifti_quatern_to_dmat44(
        f->quatern_b, f->quatern_c, f->quatern_d, f->qoffset_x, f->qoffset_y, f->qoffset_z,
        voxel_step(f, 0), voxel_step(f, 1), voxel_step(f, 2), f->pixdim[0]);
    vx_affine affine;
    memcpy(affine.m, matrix.m, sizeof affine.m);
    return affine;
}

/* nibabel's reading of a file with no matrix: x runs to the left, about the centre or SPM's origin.
 */
static vx_affine from_steps(const vx_nifti_header *header, const voxcl_grid *grid) {
    const int16_t *origin = header->analyze_origin;
    bool has_origin = origin[0] || origin[1] || origin[2];
    for (int a = 0; a < 3; a++)
        has_origin = has_origin && origin[a] > -grid->size[a] && origin[a] < 2 * grid->size[a];
    vx_affine affine = vx_affine_identity();
    for (int a = 0; a < 3; a++) {
        const double step = a < grid->dimensions ? voxel_step(&header->fields, a) : 1;
        affine.m[a][a] = a == 0 ? -step : step;
        affine.m[a][3] =
            -affine.m[a][a] * (has_origin ? origin[a] - 1 : (double)(grid->size[a] - 1) / 2);
    }
    return affine;
}

/* Some 1D and 2D files leave the columns of their missing axes at zero. */
static void complete_missing_axes(vx_affine *affine, int rank) {
    for (int a = rank; a < 3; a++) {
        if (vx_affine_column_length(affine, a) != 0)
            continue;
        /* For y, any direction off x will do; z is then at right angles to both. */
        if (a == 1) {
            affine->m[fabs(affine->m[1][0]) <= fabs(affine->m[0][0])][1] = 1;
            continue;
        }
        double(*m)[4] = affine->m, z[3];
        vx_cross((double[]){m[0][0], m[1][0], m[2][0]}, (double[]){m[0][1], m[1][1], m[2][1]}, z);
        vx_normalise(z);
        for (int r = 0; r < 3; r++)
            m[r][2] = z[r];
    }
}

static void warn_if_forms_disagree(const nifti_2_header *fields, const voxcl_grid *grid,
                                   double unit, const char *path, const voxcl_listener *listener) {
    const vx_affine s = sform(fields), q = qform(fields);
    double apart = 0, extent = 0;
    for (int corner = 0; corner < 8; corner++) {
        double index[3], at_s[3], at_q[3];
        for (int a = 0; a < 3; a++) {
            index[a] = (corner >> a & 1) ? (double)grid->size[a] - 1 : 0;
            extent = fmax(extent, (index[a] + 1) * vx_affine_column_length(&s, a));
        }
        vx_affine_apply(&s, index, at_s);
        vx_affine_apply(&q, index, at_q);
        apart = fmax(apart, hypot(hypot(at_s[0] - at_q[0], at_s[1] - at_q[1]), at_s[2] - at_q[2]));
    }
    /* A float32 quaternion near a half turn is good to about 1e-3 radians. */
    if (apart > 2e-3 * extent)
        vx_warn(
            listener,
            "%s: its sform and qform disagree by up to %.3g mm. The sform is used, as in nibabel; "
            "ITK may take the qform. Choose with --nifti-form",
            path, apart * unit);
}

bool vx_nifti_geometry_read(const vx_nifti_header *header, const char *path,
                            const voxcl_read_options *options, voxcl_grid *grid, voxcl_error *err) {
    const nifti_2_header *fields = &header->fields;
    const bool has_sform = fields->sform_code > 0, has_qform = fields->qform_code > 0;
    const int unit_code = XYZT_TO_SPACE(fields->xyzt_units);
    const double unit = unit_code == NIFTI_UNITS_METER    ? 1e3
                        : unit_code == NIFTI_UNITS_MICRON ? 1e-3
                                                          : 1;
    if ((unsigned)options->nifti_form > VOXCL_NIFTI_QFORM)
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "nifti_form %d is no voxcl_nifti_form",
                       (int)options->nifti_form);
    const bool use_sform = has_sform && !(has_qform && options->nifti_form == VOXCL_NIFTI_QFORM);
    if (has_sform && has_qform && options->nifti_form == VOXCL_NIFTI_AUTO)
        warn_if_forms_disagree(fields, grid, unit, path, &options->listener);
    if (options->nifti_form != VOXCL_NIFTI_AUTO &&
        !(options->nifti_form == VOXCL_NIFTI_SFORM ? has_sform : has_qform))
        vx_warn(&options->listener, "%s: has no %s, so its %s places it", path,
                options->nifti_form == VOXCL_NIFTI_SFORM ? "sform" : "qform",
                has_sform   ? "sform"
                : has_qform ? "qform"
                            : "pixdim");
    vx_affine ras = use_sform   ? sform(fields)
                    : has_qform ? qform(fields)
                                : from_steps(header, grid);
    complete_missing_axes(&ras, vx_grid_rank(grid));
    const vx_affine lps = switch_space(&ras, unit);
    vx_grid_set_affine(grid, &lps);
    const int code = use_sform ? fields->sform_code : fields->qform_code;
    grid->space = code < NIFTI_XFORM_SCANNER_ANAT || code > VOXCL_SPACE_TEMPLATE + 1
                      ? VOXCL_SPACE_SCANNER
                      : (voxcl_space)(code - NIFTI_XFORM_SCANNER_ANAT);
    return true;
}

void vx_nifti_geometry_write(const voxcl_grid *grid, const char *path,
                             const voxcl_listener *listener, nifti_2_header *fields) {
    const vx_affine lps = vx_grid_affine(grid), ras = switch_space(&lps, 1);
    for (int c = 0; c < 4; c++) {
        fields->srow_x[c] = ras.m[0][c];
        fields->srow_y[c] = ras.m[1][c];
        fields->srow_z[c] = ras.m[2][c];
    }
    nifti_dmat44 matrix = {.m[3][3] = 1};
    memcpy(matrix.m, ras.m, sizeof ras.m);
    double b, c, d, x, y, z, steps[3], handedness;
    nifti_dmat44_to_quatern(matrix, &b, &c, &d, &x, &y, &z, &steps[0], &steps[1], &steps[2],
                            &handedness);
    fields->pixdim[0] = handedness;
    for (int a = 0; a < 3; a++)
        fields->pixdim[a + 1] = steps[a];
    fields->xyzt_units |= NIFTI_UNITS_MM;
    fields->sform_code = NIFTI_XFORM_SCANNER_ANAT + (int)grid->space;
    /* A reader that fell back on an approximate qform would misplace the image without a word. */
    if (vx_grid_is_sheared(grid)) {
        vx_warn(listener,
                "%s: the grid is sheared, which only the sform can hold; ITK-based programs refuse "
                "such a file until it is resampled to a rectangular grid",
                path);
        return;
    }
    fields->qform_code = fields->sform_code;
    fields->quatern_b = b, fields->quatern_c = c, fields->quatern_d = d;
    fields->qoffset_x = x, fields->qoffset_y = y, fields->qoffset_z = z;
}
