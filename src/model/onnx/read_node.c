/* Reading nodes. A node's own fields are all strings, so they are read in place, without
 * protobuf-c.
 *
 * A node's operation is its type, domain, overload and attributes. Exporters repeat the same few
 * operations thousands of times, so each is decoded and looked up once, and its nodes share that.
 */
#include "model/onnx/reader.h"
#include "model/ops/signature.h"

enum { LONGEST_SHARED_OPERATION = 256, MOST_SHARED_OPERATIONS = 3000 };

#define EACH_PART_OF_NODE(part, reader, span) \
    RC_EACH_PART (part, (reader)->decoder, &rc__node__descriptor, span)

/* ---- The first round ---- */

static void define_outputs(rc_reader *reader, rc_node *node)
{
    size_t index = 0;
    EACH_PART_OF_NODE (part, reader, node->wire) {
        if (part.number == RC_NODE_OUTPUT && part.contents.length > 0)
            rc_node_set_output(node, index,
                               rc_define(reader, node->graph, part.contents, node->wire));
        index += part.number == RC_NODE_OUTPUT;
    }
}

/* Many exporters name an output after its node, as in "/Add_output_0", so one copy serves both. */
static rc_str keep_name(const rc_node *node, rc_str name)
{
    const rc_value *output = rc_node_output(node, 0);
    rc_str start = {output ? output->name.bytes : NULL, name.length};
    bool is_stem = output && output->name.length >= name.length && rc_str_equal(start, name);
    return is_stem ? start : rc_str_copy(node->graph->model->wire_arena, name);
}

void rc_declare_node(rc_reader *reader, rc_graph *graph, rc_str span)
{
    size_t input_count = 0, output_count = 0;
    rc_str output = {0}, name = {0};
    EACH_PART_OF_NODE (part, reader, span) {
        if (part.number == RC_NODE_INPUT) {
            input_count++;
        } else if (part.number == RC_NODE_OUTPUT) {
            output_count++;
            output = part.contents;
        } else if (part.number == RC_NODE_NAME) {
            name = part.contents;
        }
    }
    rc_node *node = rc_node_new(graph, input_count, output_count);
    node->wire = span;
    if (output_count == 1 && output.length)
        rc_node_set_output(node, 0, rc_define(reader, graph, output, span));
    else
        define_outputs(reader, node);
    if (name.length)
        node->name = keep_name(node, name);
    rc_node_link(node, NULL);
}

/* ---- Operations ---- */

typedef struct operation {
    rc_str span; /* from its first field to its last */
    const rc_opsets *opsets;
    const rc_node *node; /* the first that has it */
} operation;

/* Runtimes disagree on which of two attributes with the same name counts. */
static void refuse_repeated_attributes(rc_reader *reader, const rc_node *node)
{
    rc_arena_clear(reader->scratch);
    rc_map seen = {.table.arena = reader->scratch};
    for (size_t i = 0; i < node->attribute_count; i++) {
        rc_attribute *attribute = &node->attributes[i];
        void **slot = rc_map_slot(&seen, attribute->name);
        if (*slot)
            rc_fail(reader->model->context, RC_ERROR_INPUT, "%s has the attribute '%s' twice",
                    rc_node_describe(reader->work, node),
                    rc_printable(reader->work, attribute->name));
        *slot = attribute;
    }
}

void rc_read_label(rc_reader *reader, rc_node *node, rc_str span)
{
    rc_label label = {0};
    EACH_PART_OF_NODE (part, reader, span) {
        if (part.number == RC_NODE_TYPE)
            label.type = rc_intern(reader, part.contents);
        if (part.number == RC_NODE_DOMAIN)
            label.domain = rc_intern(reader, rc_plain_domain(rc_bytes_of_str(part.contents)));
        if (part.number == RC_NODE_OVERLOAD)
            label.overload = rc_intern(reader, part.contents);
    }
    rc_node_set_label(node, label);
}

static size_t count_attributes(rc_reader *reader, rc_str span)
{
    size_t count = 0;
    EACH_PART_OF_NODE (part, reader, span)
        count += part.number == RC_NODE_ATTRIBUTE;
    return count;
}

/* Returns false if it has warned about the node. */
static bool decode_operation(rc_reader *reader, rc_node *node, rc_str span)
{
    rc_settle_names(reader);
    rc_read_label(reader, node, span);
    size_t attribute_count = count_attributes(reader, span);
    if (attribute_count > 0)
        node->attributes = RC_NEW_ARRAY(reader->model->arena, rc_attribute, attribute_count);
    EACH_PART_OF_NODE (part, reader, span) {
        if (part.number == RC_NODE_ATTRIBUTE) {
            node->attributes[node->attribute_count] =
                rc_read_attribute(reader, node, part.contents);
            node->attribute_count++;
        }
    }
    if (node->attribute_count > 1)
        refuse_repeated_attributes(reader, node);
    return rc_resolve(node, reader->opsets);
}

static void share_operation(rc_node *node, const rc_node *first)
{
    node->op = first->op;
    node->schema = first->schema;
    node->label = first->label;
    node->attributes = first->attributes;
    node->attribute_count = first->attribute_count;
}

/* Whether a node is valid also depends on which inputs and outputs it has. */
static bool is_same_operation(const void *item, const void *key)
{
    const operation *a = item, *b = key;
    return a->opsets == b->opsets && a->node->input_count == b->node->input_count &&
           a->node->output_count == b->node->output_count && rc_str_equal(a->span, b->span);
}

static void read_operation(rc_reader *reader, rc_node *node, rc_str span, bool omits_some)
{
    if (omits_some || span.length > LONGEST_SHARED_OPERATION) {
        decode_operation(reader, node, span);
        return;
    }
    operation key = {span, reader->opsets, node};
    uint64_t hash = rc_hash_bytes(node->input_count, span.bytes, span.length);
    const operation *known = rc_table_find(&reader->operations, hash, is_same_operation, &key);
    if (known) {
        share_operation(node, known->node);
    } else if (decode_operation(reader, node, span) && !node->has_subgraphs &&
               reader->operations.count < MOST_SHARED_OPERATIONS) {
        /* A copy, so that comparing with it maps no page of the file again. */
        key.span = rc_str_copy(reader->work, span);
        rc_table_add(&reader->operations, hash, RC_COPY(reader->work, operation, &key, 1));
    }
}

/* ---- The second round ---- */

static void keep_sharded_names(rc_reader *reader, rc_node *node, rc_str span)
{
    const Rc__Placement *placement = rc_read_message(reader, &rc__placement__descriptor, span);
    for (size_t i = 0; i < placement->n_sharding_spec; i++)
        rc_keep_name(reader, node->graph,
                     rc_str_of_bytes(placement->sharding_spec[i]->tensor_name));
}

static void complete_node(rc_reader *reader, rc_node *node)
{
    size_t input_count = 0;
    bool omits_some = false;
    const char *start = NULL, *end = NULL; /* of the operation */
    EACH_PART_OF_NODE (part, reader, node->wire) {
        switch (part.number) {
        case RC_NODE_INPUT:
            if (part.contents.length > 0)
                rc_connect_input(reader, &node->inputs[input_count], part.contents);
            input_count++;
            __attribute__((fallthrough));
        case RC_NODE_OUTPUT:
            omits_some |= part.contents.length == 0;
            break;
        case RC_NODE_TYPE:
        case RC_NODE_ATTRIBUTE:
        case RC_NODE_DOMAIN:
        case RC_NODE_OVERLOAD:
            start = start ? start : part.whole.bytes;
            end = part.whole.bytes + part.whole.length;
            break;
        case RC_NODE_METADATA:
            rc_check_opaque(reader, &rc__entry__descriptor, part.contents);
            break;
        case RC_NODE_PLACEMENT:
            keep_sharded_names(reader, node, part.contents);
            break;
        default:
            break;
        }
    }
    read_operation(reader, node, (rc_str){start, start ? (size_t)(end - start) : 0}, omits_some);
}

void rc_complete_nodes(rc_reader *reader, rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        complete_node(reader, node);
        node->is_edited = false;
        rc_decoder_done_with(reader->decoder, node->wire);
    }
    rc_settle_names(reader);
}
