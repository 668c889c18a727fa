#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "harness.h"

/* A changed chunk would get no further than its checksum. */
static void mend_checksums(uint8_t *file, size_t size) {
    uint32_t word;
    for (size_t at = 8, length; at + 12 <= size; at += length + 12) {
        memcpy(&word, file + at, sizeof word);
        length = be32toh(word);
        if (length > size - at - 12)
            return;
        word = htobe32((uint32_t)crc32(0, file + at + 4, (uInt)length + 4));
        memcpy(file + at + 8 + length, &word, sizeof word);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *file = malloc(size + 1);
    memcpy(file, data, size);
    mend_checksums(file, size);
    fuzz_image("in.png", file, size, "out.png");
    free(file);
    return 0;
}
