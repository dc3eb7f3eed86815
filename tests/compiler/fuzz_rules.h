#ifndef RC_TESTS_LANG_FUZZ_RULES_H
#define RC_TESTS_LANG_FUZZ_RULES_H

#include <stddef.h>
#include <stdint.h>

/* Compiles the bytes as a rule file, and aborts unless that gives an error or well-formed C. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
