#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"
#include "voxcl/points.h"

/* A refusal names the file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    voxcl_transform *identity = voxcl_transform_itk("IdentityTransform", 3, NULL, 0, NULL, 0, &err);
    const voxcl_grid grid = voxcl_grid_make((const int64_t[]){2, 2, 2}, NULL, NULL, NULL);
    voxcl_points_options options = voxcl_points_defaults();
    options.fixed = &grid;
    options.layout = size % 2 ? VOXCL_POINTS_SAME : VOXCL_POINTS_TRANSFORMIX;
    char output[PATH_MAX];
    snprintf(output, sizeof output, "%s/out.csv", fuzz_folder());
    if (!voxcl_transform_point_file(identity, fuzz_save("in.csv", data, size), output, &options,
                                    NULL, &err))
        REQUIRE(strstr(err.message, "in.csv") != NULL);
    voxcl_transform_release(identity);
    return 0;
}
