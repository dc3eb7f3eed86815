/* weights.safetensors: the length of a JSON header, the header, and the elements. */
#include "base/json.h"
#include "codegen/pypto/emitter.h"

enum { ALIGNMENT = 8 };

/* The format allows no gaps, so wider elements go first to keep every tensor aligned. */
static rc_values widest_first(rc_arena *arena, const rc_values *weights)
{
    rc_values sorted = {0};
    for (int bits = 64; bits >= 8; bits /= 2)
        for (size_t i = 0; i < weights->count; i++)
            if (rc_spell_dtype(weights->items[i]) &&
                rc_dtype_bits(weights->items[i]->fact.dtype) == bits)
                RC_PUSH(arena, &sorted, weights->items[i]);
    return sorted;
}

static void add_header(const rc_pypto_emitter *emitter, const rc_values *weights, rc_text *text)
{
    uintmax_t offset = 0;
    rc_json header = rc_json_begin(text, RC_JSON_INLINE);
    for (size_t i = 0; i < weights->count; i++) {
        const rc_value *weight = weights->items[i];
        uintmax_t end = offset + rc_tensor_size(weight->initializer);
        rc_json entry = rc_json_object(&header, emitter->weight_names[weight->id], RC_JSON_INLINE);
        rc_json_string(&entry, "dtype", rc_str_of(rc_spell_dtype(weight)->safetensors));
        rc_add_shape(rc_json_item(&entry, "shape"), &weight->fact, "");
        rc_text_printf(rc_json_item(&entry, "data_offsets"), "[%ju, %ju]", offset, end);
        rc_json_close(&entry);
        offset = end;
    }
    rc_json_close(&header);
    rc_text_printf(text, "%*s", (int)(-text->length % ALIGNMENT), "");
}

void rc_emit_weights(const rc_pypto_emitter *emitter, rc_sink *sink)
{
    rc_arena *arena = rc_arena_new(emitter->arena);
    rc_values weights = widest_first(arena, &emitter->plan->weights);
    rc_text header = {.arena = arena};
    add_header(emitter, &weights, &header);

    unsigned char length[8];
    for (size_t i = 0; i < sizeof length; i++)
        length[i] = (unsigned char)((uint64_t)header.length >> 8 * i);
    rc_sink_write(sink, length, sizeof length);
    rc_sink_write(sink, header.bytes, header.length);
    for (size_t i = 0; i < weights.count; i++) {
        rc_progress(rc_arena_context(arena), "writing weights", i, weights.count);
        rc_tensor_write(arena, weights.items[i]->initializer, sink);
    }
    rc_arena_free(arena);
}
