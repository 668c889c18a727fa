#include "io/transform/formats.h"

voxcl_transform *voxcl_transform_read_with(const char *path, const voxcl_listener *listener,
                                           voxcl_error *err) {
    VX_ENTER(err, NULL);
    vx_transform_file file = {.path = path, .listener = listener};
    return vx_given(path, err) && vx_given(listener, err) ? vx_transform_file_read(&file, err)
                                                          : NULL;
}
