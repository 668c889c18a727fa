/* sRGB and DICOM's 16-bit CIELab. The white is D65, as in DCMTK and highdicom. */
#include <algorithm>
#include <cmath>

#include "segments.h"

constexpr double WHITE[3] = {0.95047, 1, 1.08883}, KNEE = 6.0 / 29;

Lab lab_of(const int32_t rgb[3]) {
    constexpr double TO_XYZ[3][3] = {{0.4124564, 0.3575761, 0.1804375},
                                     {0.2126729, 0.7151522, 0.0721750},
                                     {0.0193339, 0.1191920, 0.9503041}};
    double f[3];
    for (int r = 0; r < 3; r++) {
        double share = 0;
        for (int c = 0; c < 3; c++) {
            const double v = rgb[c] / 255.0;
            share += TO_XYZ[r][c] / WHITE[r] *
                     (v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4));
        }
        f[r] = share > KNEE * KNEE * KNEE ? std::cbrt(share) : share / (3 * KNEE * KNEE) + 4.0 / 29;
    }
    const auto code = [](double value) {
        return static_cast<uint16_t>(std::lround(std::clamp(value, 0.0, 1.0) * UINT16_MAX));
    };
    return {code((116 * f[1] - 16) / 100), code((500 * (f[0] - f[1]) + 128) / 255),
            code((200 * (f[1] - f[2]) + 128) / 255)};
}

void lab_to_rgb(const Lab &lab, int32_t rgb[3]) {
    constexpr double FROM_XYZ[3][3] = {{3.2404542, -1.5371385, -0.4985314},
                                       {-0.9692660, 1.8760108, 0.0415560},
                                       {0.0556434, -0.2040259, 1.0572252}};
    const double y = (lab[0] / 655.35 + 16) / 116;
    const double f[3] = {y + (lab[1] / 257.0 - 128) / 500, y, y - (lab[2] / 257.0 - 128) / 200};
    for (int r = 0; r < 3; r++) {
        double v = 0;
        for (int c = 0; c < 3; c++)
            v += FROM_XYZ[r][c] * WHITE[c] *
                 (f[c] > KNEE ? f[c] * f[c] * f[c] : 3 * KNEE * KNEE * (f[c] - 4.0 / 29));
        v = v <= 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055;
        rgb[r] = static_cast<int32_t>(std::lround(255 * std::clamp(v, 0.0, 1.0)));
    }
}
