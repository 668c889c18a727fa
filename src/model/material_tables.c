/* Materials by name, and their attenuation, from xraylib. */
#include <string.h>
#include <xraylib.h>

#include "base/text.h"
#include "model/material.h"

/* Each stands for a name in NIST's list or for an element. */
static const char *const everyday_names[][2] = {
    {"water", "Water, Liquid"},
    {"H2O", "Water, Liquid"},
    {"air", "Air, Dry (near sea level)"},
    {"bone", "Bone, Cortical (ICRP)"},
    {"cortical bone", "Bone, Cortical (ICRP)"},
    {"compact bone", "Bone, Compact (ICRU)"},
    {"lung", "Lung (ICRP)"},
    {"muscle", "Muscle, Skeletal"},
    {"adipose", "Adipose Tissue (ICRP)"},
    {"fat", "Adipose Tissue (ICRP)"},
    {"blood", "Blood (ICRP)"},
    {"brain", "Brain (ICRP)"},
    {"skin", "Skin (ICRP)"},
    {"tissue", "Tissue, Soft (ICRP)"},
    {"soft tissue", "Tissue, Soft (ICRP)"},
    {"PMMA", "Polymethyl Methacralate (Lucite, Perspex)"},
    {"acrylic", "Polymethyl Methacralate (Lucite, Perspex)"},
    {"PTFE", "Polytetrafluoroethylene (Teflon)"},
    {"Teflon", "Polytetrafluoroethylene (Teflon)"},
    {"PVC", "Polyvinyl Chloride"},
    {"POM", "Polyoxymethylene"},
    {"polycarbonate", "Polycarbonate (Makrolon, Lexan)"},
    {"nylon", "Nylon, type 6 and type 6/6"},
    {"glass", "Glass, Plate"},
    {"aluminium", "Al"},
    {"aluminum", "Al"},
    {"barium", "Ba"},
    {"beryllium", "Be"},
    {"calcium", "Ca"},
    {"carbon", "C"},
    {"copper", "Cu"},
    {"gadolinium", "Gd"},
    {"gold", "Au"},
    {"iodine", "I"},
    {"iron", "Fe"},
    {"lead", "Pb"},
    {"molybdenum", "Mo"},
    {"platinum", "Pt"},
    {"rhodium", "Rh"},
    {"silicon", "Si"},
    {"silver", "Ag"},
    {"tantalum", "Ta"},
    {"tin", "Sn"},
    {"titanium", "Ti"},
    {"tungsten", "W"},
};

/* `alike` gathers the names that contain this one, for a message. */
static bool find_compound(const char *name, vx_material *material, char *alike, size_t room) {
    bool found = false;
    struct compoundDataNIST *compound;
    for (int n = 0; !found && (compound = GetCompoundDataNISTByIndex(n, NULL)); n++) {
        found = vx_same_text(name, compound->name);
        *material = (vx_material){.density = compound->density};
        for (int e = 0; e < compound->nElements; e++)
            material->fractions[compound->Elements[e]] = compound->massFractions[e];
        const size_t used = strlen(alike);
        if (strlen(name) > 2 && strcasestr(compound->name, name) &&
            !vx_format(alike + used, room - used, "%s\"%s\"", used ? ", " : ", such as ",
                       compound->name))
            alike[used] = '\0';
        FreeCompoundDataNIST(compound);
    }
    return found;
}

bool vx_material_find(const char *name, vx_material *material, voxcl_error *err) {
    char copy[300], alike[300] = "";
    const bool fits = vx_format(copy, sizeof copy, "%s", name);
    const char *wanted = fits ? vx_trim(copy) : "";
    for (char *joint = copy; (joint = strchr(joint, '_'));)
        *joint = ' ';
    for (size_t n = 0; n < VX_COUNT(everyday_names); n++)
        if (vx_same_text(wanted, everyday_names[n][0]))
            wanted = everyday_names[n][1];
    if (vx_same_text(wanted, "H20"))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "the material \"%s\" ends in a zero; water is H2O, with the letter O",
                       wanted);
    return find_compound(wanted, material, alike, sizeof alike) ||
           vx_formula_parse(wanted, material) ||
           vx_fail(
               err, VOXCL_ERROR_ARGUMENT,
               "unknown material \"%.80s\"; give a formula in the usual letter case (Co is "
               "cobalt and C1O1 carbon monoxide), a name such as water, air, bone, lung, muscle, "
               "adipose or blood, or one of NIST's compounds%s",
               name, alike);
}

bool vx_material_attenuation(const vx_material *material, double energy, double *per_mm,
                             voxcl_error *err) {
    const bool is_in_range = energy >= VX_LOWEST_ENERGY && energy <= VX_HIGHEST_ENERGY;
    double sum = 0; /* cm2/g */
    for (int z = 1; z <= VX_HEAVIEST_ELEMENT; z++) {
        if (material->fractions[z] == 0)
            continue;
        const double section = is_in_range ? CS_Total(z, energy, NULL) : 0;
        if (!(section > 0))
            return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                           "there is no attenuation for %g keV; the tables run from %g to %g",
                           energy, VX_LOWEST_ENERGY, VX_HIGHEST_ENERGY);
        sum += material->fractions[z] * section;
    }
    *per_mm = sum / 10;
    return true;
}
