/* Models and their parts as text, in the manner of the rule language. */
#ifndef RC_MODEL_GRAPH_PRINT_H
#define RC_MODEL_GRAPH_PRINT_H

#include "model/graph/graph.h"

/* A line for each node, as --print shows it. */
void rc_model_print(const rc_model *model, rc_text *text);
/* Logs the same for --print-after. */
void rc_model_dump(const rc_model *model, const char *stage);

/* "y: f32[2] = Add(a, b)" */
void rc_node_print(const rc_node *node, rc_text *text);
/* The element at that index, in row-major order. */
void rc_element_print(const rc_tensor *tensor, int64_t index, rc_text *text);
/* Every element, in nested lists. */
void rc_tensor_print(const rc_tensor *tensor, rc_text *text);
/* The attribute's value, without its name. */
void rc_attribute_print(const rc_attribute *attribute, rc_text *text);
/* The value's name; "%12" if it has none yet, and "_" for NULL. */
const char *rc_value_label(rc_arena *arena, const rc_value *value);
/* "f32[batch, 8]" */
const char *rc_value_type(rc_arena *arena, const rc_value *value);
/* The node's operator with its domain, if that is not the default one: "com.microsoft.Gelu". */
const char *rc_operator_name(rc_arena *arena, const rc_node *node);
/* The numbers of a tensor that has few, such as "[0, -1]"; otherwise NULL. */
const char *rc_small_contents(rc_arena *arena, const rc_tensor *tensor);

#endif
