/* The names in a folder of slices, one on each line. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "harness.h"
#include "io/listing.h"

enum {
    MOST_FILES = 8,
    LONGEST_NAME = 100
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    vx_listing saved = {0};
    voxcl_error err = {0};
    char *names = strndup((const char *)data, size), *rest = NULL;
    for (const char *stem = strtok_r(names, "\n/", &rest); stem && saved.count < MOST_FILES;
         stem = strtok_r(NULL, "\n/", &rest)) {
        char name[LONGEST_NAME + sizeof ".png"];
        vx_format(name, sizeof name, "%.*s.png", LONGEST_NAME, stem);
        REQUIRE(vx_listing_add(&saved, fuzz_save(name, "", 0), &err));
    }
    REQUIRE(!voxcl_image_read(fuzz_folder(), NULL, &err) && strstr(err.message, fuzz_folder()));
    for (size_t f = 0; f < saved.count; f++)
        remove(saved.paths[f]);
    vx_listing_clear(&saved);
    free(names);
    return 0;
}
