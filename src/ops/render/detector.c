#include "ops/render/detector.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "ops/render/detector_args.h"

extern const vx_source vx_cl_detector_args, vx_cl_detector_noise, vx_cl_detector;

const char *const vx_detector_names[] = {"integrating", "counting", NULL};
const char *const vx_signal_names[] = {"line-integral", "counts", NULL};

/* Rarer photons are left out, so that each share is an ordinary float. */
static const double least_share = 1e-20;

/* With a spectrum, water's attenuation is the mean over this many mm, as in a scanner's phantom. */
static const double calibration_length = 200;

struct vx_detector {
    voxcl_context *ctx;
    vx_detector_args args;
    size_t energies;
    vx_units units;
    double *attenuations; /* of each material at the mean energy */
    float *table;
    vx_buffer *buffer; /* the table, from its first use */
};

static bool check(const vx_physics *physics, voxcl_error *err) {
    if (!physics->spectrum == (physics->energy == 0))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "give one of `energy` and `spectrum`");
    if (!(physics->photons >= 0 && physics->photons <= VX_MOST_PHOTONS))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "`photons` is %g; it must be from 0 to %g",
                       physics->photons, VX_MOST_PHOTONS);
    return true;
}

static float *cell(const vx_detector *detector, size_t energy, size_t row) {
    const size_t rows = VX_ROW_MATERIALS + (size_t)detector->args.materials;
    return detector->table + (energy / VX_BLOCK_ENERGIES * rows + row) * VX_BLOCK_ENERGIES +
           energy % VX_BLOCK_ENERGIES;
}

/* The energies that matter, highest first because those penetrate best, with shares that add up
 * to 1. */
typedef struct energy_line {
    double energy, share;
} energy_line;

static energy_line *lines_of(const voxcl_spectrum *spectrum, size_t *count, voxcl_error *err) {
    energy_line *lines = vx_allocate(spectrum->count * sizeof *lines, err);
    const size_t last = spectrum->count - 1;
    const bool rises = spectrum->energies[0] < spectrum->energies[last];
    double total = 0;
    for (size_t n = 0; n <= last; n++)
        total += spectrum->photons[n];
    for (size_t n = 0; lines && n <= last; n++) {
        const size_t at = rises ? last - n : n;
        if (spectrum->photons[at] / total > least_share)
            lines[(*count)++] =
                (energy_line){spectrum->energies[at], spectrum->photons[at] / total};
    }
    return lines;
}

static bool fill_table(vx_detector *detector, const energy_line *lines, char *const *materials,
                       voxcl_error *err) {
    const size_t count = detector->energies;
    double mean = 0, per_mm;
    for (size_t n = 0; n < count; n++)
        mean += lines[n].share * lines[n].energy;
    mean = fmin(fmax(mean, lines[count - 1].energy), lines[0].energy);
    for (size_t n = 0; n < count; n++) {
        *cell(detector, n, VX_ROW_SHARE) = (float)lines[n].share;
        *cell(detector, n, VX_ROW_GAIN) =
            detector->args.gains_differ ? (float)(lines[n].energy / mean) : 1;
    }
    for (size_t m = 0; m < (size_t)detector->args.materials; m++) {
        vx_material material;
        if (!vx_material_find(materials[m], &material, err) ||
            !vx_material_attenuation(&material, mean, &detector->attenuations[m], err))
            return false;
        /* The last block is padded with its last energy, at a share of 0. */
        for (size_t n = 0; n < (size_t)detector->args.blocks * VX_BLOCK_ENERGIES; n++) {
            if (!vx_material_attenuation(&material, lines[VX_MIN(n, count - 1)].energy, &per_mm,
                                         err))
                return false;
            *cell(detector, n, VX_ROW_MATERIALS + m) = (float)per_mm;
        }
    }
    return true;
}

/* -ln(I / I0) behind so many mm of water, and its slope there. */
static double through_water(const vx_detector *detector, const double *water, double length,
                            double *slope) {
    double least = INFINITY, full = 0, passed = 0, stopped = 0;
    for (size_t n = 0; n < detector->energies; n++)
        least = fmin(least, water[n]);
    for (size_t n = 0; n < detector->energies; n++) {
        const double signal =
                         (double)*cell(detector, n, VX_ROW_SHARE) * *cell(detector, n, VX_ROW_GAIN),
                     left = signal * exp((least - water[n]) * length);
        full += signal;
        passed += left;
        stopped += left * water[n];
    }
    *slope = stopped / passed;
    return least * length - log(passed / full);
}

/* The curve is concave, so Newton's method climbs it from below. */
static void find_hardening(vx_detector *detector, const double *water) {
    double length = 0, slope;
    for (int k = 0; k < VX_HARDENING_KNOTS; k++) {
        const double integral = pow(fmax(k, 0.25) / VX_KNOTS_A_ROOT, 2);
        double missing = integral;
        for (int round = 0; round < 50 && missing > 1e-7 * integral; round++) {
            missing = integral - through_water(detector, water, length, &slope);
            length += missing / slope;
        }
        detector->units.hardening[k] = (float)(detector->units.mu_water * length / integral);
    }
}

static bool calibrate(vx_detector *detector, const energy_line *lines, voxcl_error *err) {
    const bool counts = detector->args.gives_counts;
    double *water = vx_allocate(detector->energies * sizeof *water, err), slope;
    vx_material material;
    if (water && vx_material_find("water", &material, err))
        for (size_t n = 0; n < detector->energies && err->code == VOXCL_OK; n++)
            vx_material_attenuation(&material, lines[n].energy, &water[n], err);
    if (water && err->code == VOXCL_OK) {
        detector->units =
            (vx_units){.unit = counts ? VX_UNIT_COUNTS : VX_UNIT_ATTENUATION,
                       .mu_water = through_water(detector, water, calibration_length, &slope) /
                                   calibration_length,
                       .i0 = counts ? fmax(detector->args.photons, 1) : 0};
        if (detector->energies > 1)
            find_hardening(detector, water);
    }
    free(water);
    return err->code == VOXCL_OK;
}

vx_detector *vx_detector_create(voxcl_context *ctx, const vx_physics *physics,
                                char *const *materials, size_t material_count, voxcl_error *err) {
    vx_detector *detector = check(physics, err) ? vx_allocate(sizeof *detector, err) : NULL;
    if (!detector)
        return NULL;
    const voxcl_spectrum single = {1, (double[]){physics->energy}, (double[]){1}};
    energy_line *lines =
        lines_of(physics->spectrum ? physics->spectrum : &single, &detector->energies, err);
    detector->ctx = ctx;
    detector->args = (vx_detector_args){
        .seed = physics->seed,
        .photons = (float)physics->photons,
        .materials = (int32_t)material_count,
        .blocks = (int32_t)vx_divide_up((int64_t)detector->energies, VX_BLOCK_ENERGIES),
        .gives_counts = physics->signal == VOXCL_SIGNAL_COUNTS,
        .gains_differ = physics->detector == VOXCL_RESPONSE_INTEGRATING && detector->energies > 1};
    detector->attenuations = vx_allocate((material_count + 1) * sizeof(double), err);
    detector->table = lines ? vx_allocate(vx_detector_bytes(detector), err) : NULL;
    if (!detector->attenuations || !detector->table ||
        !fill_table(detector, lines, materials, err) || !calibrate(detector, lines, err)) {
        vx_detector_release(detector);
        detector = NULL;
    }
    free(lines);
    return detector;
}

void vx_detector_release(vx_detector *detector) {
    if (!detector)
        return;
    vx_buffer_release(detector->buffer);
    free(detector->attenuations);
    free(detector->table);
    free(detector);
}

uint64_t vx_detector_bytes(const vx_detector *detector) {
    return (uint64_t)detector->args.blocks *
           (uint64_t)(VX_ROW_MATERIALS + detector->args.materials) * VX_BLOCK_ENERGIES *
           sizeof(float);
}

bool vx_detector_is_linear(const vx_detector *detector) {
    return detector->energies == 1 && detector->args.photons == 0 && !detector->args.gives_counts;
}

double vx_detector_attenuation(const vx_detector *detector, size_t material) {
    return detector->attenuations[material];
}

const vx_units *vx_detector_units(const vx_detector *detector) {
    return &detector->units;
}

static vx_detector_args args_of(const vx_detector *detector, const vx_exposure *exposure,
                                const vx_view *output) {
    const int64_t *start = exposure->box.start, *whole = exposure->detector;
    vx_detector_args args = detector->args;
    args.rays = exposure->rays;
    args.offset = exposure->offset;
    args.pixel_stride = exposure->pixel_stride;
    args.ray_stride = exposure->ray_stride;
    args.material_stride = exposure->material_stride;
    args.output_offset = vx_view_offset(output, start, 1);
    args.scan_offset = start[0] + whole[0] * (start[1] + whole[1] * start[2]);
    for (int a = 0; a < 2; a++) {
        args.size[a] = exposure->box.size[a];
        args.output_stride[a] = output->box.size[0] * (a ? output->box.size[1] : 1);
        args.scan_stride[a] = whole[0] * (a ? whole[1] : 1);
    }
    return args;
}

bool vx_detector_expose(vx_detector *detector, const vx_exposure *exposure, const vx_view *output,
                        voxcl_error *err) {
    static const vx_source *const sources[] = {&vx_cl_detector_args, &vx_cl_detector_noise,
                                               &vx_cl_detector, NULL};
    voxcl_context *ctx = detector->ctx;
    vx_kernel *kernel =
        vx_kernel_get(vx_program_get(ctx, sources, &(vx_defines){0}, err), "detect", err);
    if (kernel && !detector->buffer)
        detector->buffer =
            vx_buffer_from_table(ctx, detector->table, vx_detector_bytes(detector), err);
    if (!kernel || !detector->buffer)
        return false;
    vx_detector_args args = args_of(detector, exposure, output);
    /* The cost in vector multiply-adds; an exponential counts as 16. */
    const int64_t pixel_cost = (int64_t)args.blocks * args.rays * (args.materials + 16) + 64;
    const int64_t launch_cost = INT64_C(1) << (vx_traits(ctx)->cpu_shape ? 28 : 30);
    const int64_t pixels = vx_volume(exposure->box.size), most = launch_cost / pixel_cost + 64;
    for (args.first = 0; args.first < pixels; args.first = args.end) {
        args.end = VX_MIN(args.first + most, pixels);
        const vx_range range = {.items = {args.end - args.first, 1, 1}, .group = {64, 1, 1}};
        const vx_arg list[] = {VX_MEMORY(exposure->thickness), VX_MEMORY(detector->buffer),
                               VX_MEMORY(output->buffer), VX_VALUE(args)};
        if (!vx_launch(kernel, &range, list, VX_COUNT(list), err))
            return false;
    }
    return true;
}
