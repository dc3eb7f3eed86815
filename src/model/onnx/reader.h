/* What the parts of the reader share. */
#ifndef RC_MODEL_ONNX_READER_H
#define RC_MODEL_ONNX_READER_H

#include "model/onnx/source.h"

/* A definition or an input that has yet to be looked for among the names; see scope.c. */
typedef struct rc_queued_name {
    uint64_t hash;
    rc_str span;     /* of the definition, or of the input's name */
    rc_value *value; /* NULL for an input */
    rc_use *use;
} rc_queued_name;

typedef struct rc_reader {
    rc_model *model;
    rc_onnx_source *source;
    rc_decoder *decoder;
    rc_arena *work;           /* lasts until the model is read */
    rc_arena *scratch;        /* holds the message last unpacked */
    const rc_opsets *opsets;  /* in force: the model's, or a function's */
    int depth;                /* of the subgraph being read */
    rc_map words;             /* operator types and attribute names, each copied once */
    rc_table operations;      /* those that nodes can share; see read_node.c */
    rc_graph *reserved_names; /* a dummy graph, which holds the names that no value may take */
    rc_values shadowed;       /* the values whose names a subgraph has redefined */
    bool needs_sort;          /* there are subgraphs, or a node comes before one that it reads */
    rc_queued_name queued[32];
    size_t queued_count;
} rc_reader;

/* Unpacks a message, and frees the one before. */
void *rc_read_message(rc_reader *reader, const rc_message_type *type, rc_str span);
/* Returns the model's one copy of the string. */
rc_str rc_intern(rc_reader *reader, rc_str word);
/* Checks a message that is copied to the output uninterpreted, and opens any data files that it
 * needs. */
void rc_check_opaque(rc_reader *reader, const rc_message_type *type, rc_str span);
/* Sets `*seen`. Fails if it was set already, unless the field is a repeated one. */
void rc_read_once(const rc_reader *reader, const rc_field *field, bool *seen);

/* The value that a name means in `graph`, or NULL. */
rc_value *rc_look_up(rc_reader *reader, const rc_graph *graph, rc_str name);
/* The name may not be empty, nor defined in the graph already. */
rc_value *rc_define(rc_reader *reader, rc_graph *graph, rc_str name, rc_str span);
/* The name must be in scope. The input may stay omitted until the names are settled. */
void rc_connect_input(rc_reader *reader, rc_use *use, rc_str name);
/* Finishes the work of the two functions above, and fails on a name that was not as they need. */
void rc_settle_names(rc_reader *reader);
/* Returns the mark for rc_leave_scope, which restores the names that the scope has shadowed. */
size_t rc_enter_scope(rc_reader *reader);
void rc_leave_scope(rc_reader *reader, size_t mark);
/* For a name in a part of the file that we do not rewrite: its value, if any, must keep it, and no
 * other may take it. */
void rc_keep_name(rc_reader *reader, rc_graph *graph, rc_str name);

rc_graph *rc_read_graph(rc_reader *reader, rc_node *owner, rc_str span);

/* A file may use a value before it defines it, so a graph's nodes are read in two rounds. */
void rc_declare_node(rc_reader *reader, rc_graph *graph, rc_str span);
void rc_complete_nodes(rc_reader *reader, rc_graph *graph);
void rc_read_label(rc_reader *reader, rc_node *node, rc_str span);
/* `owner` is NULL for a function's default. */
rc_attribute rc_read_attribute(rc_reader *reader, rc_node *owner, rc_str span);

#endif
