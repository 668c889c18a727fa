/* What the fuzz targets share. Their files lie in a temporary folder of their own. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <stdlib.h>

#include "voxcl/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

const char *fuzz_folder(void);

/* Returns the file's path, which is valid until the next call. */
const char *fuzz_save(const char *name, const void *data, size_t size);

/* Reads the input as an image file. A refusal must name the file, and an image must come back the
 * same from `copy_name`, unless that is NULL. */
void fuzz_image(const char *name, const uint8_t *data, size_t size, const char *copy_name);

/* With a slash, text could name a file outside the folder. It ends before any NUL. */
bool fuzz_may_leave_folder(const uint8_t *data, size_t size);

/* As fuzz_image, for a header that can name data files. Returns what the target should. */
int fuzz_text_header(const char *name, const uint8_t *data, size_t size, const char *copy_name);

#endif
