#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_image("in.nii", data, size, "out.mha");
    fuzz_save("in.img", data, size);
    fuzz_image("in.hdr", data, size, NULL);
    return 0;
}
