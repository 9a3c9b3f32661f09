/** What a fuzz target defines, and how it reports a broken promise. */
#ifndef CAKD_FUZZ_H
#define CAKD_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/** Tries one input, which is not terminated. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(int holds, const char *promise)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

/** Unlike assert, it stays in optimised builds. */
#define REQUIRE(condition) fuzz_require((condition) != 0, #condition)

#endif
