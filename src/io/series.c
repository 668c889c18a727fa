#include "io/format.h"

voxcl_series_list *voxcl_series_list_read(const char *path, const voxcl_read_options *options,
                                          voxcl_error *err) {
    vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: this voxcl was built without GDCM", path);
    return NULL;
}

const voxcl_series *voxcl_series_list_at(const voxcl_series_list *list, size_t index) {
    return NULL;
}

void voxcl_series_list_release(voxcl_series_list *list) {
}
