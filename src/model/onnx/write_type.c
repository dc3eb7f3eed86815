/* Writing the declarations of inputs, outputs and other values. */
#include "model/onnx/writer.h"
#include "model/ops/signature.h"

static bool is_fixed(const Rc__Dimension *dim)
{
    return dim->value_case == RC__DIMENSION__VALUE_DIM_VALUE && dim->dim_value >= 0;
}

/* Exporters write -1 or 0 for an unknown size, but ONNX's checker takes either for a true one. */
static bool is_placeholder(const Rc__Dimension *dim)
{
    return dim->value_case == RC__DIMENSION__VALUE_DIM_VALUE && dim->dim_value <= 0;
}

static void set_dim(const rc_writer *writer, Rc__Dimension *message, rc_dim dim)
{
    rc_str name = rc_dim_name(writer->model->symbols, dim);
    if (rc_dim_is_constant(dim)) {
        message->value_case = RC__DIMENSION__VALUE_DIM_VALUE;
        message->dim_value = dim.constant;
    } else if (name.length > 0) {
        message->value_case = RC__DIMENSION__VALUE_DIM_PARAM;
        message->dim_param = rc_bytes_of_str(name);
    } else {
        message->value_case = RC__DIMENSION__VALUE__NOT_SET;
    }
}

static void *new_message(rc_writer *writer, const rc_message_type *type)
{
    void *message = rc_alloc_raw(writer->scratch, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static Rc__Shape *new_shape(rc_writer *writer, const rc_fact *fact)
{
    if (fact->rank == RC_NO_RANK)
        return NULL;
    Rc__Shape *shape = new_message(writer, &rc__shape__descriptor);
    shape->n_dim = (size_t)fact->rank;
    shape->dim = RC_NEW_ARRAY(writer->scratch, Rc__Dimension *, shape->n_dim);
    for (size_t i = 0; i < shape->n_dim; i++) {
        shape->dim[i] = new_message(writer, &rc__dimension__descriptor);
        set_dim(writer, shape->dim[i], fact->dims[i]);
    }
    return shape;
}

/* Returns NULL if the fact has no dtype. */
static Rc__Type *new_type(rc_writer *writer, const rc_fact *fact)
{
    Rc__Type *type = new_message(writer, &rc__type__descriptor);
    if (fact->sequence && fact->sequence->count > 0) {
        rc_fact item = {.dtype = fact->sequence->items[0].dtype, .rank = RC_NO_RANK};
        type->value_case = RC__TYPE__VALUE_SEQUENCE_TYPE;
        type->sequence_type = new_message(writer, &rc__container_type__descriptor);
        type->sequence_type->elem_type = new_type(writer, &item);
        return type->sequence_type->elem_type ? type : NULL;
    }
    if (fact->dtype == RC_NO_DTYPE)
        return NULL;
    type->value_case = RC__TYPE__VALUE_TENSOR_TYPE;
    type->tensor_type = new_message(writer, &rc__tensor_type__descriptor);
    type->tensor_type->has_elem_type = true;
    type->tensor_type->elem_type = (int32_t)fact->dtype;
    type->tensor_type->shape = new_shape(writer, fact);
    return type;
}

static bool contradicts(const rc_fact *fact, const Rc__TensorType *type)
{
    if (fact->dtype != RC_NO_DTYPE && type->elem_type != 0 &&
        type->elem_type != (int32_t)fact->dtype)
        return true;
    if (fact->rank == RC_NO_RANK || !type->shape)
        return false;
    if (type->shape->n_dim != (size_t)fact->rank)
        return true;
    for (int i = 0; i < fact->rank; i++) {
        const Rc__Dimension *dim = type->shape->dim[i];
        if (is_fixed(dim) && rc_dim_is_constant(fact->dims[i]) &&
            fact->dims[i].constant != dim->dim_value)
            return true;
    }
    return false;
}

static rc_binding dim_binding(const rc_writer *writer, const Rc__Dimension *declared, rc_dim dim)
{
    /* The reader takes a declared 0 for an unknown size. */
    if (is_fixed(declared) && declared->dim_value > 0)
        return rc_dim_is(dim, declared->dim_value) ? RC_UNBOUND : RC_OVERRIDDEN;
    if (rc_dim_is_constant(dim))
        return RC_NARROWED;
    rc_str name = rc_dim_name(writer->model->symbols, dim);
    bool has_name = declared->value_case == RC__DIMENSION__VALUE_DIM_PARAM;
    if (name.length == 0 || (has_name && rc_str_equal(name, rc_str_of_bytes(declared->dim_param))))
        return RC_UNBOUND;
    return RC_NARROWED;
}

static rc_binding stronger(rc_binding a, rc_binding b)
{
    return a > b ? a : b;
}

static rc_binding input_binding(rc_writer *writer, const rc_value *input)
{
    const rc_fact *fact = &input->fact;
    if (!input->wire || fact->rank == RC_NO_RANK)
        return RC_UNBOUND;
    const Rc__TensorType *type = rc_declared_tensor(
        rc_unpack_to_edit(writer, &rc__value_info__descriptor, input->wire->declaration));
    if (!type)
        return RC_UNBOUND;
    if (!type->shape)
        return RC_NARROWED;
    if (type->shape->n_dim != (size_t)fact->rank)
        return RC_OVERRIDDEN;
    rc_binding binding = RC_UNBOUND;
    for (int i = 0; i < fact->rank; i++)
        binding = stronger(binding, dim_binding(writer, type->shape->dim[i], fact->dims[i]));
    return binding;
}

rc_binding rc_find_binding(rc_writer *writer)
{
    const rc_values *inputs = &writer->model->graph->inputs;
    rc_binding binding = RC_UNBOUND;
    for (size_t i = 0; i < inputs->count; i++)
        binding = stronger(binding, input_binding(writer, inputs->items[i]));
    return binding;
}

static void update_shape(rc_writer *writer, Rc__TensorType *type, const rc_value *value)
{
    const rc_fact *fact = &value->fact;
    bool has_rank = fact->rank != RC_NO_RANK;
    if (has_rank && (!type->shape || type->shape->n_dim != (size_t)fact->rank))
        type->shape = new_shape(writer, fact);
    for (size_t i = 0; type->shape && i < type->shape->n_dim; i++) {
        Rc__Dimension *declared = type->shape->dim[i];
        rc_dim dim = has_rank ? fact->dims[i] : RC_DIM_UNKNOWN;
        rc_binding change = dim_binding(writer, declared, dim);
        /* ONNX's inference may side with the declaration against runtimes, as for some windows. */
        bool is_disputed =
            change == RC_OVERRIDDEN && rc_dim_is_constant(dim) && writer->binding != RC_OVERRIDDEN;
        bool is_new =
            rc_dim_is_constant(dim) || (change != RC_UNBOUND && change <= writer->binding);
        if (is_new && !is_disputed)
            set_dim(writer, declared, dim);
        else if (is_disputed || is_placeholder(declared))
            declared->value_case = RC__DIMENSION__VALUE__NOT_SET;
    }
}

/* ONNX's inference takes an unknown last size of a 3-D V to be 0, so that size is declared. */
static bool is_joined_attention_value(const rc_value *value)
{
    if (value->fact.rank != 3 || !rc_dim_is_constant(value->fact.dims[2]))
        return false;
    RC_EACH_USE (use, value)
        if (rc_node_is(use->node, RC_OP_Attention) && rc_node_input(use->node, 2) == value)
            return true;
    return false;
}

static bool has_placeholder(const Rc__TensorType *type)
{
    for (size_t i = 0; type->shape && i < type->shape->n_dim; i++)
        if (is_placeholder(type->shape->dim[i]))
            return true;
    return false;
}

/* Rewriting lets ONNX's checker infer more, so a declaration that it could not refute may now be
 * refuted. */
static bool needs_update(const rc_writer *writer, const Rc__TensorType *type, const rc_value *value)
{
    if (!type || rc_graph_is_foreign(value->graph))
        return false;
    return writer->binding != RC_UNBOUND ||
           (writer->model->is_rewritten &&
            (has_placeholder(type) || contradicts(&value->fact, type) ||
             is_joined_attention_value(value)));
}

/* The type of the tensors in a sequence or an optional, or NULL. */
static Rc__TensorType *declared_item(const Rc__Type *type)
{
    const Rc__Type *item = type;
    while (item && (item->value_case == RC__TYPE__VALUE_SEQUENCE_TYPE ||
                    item->value_case == RC__TYPE__VALUE_OPTIONAL_TYPE))
        item = item->value_case == RC__TYPE__VALUE_SEQUENCE_TYPE ? item->sequence_type->elem_type
                                                                 : item->optional_type->elem_type;
    bool is_tensor = item && item->value_case == RC__TYPE__VALUE_TENSOR_TYPE;
    return is_tensor && item != type ? item->tensor_type : NULL;
}

/* Drops a declared shape of items that may now be refuted. Returns whether it did. */
static bool drop_item_shape(const rc_writer *writer, Rc__ValueInfo *message, const rc_value *value)
{
    Rc__TensorType *item = declared_item(message->type);
    if (!item || !writer->model->is_rewritten || rc_graph_is_foreign(value->graph))
        return false;
    const rc_sequence *sequence = value->fact.sequence;
    const rc_value *held =
        rc_node_is(value->producer, RC_OP_Optional) ? rc_node_input(value->producer, 0) : NULL;
    bool is_stale = has_placeholder(item) || (held && contradicts(&held->fact, item));
    for (size_t i = 0; sequence && i < sequence->count; i++)
        is_stale |= contradicts(&sequence->items[i], item);
    if (is_stale)
        item->shape = NULL;
    return is_stale;
}

/* A node's result need not declare its type, since ONNX infers it. A constant that has taken its
 * place must, both as a subgraph's output and as an input of IR version 3. */
static bool lacks_type(const rc_writer *writer, const Rc__ValueInfo *message, const rc_value *value)
{
    const Rc__TensorType *type = rc_declared_tensor(message);
    return (!message->type || (type && (!type->elem_type || !type->shape))) && value->initializer &&
           !value->is_input && writer->model->is_rewritten && !rc_graph_is_foreign(value->graph);
}

bool rc_port_is_stale(rc_writer *writer, const rc_port *port)
{
    if (!writer->model->is_rewritten)
        return false;
    Rc__ValueInfo *message = rc_unpack_to_edit(writer, &rc__value_info__descriptor, port->span);
    return lacks_type(writer, message, port->value) ||
           drop_item_shape(writer, message, port->value) ||
           needs_update(writer, rc_declared_tensor(message), port->value);
}

/* Brings a declaration up to date with the value. Returns whether it must be encoded again. */
static bool update(rc_writer *writer, Rc__ValueInfo *message, const rc_value *value)
{
    bool is_renamed = !rc_str_equal(rc_str_of_bytes(message->name), value->name);
    rc_set_text(&message->has_name, &message->name, value->name);
    Rc__TensorType *type = rc_declared_tensor(message);
    bool is_stale = needs_update(writer, type, value);
    if (is_stale)
        update_shape(writer, type, value);
    is_stale |= drop_item_shape(writer, message, value);
    bool is_untyped = lacks_type(writer, message, value);
    if (is_untyped)
        message->type = new_type(writer, &value->fact);
    return is_renamed || is_stale || is_untyped || writer->encodes_afresh;
}

static void write_declared(rc_writer *writer, uint32_t number, Rc__ValueInfo *message,
                           const rc_value *value, rc_str span)
{
    if (update(writer, message, value))
        rc_output_pack_field(&writer->plan, number, &message->base);
    else
        rc_output_copy_field(&writer->plan, number, span);
    rc_decoder_done_with(writer->decoder, span);
}

/* The type comes from inference if possible, or else from the value's entry in value_info. */
static void write_new_port(rc_writer *writer, uint32_t number, const rc_value *value)
{
    rc_str known = value->wire ? value->wire->declaration : (rc_str){0};
    Rc__ValueInfo *message = rc_unpack_to_edit(writer, &rc__value_info__descriptor, known);
    const Rc__TensorType *declared = rc_declared_tensor(message);
    if (!message->type || value->fact.rank != RC_NO_RANK ||
        (declared && contradicts(&value->fact, declared))) {
        Rc__Type *type = new_type(writer, &value->fact);
        message->type = type ? type : message->type;
    }
    update(writer, message, value);
    rc_output_pack_field(&writer->plan, number, &message->base);
}

void rc_write_port(rc_writer *writer, uint32_t number, const rc_value *value, rc_str declaration)
{
    if (declaration.bytes)
        write_declared(writer, number,
                       rc_unpack_to_edit(writer, &rc__value_info__descriptor, declaration), value,
                       declaration);
    else
        write_new_port(writer, number, value);
}

static bool has_value_info(const rc_value *value)
{
    return value && value->wire && value->wire->is_in_value_info;
}

/* Returns NULL if inference contradicts the entry. */
static Rc__ValueInfo *unpack_value_info(rc_writer *writer, const rc_value *value)
{
    Rc__ValueInfo *message =
        rc_unpack_to_edit(writer, &rc__value_info__descriptor, value->wire->declaration);
    const Rc__TensorType *type = rc_declared_tensor(message);
    return type && contradicts(&value->fact, type) ? NULL : message;
}

static bool lacks_value_info(const rc_writer *writer, const rc_value *value)
{
    return value && value->producer && writer->model->is_rewritten && !rc_value_is_output(value) &&
           is_joined_attention_value(value);
}

bool rc_value_info_is_stale(rc_writer *writer, const rc_value *value)
{
    if (!has_value_info(value))
        return lacks_value_info(writer, value);
    if (value->fact.dtype == RC_NO_DTYPE && !writer->model->is_rewritten)
        return false;
    Rc__ValueInfo *message = unpack_value_info(writer, value);
    return !message || drop_item_shape(writer, message, value) ||
           needs_update(writer, rc_declared_tensor(message), value);
}

void rc_write_value_info(rc_writer *writer, const rc_value *value)
{
    /* A value that has taken over an output's name has that output's declaration. */
    bool is_declared = has_value_info(value) && !(value->is_renamed && rc_value_is_output(value));
    Rc__ValueInfo *message = is_declared ? unpack_value_info(writer, value) : NULL;
    if (message)
        write_declared(writer, RC_GRAPH_VALUE_INFO, message, value, value->wire->declaration);
    else if (lacks_value_info(writer, value))
        write_new_port(writer, RC_GRAPH_VALUE_INFO, value);
}
