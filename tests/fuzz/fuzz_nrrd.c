#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (fuzz_may_leave_folder(data, size))
        return -1;
    fuzz_save("data1.raw", "0123456789ab", 12);
    fuzz_save("data2.raw", "1 2 3 4 5 6\n", 12);
    fuzz_image("in.nrrd", data, size, "out.nrrd");
    return 0;
}
