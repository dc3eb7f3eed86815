/* A model as text for people and for other programs. */
#ifndef RC_API_RENDER_RENDER_H
#define RC_API_RENDER_RENDER_H

#include "model/graph/graph.h"

void rc_render_text(const rc_model *model, rc_text *text);
void rc_render_dot(const rc_model *model, rc_text *text);
void rc_render_report(const rc_model *model, rc_text *text);

/* The node's operator with its domain, if that is not the default one: "com.microsoft.Gelu". */
const char *rc_operator_name(rc_arena *arena, const rc_node *node);
/* The numbers of a tensor that has few, such as "[0, -1]"; otherwise NULL. */
const char *rc_small_contents(rc_arena *arena, const rc_tensor *tensor);

#endif
