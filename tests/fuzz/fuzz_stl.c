#include "phantoms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_phantom("in.stl", data, size);
}
