#ifndef FUZZ_TRANSFORMS_H
#define FUZZ_TRANSFORMS_H

#include "harness.h"

/* Reads the input as a transform file, with two files beside it that it may link to. A refusal
 * must name a file, and a transform must be fit to evaluate. Returns what libFuzzer expects. */
int fuzz_transform(const char *name, const uint8_t *data, size_t size);

#endif
