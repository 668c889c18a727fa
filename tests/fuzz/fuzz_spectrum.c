#include <string.h>

#include "harness.h"
#include "voxcl/spectrum.h"

/* The input is a spectrum file, and also a material's name or formula. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    voxcl_spectrum *spectrum = voxcl_spectrum_read(fuzz_save("in.csv", data, size), &err);
    REQUIRE(spectrum || strstr(err.message, "in.csv"));
    voxcl_spectrum_release(spectrum);
    char *material = strndup((const char *)data, size);
    double per_mm;
    if (voxcl_attenuation(material, 1, (const double[]){60}, 1, &per_mm, NULL))
        REQUIRE(per_mm > 0.01 && per_mm < 2);
    free(material);
    return 0;
}
