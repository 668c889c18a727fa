#include "io/phantom/formats.h"
#include "phantoms.h"

/* The input is also taken for the preprocessor's output, with its line markers. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    voxcl_error err = {0};
    vx_builder builder = {0};
    char *text = strndup((const char *)data, size);
    REQUIRE(vx_forbild_parse(text, true, &builder, &err) || strstr(err.message, "line "));
    voxcl_phantom_release(vx_builder_finish(&builder, &err));
    free(text);
    return fuzz_leaves_reader(data, size) ? 0 : fuzz_phantom("in.pha", data, size);
}
