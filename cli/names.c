/* Tables of flags are static, so the library's lists of choices are copied before main begins. */
#include "cli.h"

enum {
    MOST_NAMES = 32
};

const char *type_names[MOST_NAMES], *rounding_names[MOST_NAMES], *interp_names[MOST_NAMES];

__attribute__((constructor)) static void copy_names(void) {
    for (int n = 0; n < MOST_NAMES - 1; n++) {
        type_names[n] = voxcl_type_name((voxcl_type)n);
        rounding_names[n] = voxcl_rounding_name((voxcl_rounding)n);
        interp_names[n] = voxcl_interp_name((voxcl_interp)n);
    }
}
