/* A libFuzzer harness for reading, optimizing, writing and lowering. To run it:
 *
 *   configure CC=clang CFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined'
 *   make fuzz-model FUZZ_SECONDS=1200
 *
 * Keep what it finds in tests/model/onnx/findings, where test_fuzz.c tries it again. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/model/onnx/mutate.h"
#include "tests/model/onnx/trial.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

typedef struct mutation {
    rc_context *context;
    uint8_t *bytes;
    size_t size, capacity;
    unsigned seed;
} mutation;

static void mutate_in_place(void *data)
{
    mutation *m = data;
    rc_str model = mutate_model(m->context->call, (rc_str){(char *)m->bytes, m->size}, m->seed);
    if (model.length > 0 && model.length <= m->capacity) {
        memmove(m->bytes, model.bytes, model.length);
        m->size = model.length;
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    mutation m = {rc_context_new(NULL, NULL), bytes, size, capacity, seed};
    bool is_done = seed % 4 != 0 && rc_protect(m.context, mutate_in_place, &m) == RC_OK;
    rc_context_free(m.context);
    return is_done ? m.size : LLVMFuzzerMutate(bytes, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* A small model can describe weights of any size, and lowering writes them all out. */
    const struct rlimit largest_file = {16 << 20, 16 << 20};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &largest_file);
    try_model(bytes, size);
    return 0;
}
