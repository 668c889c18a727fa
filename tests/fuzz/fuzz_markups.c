#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"
#include "voxcl/points.h"

/* A refusal names a file, and what is written reads back with as many points. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    voxcl_transform *shear = voxcl_transform_affine(
        (const double[]){-1.5, 0.2, 0, 3, 0.1, 0.9, -0.3, 4, 0, 0.2, 1, 5}, &err);
    char output[PATH_MAX];
    snprintf(output, sizeof output, "%s/out.mrk.json", fuzz_folder());
    const char *input = fuzz_save(size % 8 ? "in.mrk.json" : "in.csv", data, size);
    if (voxcl_transform_point_file(shear, input, output, NULL, NULL, &err)) {
        voxcl_point_file *before = voxcl_point_file_read(input, NULL, &err),
                         *after = voxcl_point_file_read(output, NULL, &err);
        REQUIRE(before && after &&
                voxcl_point_file_points(before)->count == voxcl_point_file_points(after)->count);
        snprintf(output, sizeof output, "%s/out.csv", fuzz_folder());
        REQUIRE(voxcl_transform_point_file(shear, input, output, NULL, NULL, &err));
        voxcl_point_file_release(before);
        voxcl_point_file_release(after);
    } else {
        REQUIRE(strstr(err.message, input) || strstr(err.message, output));
    }
    voxcl_transform_release(shear);
    return 0;
}
