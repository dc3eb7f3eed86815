/* What the parts of the reader share. */
#ifndef RC_MODEL_ONNX_READER_H
#define RC_MODEL_ONNX_READER_H

#include "model/onnx/source.h"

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
rc_value *rc_look_up(const rc_graph *graph, rc_str name);
/* Fails if the name is empty, or if the graph has defined it already. */
rc_value *rc_define(rc_reader *reader, rc_graph *graph, rc_str name, rc_str span);
/* Restores the names that were shadowed since reader->shadowed had that count. */
void rc_leave_scope(rc_reader *reader, size_t shadowed_count);
/* For a name in a part of the file that we do not rewrite: its value, if any, must keep it, and no
 * other may take it. */
void rc_keep_name(rc_reader *reader, rc_graph *graph, rc_str name);

rc_graph *rc_read_graph(rc_reader *reader, rc_node *owner, rc_str span);

/* A file may use a value before it defines it, so a graph's nodes are read in two rounds. */
void rc_declare_node(rc_reader *reader, rc_graph *graph, rc_str span);
void rc_complete_nodes(rc_reader *reader, rc_graph *graph);
/* `owner` is NULL for a function's default. */
rc_attribute rc_read_attribute(rc_reader *reader, rc_node *owner, rc_str span);

#endif
