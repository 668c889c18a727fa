/* Slices as the decoder reports them. GDCM parses the files themselves, in a process of its own. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "harness.h"
#include "io/dicom/dicom.h"

enum {
    MOST_SLICES = 16,
    NUMBERS = offsetof(vx_dicom_slice, time) / sizeof(double)
};

/* The decoder refuses tags that are not finite. */
static bool is_finite(const uint8_t *record) {
    double numbers[NUMBERS];
    memcpy(numbers, record, sizeof numbers);
    for (int n = 0; n < NUMBERS; n++)
        if (!isfinite(numbers[n]))
            return false;
    return true;
}

static void check(const vx_dicom_layout *layout) {
    const int64_t planes = layout->grid.size[2];
    REQUIRE(planes >= layout->positions && planes <= 8 * layout->positions);
    for (int64_t s = 0; s < layout->positions * layout->frames; s++)
        REQUIRE(layout->slots[s].plane == s / layout->frames &&
                layout->slots[s].frame == s % layout->frames);
    voxcl_image_desc desc = {layout->grid, VOXCL_INT16, .frames = layout->frames};
    if (layout->uneven && vx_desc_complete(&desc, &(voxcl_error){0})) {
        void *pixels = calloc(1, vx_image_bytes(&desc));
        REQUIRE(vx_dicom_even_out(layout, &desc, pixels, &(voxcl_error){0}));
        free(pixels);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t count = VX_MIN(size / sizeof(vx_dicom_slice), (size_t)MOST_SLICES);
    vx_dicom_slice slices[MOST_SLICES];
    vx_dicom_entry entries[MOST_SLICES];
    for (size_t s = 0; s < count; s++) {
        if (!is_finite(data + s * sizeof *slices))
            return -1;
        memcpy(&slices[s], data + s * sizeof *slices, sizeof *slices);
        entries[s] = (vx_dicom_entry){
            "slice", {.placed = size % 2 == 0, .pictures = 1, .tiles = 1}, &slices[s]};
    }
    const vx_dicom_series series = {
        {.size = {2, 3}, .slices = (int64_t)count, .files = (int64_t)count}, .entries = entries};
    vx_dicom_layout layout = {0};
    if (count && vx_dicom_lay_out(&series, "folder", NULL, &layout, &(voxcl_error){0}))
        check(&layout);
    free(layout.slots);
    return 0;
}
