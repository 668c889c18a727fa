/* A slice's diffusion weighting, from each maker's tags to a b-value and a direction in LPS. */
#include <algorithm>

#include "frame.h"

constexpr uint32_t B_VALUE = 0x00189087, ORIENTATION = 0x00189089;

static double length_of(const Numbers &vector) {
    return vector.size() == 3 ? std::hypot(vector[0], vector[1], vector[2]) : 0;
}

static Numbers from_image_axes(const vx_dicom_slice &slice, const Numbers &along) {
    Numbers world = normal_of(slice);
    for (size_t r = 0; r < 3; r++)
        world[r] = along[0] * slice.axes[0][r] + along[1] * slice.axes[1][r] + along[2] * world[r];
    return world;
}

/* From the axes of frequency, phase and slice, whose signs depend on the plane. */
static Numbers from_logical_axes(const Frame &frame, const vx_dicom_slice &slice, Numbers g) {
    static const double signs[3][3] = {{1, 1, -1}, {-1, 1, 1}, {-1, -1, 1}};
    const Numbers normal = normal_of(slice);
    const auto plane = std::max_element(
        normal.begin(), normal.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
    for (size_t a = 0; a < 3; a++)
        g[a] *= signs[plane - normal.begin()][a];
    if (frame.text(0x00181312) == "ROW")
        g = {g[1], -g[0], g[2]};
    return from_image_axes(slice, g);
}

/* The main eigenvector of a b-matrix (xx xy xz yy yz zz), by power iteration. */
static Numbers from_matrix(const Numbers &b) {
    if (b.size() != 6)
        return {};
    Numbers g(3);
    g[b[0] >= b[3] && b[0] >= b[5] ? 0 : b[3] >= b[5] ? 1 : 2] = 1;
    for (int step = 0; step < 16 && length_of(g) > 0; step++) {
        const double x = g[0] / length_of(g), y = g[1] / length_of(g), z = g[2] / length_of(g);
        g = {b[0] * x + b[1] * y + b[2] * z, b[1] * x + b[3] * y + b[4] * z,
             b[2] * x + b[4] * y + b[5] * z};
    }
    return g;
}

static Numbers standard_direction(const Frame &frame) {
    for (const DataSet &item : frame.items(0x00189076))
        return Frame(item).binaries<double>(ORIENTATION);
    if (frame.has(ORIENTATION))
        return frame.binaries<double>(ORIENTATION);
    Numbers matrix;
    for (const DataSet &item : frame.items(0x00189601))
        for (uint32_t tag = 0x00189602; tag <= 0x00189607; tag++)
            matrix.push_back(Frame(item).binary<double>(tag));
    return from_matrix(matrix);
}

/* GE gives the highest b-value, and shortens the gradients of lower shells. */
static Numbers ge_weighting(const Frame &frame, const vx_dicom_slice &slice, double &b) {
    /* Other sequences use these tags for other things. */
    if (!frame.has(B_VALUE) && frame.has(0x00180020) && !frame.lists(0x00180020, "EP"))
        return {};
    b = std::fmod(frame.number({0x00431039, GE_PARAMETERS}, b), 1e9);
    Numbers g;
    for (uint32_t tag = 0x001910bb; tag <= 0x001910bd; tag++)
        g.push_back(frame.number({tag, GE_ACQUISITION}));
    if (const double length = length_of(g); b > 0 && length > 0.03 && length < 0.97)
        b = std::max(5 * std::round(b * length * length / 5), 5.0);
    return from_logical_axes(frame, slice, g);
}

static Numbers siemens_weighting(const Frame &frame, double &b) {
    b = frame.number({0x0019100c, SIEMENS_MR}, b);
    if (std::isnan(b) && (frame.lists(0x00080008, "DIFFUSION") ||
                          frame.text(0x00180024).find("_b") != std::string::npos))
        for (const double value : csa_numbers(frame, "B_value"))
            b = value;
    if (!(b > 0))
        return {};
    Numbers g = frame.binaries<double>({0x0019100e, SIEMENS_MR});
    if (g.empty())
        g = csa_numbers(frame, "DiffusionGradientDirection");
    if (g.empty())
        g = from_matrix(frame.binaries<double>({0x00191027, SIEMENS_MR}));
    if (g.empty())
        g = from_matrix(csa_numbers(frame, "B_matrix"));
    /* A trace image may have a direction whose components are all beyond -1. */
    return g.size() == 3 && g[0] < -1 && g[0] == g[1] && g[0] == g[2] ? Numbers() : g;
}

static Numbers private_weighting(const Frame &frame, const vx_dicom_slice &slice, double &b) {
    if (frame.has({0x00431039, GE_PARAMETERS}) || frame.has({0x001910bb, GE_ACQUISITION}))
        return ge_weighting(frame, slice, b);
    if (const Attribute philips = {0x20011003, PHILIPS_IMAGING}; frame.has(philips)) {
        b = std::isnan(b) ? frame.binary<float>(philips) : b;
        Numbers g;
        for (uint32_t tag = 0x200510b0; tag <= 0x200510b2; tag++)
            g.push_back(frame.binary<float>({tag, PHILIPS_MR_1}));
        return g;
    }
    if (const Attribute uih = {0x00651009, UIH_IMAGE}; frame.has(uih)) {
        b = frame.binary<double>(uih);
        const Numbers g = frame.binaries<double>({0x00651037, UIH_IMAGE});
        return g.size() == 3 ? from_image_axes(slice, g) : Numbers();
    }
    /* Canon's older software has only a comment: b=1500(phase,frequency,slice). */
    const std::string comment = frame.text(0x00204000);
    if (const size_t open = comment.find('('); comment.rfind("b=", 0) == 0 && open < 16) {
        std::istringstream text(comment.substr(open + 1));
        Numbers g(3);
        char comma;
        if (text >> g[1] >> comma >> g[0] >> comma >> g[2])
            return from_logical_axes(frame, slice, g);
    }
    return siemens_weighting(frame, b);
}

void describe_gradient(const Frame &frame, vx_dicom_slice &slice) {
    double b = frame.binary<double>(B_VALUE, NAN);
    Numbers g = private_weighting(frame, slice, b);
    if (const Numbers standard = standard_direction(frame); length_of(standard) > 0)
        g = standard;
    if (!(b > 0))
        return;
    slice.keys[VX_KEY_B_VALUE] = b;
    const bool is_trace = frame.lists(0x00189075, "ISOTROPIC") ||
                          frame.lists({0x0019100d, SIEMENS_MR}, "ISOTROPIC") ||
                          frame.lists({0x20011004, PHILIPS_IMAGING}, "I");
    if (std::isnormal(length_of(g)) && !(is_trace && b >= VX_LOWEST_WEIGHTED_B))
        for (size_t r = 0; r < 3; r++)
            slice.keys[VX_KEY_GRADIENT + r] = g[r] / length_of(g);
}
