#include "tests/model/onnx/mutate.h"

#include <math.h>

#include "model/ops/signature.h"
#include "tests/model/onnx/encode.h"

enum { TOP = -1, DEEPEST = 32 };

typedef struct place {
    rc_field field;
    const rc_message_type *holder;
    int parent; /* the index of the field that holds it, or TOP */
} place;

typedef struct mutator {
    rc_arena *arena;
    rc_decoder decoder;
    uint64_t state;
    RC_VECTOR(place) places;
} mutator;

static size_t below(mutator *m, size_t limit)
{
    m->state = rc_hash_word(m->state, 0x2545f4914f6cdd1dU) + 1;
    return (size_t)(m->state >> 16) % limit;
}

#define ONE_OF(m, array) ((array)[below(m, RC_COUNT(array))])

static void list_places(mutator *m, const rc_message_type *type, rc_str span, int parent, int depth)
{
    RC_EACH_FIELD (field, &m->decoder, type, span) {
        RC_PUSH(m->arena, &m->places, (place){field, type, parent});
        if (rc_field_message(&field) && depth < DEEPEST)
            list_places(m, rc_field_message(&field), field.contents, (int)m->places.count - 1,
                        depth + 1);
    }
}

static int64_t any_integer(mutator *m)
{
    static const int64_t extremes[] = {64,        255,       1000,      65536,     INT32_MAX,
                                       INT32_MIN, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};
    size_t kind = below(m, 4);
    return kind == 0   ? ONE_OF(m, extremes)
           : kind == 1 ? (int64_t)below(m, 30)
                       : (int64_t)below(m, 8) - 3;
}

static float any_real(mutator *m)
{
    static const float reals[] = {0, -0.0F, 1, -1, 0.5F, 2, 1e-40F, 1e30F, INFINITY, NAN};
    return ONE_OF(m, reals);
}

/* Another field of the same kind, which may be that very one. */
static const rc_field *any_alike(mutator *m, const ProtobufCFieldDescriptor *known)
{
    size_t start = below(m, m->places.count);
    for (size_t i = 0; i < m->places.count; i++) {
        const rc_field *field = &m->places.items[(start + i) % m->places.count].field;
        if (field->known == known)
            return field;
    }
    return NULL;
}

static rc_str any_name(mutator *m)
{
    uint32_t number = below(m, 2) ? RC_NODE_INPUT : RC_NODE_OUTPUT;
    const rc_field *field =
        any_alike(m, protobuf_c_message_descriptor_get_field(&rc__node__descriptor, number));
    return field && below(m, 8) ? field->contents : rc_str_of("");
}

/* Overwrites one element, of whichever type the bytes may hold. */
static void add_altered(mutator *m, rc_text *text, rc_str old)
{
    int64_t integer = any_integer(m);
    float real = any_real(m);
    size_t width = ONE_OF(m, ((const size_t[]){1, 4, 8}));
    rc_text_add(text, old);
    if (old.length < width)
        rc_text_add(text, (rc_str){(const char *)&integer, width});
    else
        memcpy(text->bytes + below(m, old.length / width) * width,
               width == 4 && below(m, 2) ? (const void *)&real : &integer, width);
}

static rc_str new_contents(mutator *m, const place *at)
{
    const rc_field *field = &at->field;
    const char *name = field->known ? field->known->name : "";
    rc_text text = {.arena = m->arena};
    if (field->encoding == PROTOBUF_C_WIRE_TYPE_VARINT)
        add_varint(&text, (uint64_t)any_integer(m));
    else if (field->encoding == PROTOBUF_C_WIRE_TYPE_32BIT)
        rc_text_add(&text, (rc_str){(const char *)&(float){any_real(m)}, sizeof(float)});
    else if (strcmp(name, "op_type") == 0)
        return rc_str_of(ONE_OF(m, rc_ops).name);
    else if (rc_field_message(field) || below(m, 4) == 0)
        return any_alike(m, field->known)->contents;
    else if (strcmp(name, "input") == 0 || strcmp(name, "output") == 0)
        return any_name(m);
    else
        add_altered(m, &text, field->contents);
    return rc_text_str(&text);
}

/* One that the operator may have, with a value of the right type. */
static rc_str new_attribute(mutator *m, const rc_op *op)
{
    const rc_schema *schema = &op->schemas[below(m, (size_t)op->schema_count)];
    const rc_attribute *known = schema->operands[below(m, (size_t)op->operand_count)].attribute;
    rc_text text = {.arena = m->arena};
    if (!known)
        return rc_text_str(&text);

    int64_t ints[] = {any_integer(m), any_integer(m), any_integer(m), any_integer(m)};
    Rc__Attribute message = RC__ATTRIBUTE__INIT;
    message.has_name = message.has_type = true;
    message.name = rc_bytes_of_str(known->name);
    message.type = (int32_t)known->type;
    message.has_i = known->type == RC_ATTRIBUTE_INT;
    message.i = ints[0];
    message.has_f = known->type == RC_ATTRIBUTE_FLOAT;
    message.f = any_real(m);
    message.n_ints = known->type == RC_ATTRIBUTE_INTS ? below(m, RC_COUNT(ints) + 1) : 0;
    message.ints = ints;
    uint8_t *bytes = rc_alloc(m->arena, protobuf_c_message_get_packed_size(&message.base), 1);
    add_field(&text, RC_NODE_ATTRIBUTE, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
              (rc_str){(const char *)bytes, protobuf_c_message_pack(&message.base, bytes)});
    return rc_text_str(&text);
}

/* A field that the place's message may have. */
static rc_str new_neighbour(mutator *m, const place *at)
{
    const rc_op *op = at->holder == &rc__node__descriptor ? rc_op_named(at->field.contents) : NULL;
    if (op && op->operand_count > 0)
        return new_attribute(m, op);
    const ProtobufCFieldDescriptor *known = &at->holder->fields[below(m, at->holder->n_fields)];
    const rc_field *alike = any_alike(m, known);
    if (alike)
        return alike->whole;

    rc_text text = {.arena = m->arena};
    if (known->type == PROTOBUF_C_TYPE_INT32 || known->type == PROTOBUF_C_TYPE_INT64)
        add_field(&text, known->id, PROTOBUF_C_WIRE_TYPE_VARINT, rc_str_of("\1"));
    else
        add_field(&text, known->id, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, rc_str_of(""));
    return rc_text_str(&text);
}

static rc_str replacement_for(mutator *m, const place *at)
{
    rc_text text = {.arena = m->arena};
    size_t action = below(m, 8);
    if (action == 1 || action == 2 || action == 3)
        rc_text_add(&text, at->field.whole);
    if (action == 1 || action == 2)
        rc_text_add(&text, new_neighbour(m, at));
    if (action >= 3)
        add_field(&text, at->field.number, at->field.encoding, new_contents(m, at));
    return rc_text_str(&text);
}

static rc_str splice(rc_arena *arena, rc_str whole, rc_str part, rc_str replacement)
{
    size_t start = (size_t)(part.bytes - whole.bytes), end = start + part.length;
    rc_text text = {.arena = arena};
    rc_text_add(&text, (rc_str){whole.bytes, start});
    rc_text_add(&text, replacement);
    rc_text_add(&text, (rc_str){whole.bytes + end, whole.length - end});
    return rc_text_str(&text);
}

rc_str mutate_model(rc_arena *arena, rc_str model, uint64_t seed)
{
    rc_file file = {.bytes = (const unsigned char *)model.bytes, .size = model.length};
    mutator m = {
        .arena = arena, .decoder = {rc_arena_context(arena), .file = &file}, .state = seed};
    list_places(&m, &rc__model__descriptor, model, TOP, 0);
    if (m.places.count == 0)
        return model;

    const place *at = &m.places.items[below(&m, m.places.count)];
    rc_str replacement = replacement_for(&m, at);
    for (; at->parent != TOP; at = &m.places.items[at->parent]) {
        const rc_field *outer = &m.places.items[at->parent].field;
        rc_text text = {.arena = arena};
        add_field(&text, outer->number, outer->encoding,
                  splice(arena, outer->contents, at->field.whole, replacement));
        replacement = rc_text_str(&text);
    }
    return splice(arena, model, at->field.whole, replacement);
}
