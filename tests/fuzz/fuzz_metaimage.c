#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_text_header("in.mha", data, size, "out.mha");
}
