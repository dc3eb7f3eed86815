/* A libFuzzer harness for reading, optimizing, writing and lowering. To run it:
 *
 *   configure CC=clang CFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined'
 *   make fuzz-model FUZZ_SECONDS=1200
 *
 * Keep what it finds in tests/model/onnx/findings, where test_fuzz.c tries it again. */
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>

#include "tests/model/onnx/trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* A small model can describe weights of any size, and lowering writes them all out. */
    const struct rlimit largest_file = {16 << 20, 16 << 20};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &largest_file);
    try_model(bytes, size);
    return 0;
}
