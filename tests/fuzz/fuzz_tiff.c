#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_image("in.tif", data, size, "out.tif");
    return 0;
}
