#include "phantoms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_leaves_reader(data, size) ? -1 : fuzz_phantom("in.json", data, size);
}
