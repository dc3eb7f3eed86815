/* Makes most of libFuzzer's mutations whole fields, so that the result is still protobuf. */
#include "tests/model/onnx/mutate.h"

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
