/* A model in memory: graphs of nodes, joined by values that know their users.
 *
 *   rc_node ---- outputs[i] ----> rc_value ---- uses ----> rc_use, which is inputs[j] of a user
 *           <--- producer -------          <--- value ---
 *
 * These invariants hold between edits, and rc_graph_verify checks them:
 *   - A value is an input, an initializer or the output of exactly one linked node.
 *   - A value lists each input of a linked node that holds it, once. Graph outputs come first.
 *   - A node reads only values of its own graph and of the graphs around that.
 *   - There is no cycle, and rc_node.order never decreases along an edge.
 *   - The fact of a constant has the dtype and the shape of its contents.
 *
 * Everything lives in the model's arena until the model is freed, so a removed node can still be
 * looked at. A `wire` is the bytes of the input file that a thing was read from; the writer copies
 * them if the thing has not changed. It is empty for a new thing. */
#ifndef RC_MODEL_GRAPH_GRAPH_H
#define RC_MODEL_GRAPH_GRAPH_H

#include "base/table.h"
#include "model/graph/fact.h"

enum { RC_MAX_GRAPH_DEPTH = 64 };

typedef struct rc_graph rc_graph;
typedef struct rc_node rc_node;
typedef struct rc_value rc_value;
typedef struct rc_op rc_op;         /* model/ops/signature.h */
typedef struct rc_schema rc_schema; /* model/ops/signature.h */

/* One input of a node, and a link in its value's list of uses. */
typedef struct rc_use {
    rc_value *value; /* NULL for an omitted input */
    rc_node *node;
    struct rc_use *next, *previous;
} rc_use;

struct rc_value {
    rc_str name; /* empty for a new value, until rc_model_name_values */
    rc_fact fact;
    rc_graph *graph;
    rc_node *producer; /* NULL for inputs and initializers */
    rc_use *uses;
    uint32_t use_count;
    uint32_t index; /* among the producer's outputs */
    uint32_t id;    /* below model->value_count, for tables kept on the side */

    bool is_input : 1;
    bool is_initializer : 1;   /* cleared when it is removed */
    bool is_kept : 1;          /* it must survive under its name, as a graph output does */
    bool is_renamed : 1;       /* then each `wire` with its old name is out of date */
    bool has_namesake : 1;     /* another value, in any scope, has had its name */
    bool is_rounded_later : 1; /* a size or an index may depend on its last bit */
    bool follows_sum : 1;      /* it comes from a long sum, so its last bit varies by runtime */

    /* An initializer's contents, even if a caller may override them; fact.tensor is set only if
     * none can. NULL if they are in a form that we only pass through, such as a sparse one. */
    const rc_tensor *initializer;
    struct rc_value_wire *wire; /* private to onnx/: its initializer and its value_info */
};

/* Numbered as in ONNX's AttributeProto. Other types pass through in `wire`. */
typedef enum rc_attribute_type {
    RC_ATTRIBUTE_FLOAT = 1,
    RC_ATTRIBUTE_INT,
    RC_ATTRIBUTE_STRING,
    RC_ATTRIBUTE_TENSOR,
    RC_ATTRIBUTE_GRAPH,
    RC_ATTRIBUTE_FLOATS,
    RC_ATTRIBUTE_INTS,
    RC_ATTRIBUTE_STRINGS,
    RC_ATTRIBUTE_TENSORS,
    RC_ATTRIBUTE_GRAPHS
} rc_attribute_type;

typedef struct rc_attribute {
    rc_str name;
    rc_attribute_type type;
    uint32_t count; /* 1 for the singular types, which are arrays of one */
    union {
        const float *floats;
        const int64_t *ints;
        const rc_str *strings;
        const rc_tensor *const *tensors; /* an item is NULL if we only pass it through */
        rc_graph *const *graphs;
    };
    rc_str reference; /* in a function: the caller's attribute that it stands for; count is 0 */
    rc_str wire;
} rc_attribute;

/* RC_ATTRIBUTE_INT for both an int and a list of ints, and so on; 0 for a type that passes through.
 */
static inline rc_attribute_type rc_item_type_of(const rc_attribute *attribute)
{
    rc_attribute_type type = attribute->type;
    return type > RC_ATTRIBUTE_GRAPHS  ? 0
           : type > RC_ATTRIBUTE_GRAPH ? type - RC_ATTRIBUTE_GRAPH
                                       : type;
}

/* How a file names a node's operator. Nodes share these, so one never changes. */
typedef struct rc_label {
    rc_str type, domain, overload; /* the default domain is always empty */
} rc_label;

/* What a walk over the graph reads comes first, so that it touches few cache lines. */
struct rc_node {
    rc_node *previous, *next;
    const rc_op *op;         /* NULL for whatever we do not understand; see rc_resolve */
    const rc_schema *schema; /* the version of `op` in force */
    rc_use *inputs;
    rc_value **outputs;       /* an item is NULL for an omitted output */
    rc_attribute *attributes; /* nodes that were read or cloned may share them */
    uint32_t input_count, output_count, attribute_count;
    uint32_t id; /* below model->node_count, for tables kept on the side */
    /* Never less than that of a node that it depends on, or of a node in its subgraphs. Rewrites
     * keep that true, with ties; only rc_model_sort makes the list of nodes topological again. */
    uint32_t order;

    bool is_linked : 1; /* it is in its graph, and its inputs are in their lists of uses */
    bool is_edited : 1; /* its inputs, outputs or attributes differ from `wire` */
    bool has_subgraphs : 1;
    bool stays_on_host : 1; /* while lowering, no rule or pass may rewrite it */

    rc_graph *graph;
    /* For an operator declared in rules: the same computation in ONNX operators, with an input for
     * each of the node's, and no outer values. NULL if the declaration gives none. */
    rc_graph *meaning;

    const rc_label *label;
    rc_str name, wire;
};

typedef RC_VECTOR(rc_value *) rc_values;
typedef RC_VECTOR(rc_node *) rc_nodes;

struct rc_graph {
    rc_model *model;
    rc_node *owner; /* the node that has this graph as an attribute, if any */
    rc_node *first, *last;
    rc_values inputs;
    rc_values initializers; /* skip those whose is_initializer has been cleared */
    /* Not in the list of nodes. Its inputs are the graph's outputs, so they count as uses. */
    rc_node *results;
    const rc_node *invalid_node; /* one that inference found to fail on every run, or NULL */
    rc_str name;
    struct rc_graph_wire *wire; /* private to onnx/ */
};

typedef struct rc_opset {
    rc_str domain; /* the default domain is always empty */
    int64_t version;
} rc_opset;

typedef RC_VECTOR(rc_opset) rc_opsets;

/* A model's local function. Only raising the opset rewrites its body. */
typedef struct rc_function {
    rc_str name, domain, overload;
    rc_opsets opsets;
    rc_graph *body;
    RC_VECTOR(rc_attribute) defaults;
    RC_VECTOR(rc_str) attribute_names; /* of a new function, which has no `wire` */
    bool is_removed;
    bool is_edited; /* its body or its opsets differ from `wire` */
    rc_str wire;
} rc_function;

struct rc_model {
    rc_context *context;
    rc_arena *arena;
    /* Children of `arena`. With each kind apart, a walk over the graph reads memory densely and in
     * order. The last has names and all else that only a file needs. */
    rc_arena *node_arena, *value_arena, *wire_arena;
    rc_symbols *symbols;
    rc_graph *graph;
    int64_t ir_version;
    rc_opsets opsets;
    RC_VECTOR(rc_function) functions;
    /* A value for each name ever seen in any scope, under rc_name_hash. It may have lost that name.
     */
    rc_table names;
    uint32_t node_count, value_count, graph_count; /* ever made */
    bool is_rewritten;                             /* then its declared types may need updating */
    bool is_approximate;                           /* a rule with a tolerance has rewritten it */
    bool is_checked;            /* assertions are on, and the engine verifies each rewrite */
    bool is_broken;             /* a call failed midway, so it can only be freed */
    struct rc_model_wire *wire; /* private to onnx/; NULL if it was not read from a file */
    struct rc_memo *memo;       /* private to ops/ */
    struct rc_history *history; /* private to api/ */
};

/* Assertions are switched at run time, because `rulec check` has them on in a release build. */
#define RC_ASSERT(model, condition)                                                         \
    ((model)->is_checked && !(condition)                                                    \
         ? rc_fail((model)->context, RC_ERROR_INTERNAL, "internal error: `%s` fails in %s", \
                   #condition, __func__)                                                    \
         : (void)0)

/* Nodes lie in memory mostly in the order of their list. So the memory further on is fetched now,
 * or a walk over a large graph would wait at every link. */
static inline rc_node *rc_node_after(const rc_node *node)
{
    enum { AHEAD = 2048, CACHE_LINE = 64 };
    __builtin_prefetch((const char *)node + AHEAD);
    __builtin_prefetch((const char *)node + AHEAD + CACHE_LINE);
    return node->next;
}

/* The body may not remove the node. */
#define RC_EACH_NODE(node, graph) \
    for (rc_node *node = (graph)->first; node; node = rc_node_after(node))
/* The outer loop runs once, and only declares the index. */
#define RC_EACH_SUBGRAPH(subgraph, node)                                                        \
    for (size_t subgraph##_index = 0, subgraph##_once = (node)->has_subgraphs; subgraph##_once; \
         subgraph##_once = 0)                                                                   \
        for (rc_graph * subgraph; (subgraph = rc_node_subgraph(node, subgraph##_index++));)
#define RC_EACH_USE(use, value) for (rc_use *use = (value)->uses; use; use = use->next)

/* An empty model, in a new child of `parent`. Free it by freeing model->arena. */
rc_model *rc_model_new(rc_arena *parent);
/* 0 if the domain is not imported. The last import wins, as in ONNX Runtime. */
int64_t rc_opset_version(const rc_opsets *opsets, rc_str domain);
rc_function *rc_model_function(const rc_model *model, const rc_node *call);
/* What a reference in the function's body stands for in a call. NULL if it is absent. */
const rc_attribute *rc_function_attribute(const rc_function *function, const rc_node *call,
                                          rc_str reference);

rc_graph *rc_graph_new(rc_model *model, rc_node *owner);
/* Replaces the list of outputs. */
void rc_graph_set_outputs(rc_graph *graph, rc_value *const *values, size_t count);
/* Whether `inner` is `outer` or lies inside it. */
bool rc_graph_contains(const rc_graph *outer, const rc_graph *inner);
/* Whether the graph lies, at any depth, inside an operator that rulec does not know. That operator
 * may depend on the names and the structure of its subgraphs, so nothing in them may change. */
static inline bool rc_graph_is_foreign(const rc_graph *graph)
{
    while (graph->owner && graph->owner->op)
        graph = graph->owner->graph;
    return graph->owner;
}

/* Where this is false, a walk in search of them can be saved. */
static inline bool rc_may_have_subgraphs(const rc_model *model)
{
    return model->graph_count > 1;
}

static inline uint64_t rc_name_hash(rc_str name)
{
    return rc_hash_bytes(0, name.bytes, name.length);
}

/* True if a value has ever had the name, and very rarely otherwise. */
bool rc_name_may_be_taken(const rc_model *model, rc_str name);

/* A value with no facts, and no producer yet. The name is borrowed, and may be empty. */
rc_value *rc_value_new(rc_graph *graph, rc_str name);
/* A new initializer. The tensor must live as long as the model. */
rc_value *rc_value_new_constant(rc_graph *graph, const rc_tensor *tensor);
/* Cuts a value off from its producer, if any, and makes it an initializer under the same name. */
void rc_value_make_constant(rc_value *value, const rc_tensor *tensor);
void rc_value_rename(rc_value *value, rc_str name);

/* A node whose inputs and outputs are all omitted. It is not in the graph until it is linked. */
rc_node *rc_node_new(rc_graph *graph, size_t input_count, size_t output_count);
/* The same, with the operator, the names and the number of inputs and outputs of `original`, whose
 * attributes it borrows. */
rc_node *rc_node_clone(rc_graph *graph, const rc_node *original);
/* The texts are borrowed. */
void rc_node_set_label(rc_node *node, rc_label label);
void rc_node_set_input(rc_node *node, size_t index, rc_value *value);
void rc_node_set_output(rc_node *node, size_t index, rc_value *value);
/* Puts the node before `place`, with the same order, or at the end if that is NULL. */
void rc_node_link(rc_node *node, rc_node *place);
/* Removes the node from its graph. It and the nodes of its subgraphs stop using their inputs. */
void rc_node_unlink(rc_node *node);
const rc_attribute *rc_node_attribute(const rc_node *node, const char *name);

/* NULL if it is omitted or past the end. */
static inline rc_value *rc_node_input(const rc_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index].value : NULL;
}

static inline rc_value *rc_node_output(const rc_node *node, size_t index)
{
    return index < node->output_count ? node->outputs[index] : NULL;
}

static inline bool rc_node_is_results(const rc_node *node)
{
    return node == node->graph->results;
}

static inline bool rc_value_is_output(const rc_value *value)
{
    return value->uses && rc_node_is_results(value->uses->node);
}

/* For messages: "node '/attn/Transpose'", or "the Pad that makes 'y'" if it has no name. */
const char *rc_node_describe(rc_arena *arena, const rc_node *node);

/* Every node of the graph and of its subgraphs, each subgraph's before its owner. */
rc_nodes rc_graph_all_nodes(rc_arena *arena, const rc_graph *graph);
/* The node's subgraphs in turn, then NULL. */
rc_graph *rc_node_subgraph(const rc_node *node, size_t index);

/* The first broken invariant of an outermost graph, in words, or NULL. */
const char *rc_graph_verify(rc_arena *arena, const rc_graph *graph);

/* Sorts each graph topologically, moving as little as it can, and renumbers `order`. Fails,
 * naming a node, if there is a cycle. */
void rc_model_sort(rc_model *model);
/* The same for one outermost graph, such as a function's body. */
void rc_graph_sort(rc_graph *graph);
/* Names the values that have none, and renames those whose name another scope now hides. */
void rc_model_name_values(rc_model *model);
/* The same for one outermost graph. */
void rc_graph_name_values(rc_graph *graph);

#endif
