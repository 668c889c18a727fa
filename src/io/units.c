#include "io/units.h"

#include "base/listener.h"
#include "base/text.h"

static const struct {
    double millimetres;
    const char *starts[4], *symbols[8];
} units[] = {
    {1, {"millim", "pixel", "voxel"}, {"", "mm", "px", "?"}},
    /* Micro as in UTF-8 (two signs), Latin-1 and ImageJ's escape. */
    {1e-3, {"micro"}, {"um", "\xc2\xb5m", "\xce\xbcm", "\xb5m", "\\u00B5m"}},
    {1e-6, {"nanom"}, {"nm"}},
    {1e-7, {"angstr"}, {"\xc3\x85", "\\u00C5"}},
    {10, {"centim"}, {"cm"}},
    {1000, {"meter", "metre"}, {"m"}},
    {25.4, {"inch"}, {"in"}},
};

double vx_millimetres(const char *unit, const char *path, const voxcl_listener *listener) {
    for (size_t u = 0; unit && u < VX_COUNT(units); u++) {
        for (const char *const *start = units[u].starts; *start; start++)
            if (vx_starts_with(unit, *start))
                return units[u].millimetres;
        for (const char *const *symbol = units[u].symbols; *symbol; symbol++)
            if (vx_same_text(unit, *symbol))
                return units[u].millimetres;
    }
    if (unit)
        vx_warn(listener, "%s: the unit of length \"%.40s\" is unknown, and taken for millimetres",
                path, unit);
    return 1;
}
