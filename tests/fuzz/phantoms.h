/* What the fuzz targets of phantoms share. */
#ifndef FUZZ_PHANTOMS_H
#define FUZZ_PHANTOMS_H

#include <string.h>

#include "harness.h"
#include "voxcl/phantom.h"

/* A refusal names the file, and a phantom comes back from the scene that it writes. */
static inline int fuzz_phantom(const char *name, const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    voxcl_phantom *phantom = voxcl_phantom_read(fuzz_save(name, data, size), NULL, &err);
    if (!phantom) {
        REQUIRE(strstr(err.message, name) != NULL);
        return 0;
    }
    const size_t bytes = voxcl_phantom_json(phantom, NULL, 0, &err);
    char *json = malloc(bytes + 1);
    REQUIRE(json && voxcl_phantom_json(phantom, json, bytes, &err) == bytes);
    voxcl_phantom *copy = voxcl_phantom_parse(json, &err);
    REQUIRE(copy != NULL);
    for (size_t n = 0; voxcl_phantom_shape_name(phantom, n); n++)
        REQUIRE(voxcl_phantom_shape_label(copy, n) == voxcl_phantom_shape_label(phantom, n) &&
                voxcl_phantom_shape_density(copy, n) == voxcl_phantom_shape_density(phantom, n));
    voxcl_phantom_release(copy);
    voxcl_phantom_release(phantom);
    free(json);
    return 0;
}

/* Such text could make a reader open a file outside the folder, or start the preprocessor. */
static inline bool fuzz_leaves_reader(const uint8_t *data, size_t size) {
    return memchr(data, '#', size) ||
           (memmem(data, size, "voxcl_sc", 8) &&
            (fuzz_may_leave_folder(data, size) || memchr(data, '\\', size)));
}

#endif
