/* Tables of flags are static, so the library's lists of choices are copied before main begins. */
#include "cli.h"

enum {
    MOST_NAMES = 32
};

const char *type_names[MOST_NAMES], *rounding_names[MOST_NAMES], *interp_names[MOST_NAMES];

static void copy_choices(const char *param, const char **names) {
    const char *const *choices = find_flag(voxcl_operation_find("resample"), param)->choices;
    for (int c = 0; choices[c] && c < MOST_NAMES - 1; c++)
        names[c] = choices[c];
}

__attribute__((constructor)) static void copy_names(void) {
    copy_choices("type", type_names);
    copy_choices("rounding", rounding_names);
    copy_choices("interp", interp_names);
}
