#include <string.h>

#include "harness.h"
#include "voxcl/transform.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    voxcl_transform *transform = voxcl_transform_read(fuzz_save("in.tfm", data, size), &err);
    REQUIRE(transform ? err.code == VOXCL_OK : strstr(err.message, "in.tfm") != NULL);
    voxcl_transform_release(transform);
    return 0;
}
