#include "transforms.h"

#include <string.h>

#include "model/transform/transform.h"

static void save_neighbours(void) {
    static const char shift[] = "(Transform \"TranslationTransform\")\n(TransformParameters 1 2)";
    static const char field[] = "NDims = 2\nDimSize = 2 1\nElementNumberOfChannels = "
                                "2\nElementType = MET_CHAR\nElementDataFile = LOCAL\nabcd";
    static bool saved;
    if (saved)
        return;
    fuzz_save("shift.txt", shift, strlen(shift));
    fuzz_save("field.mha", field, strlen(field));
    saved = true;
}

int fuzz_transform(const char *name, const uint8_t *data, size_t size) {
    const size_t comment = size >= 2 && memcmp(data, "//", 2) == 0 ? 2 : 0;
    if (fuzz_may_leave_folder(data + comment, size - comment) ||
        memchr(data, '\\', strnlen((const char *)data, size)))
        return -1;
    save_neighbours();
    voxcl_error err = {0};
    voxcl_transform *transform = voxcl_transform_read(fuzz_save(name, data, size), NULL, &err);
    REQUIRE(transform ? err.code == VOXCL_OK : err.code != VOXCL_OK && strchr(err.message, ':'));
    voxcl_transform *bound =
        transform ? vx_transform_bind(transform, NULL, NULL, 0, 1, &err) : NULL;
    double moved[3];
    if (bound)
        vx_transform_apply(bound, (const double[]){0.5, 1, 0}, moved);
    voxcl_transform_release(bound);
    voxcl_transform_release(transform);
    return 0;
}
