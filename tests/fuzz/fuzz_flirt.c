#include "transforms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_transform("in.fsl", data, size);
}
