/* What the reader remembers of a file, so that the writer can reuse its bytes. */
#ifndef RC_MODEL_ONNX_SOURCE_H
#define RC_MODEL_ONNX_SOURCE_H

#include "model/graph/graph.h"
#include "model/onnx/wire.h"

/* The last IR version whose graphs must list their initializers as inputs. */
enum { RC_LAST_LISTING_IR = 3 };

typedef struct rc_model_wire rc_onnx_source;

struct rc_model_wire {
    rc_arena *arena; /* the model's */
    rc_decoder decoder;
    bool is_borrowed; /* the model came from a buffer, so decoder.file has no path */
    int64_t ir_version;
    rc_opsets opsets;

    const char *data_folder;
    rc_map data_by_location;
    RC_VECTOR(const rc_file *) data_files;
};

/* A graph's input or output, as the file declares it. */
typedef struct rc_port {
    rc_value *value;
    rc_str name;
    rc_str span;
    bool is_constant; /* an initializer, listed only because the IR version demands it */
} rc_port;

typedef RC_VECTOR(rc_port) rc_ports;

struct rc_graph_wire {
    rc_str span;
    size_t node_count, initializer_count;
    rc_ports inputs, outputs;
    bool has_lost_outputs;            /* so `span` declares more than `outputs` has */
    RC_VECTOR(rc_field) other_fields; /* all but the nodes, initializers and declarations */
};

struct rc_value_wire {
    rc_str declaration; /* as an input, or else in value_info, or else as an output */
    rc_str initializer;
    const rc_tensor *tensor; /* what `initializer` decodes to */
    bool is_sparse;
    bool is_in_value_info; /* `declaration` is an entry of value_info */
};

/* A tensor in the file. */
typedef struct rc_stored {
    rc_tensor tensor;
    const rc_onnx_source *source;
    rc_str span;
    bool is_external;
    /* The tensor cannot be interpreted: its dtype is unknown, it is a segment, or its rank is too
     * high. `tensor` then holds its raw bytes, if it has any. */
    bool is_opaque;
} rc_stored;

/* Gives the model an empty source. */
rc_onnx_source *rc_source_new(rc_model *model);

/* Checks a tensor, whose `message` has been unpacked from `span`, and finds its elements. */
rc_stored *rc_read_tensor(rc_arena *arena, rc_onnx_source *source, const Rc__Tensor *message,
                          rc_str span);
/* NULL if the tensor was not read from this source. */
const rc_stored *rc_source_find(const rc_onnx_source *source, const rc_tensor *tensor);

/* Returns the `size` bytes of an external tensor, and sets `*file` to their data file. A negative
 * `size` means the length that the tensor states. */
rc_str rc_external_bytes(rc_onnx_source *source, const Rc__Tensor *message, rc_str span,
                         int64_t size, const rc_file **file);
_Noreturn void rc_fail_tensor(const rc_onnx_source *source, const Rc__Tensor *message, rc_str span,
                              const char *format, ...) RC_PRINTF(4);

/* RC_NO_DTYPE for a number that ONNX has not assigned. */
static inline rc_dtype rc_dtype_of_number(int32_t number)
{
    return number > 0 && number <= RC_F6E3M2 ? (rc_dtype)number : RC_NO_DTYPE;
}

/* The default domain is written as "" or as "ai.onnx". This returns "" for both. */
static inline rc_str rc_plain_domain(ProtobufCBinaryData spelled)
{
    rc_str domain = rc_str_of_bytes(spelled);
    return rc_str_is(domain, "ai.onnx") ? (rc_str){0} : domain;
}

/* The field in which an attribute holds its tensors or graphs, or 0 if it has neither. */
static inline uint32_t rc_held_field(const rc_attribute *attribute)
{
    static const uint32_t fields[] = {[RC_ATTRIBUTE_TENSOR] = RC_HELD_TENSOR,
                                      [RC_ATTRIBUTE_TENSORS] = RC_HELD_TENSORS,
                                      [RC_ATTRIBUTE_GRAPH] = RC_HELD_GRAPH,
                                      [RC_ATTRIBUTE_GRAPHS] = RC_HELD_GRAPHS};
    return rc_item_type_of(attribute) && !attribute->reference.length ? fields[attribute->type] : 0;
}

/* NULL if the declaration is of something else, such as a sequence. */
static inline Rc__TensorType *rc_declared_tensor(const Rc__ValueInfo *message)
{
    bool is_tensor = message->type && message->type->value_case == RC__TYPE__VALUE_TENSOR_TYPE;
    return is_tensor ? message->type->tensor_type : NULL;
}

#endif
