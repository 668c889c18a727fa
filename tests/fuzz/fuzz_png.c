#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_image("in.png", data, size, "out.png");
    return 0;
}
