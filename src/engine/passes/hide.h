/* Which shapes a runtime cannot infer as it loads a model, and how to keep it so. */
#ifndef RC_ENGINE_PASSES_HIDE_H
#define RC_ENGINE_PASSES_HIDE_H

#include "engine/rewriter.h"

/* An estimate: a shape is hidden if it follows from one that the model computes as it runs. */
typedef struct rc_hidden {
    bool *values;    /* by id */
    uint8_t *inputs; /* by the node's id: a bit for each input, of which the later share the last */
    uint32_t node_count;
} rc_hidden;

/* The model must be sorted. The result is empty if it has no node that could need hiding. */
rc_hidden rc_find_hidden(rc_arena *arena, const rc_model *model, bool has_hidden_inputs);
/* Hides again those that were hidden `before` the rewrites, and could stop the model loading. */
void rc_hide_revealed(rc_rewriter *rewriter, const rc_hidden *before);
void rc_hide_input(rc_node *node, size_t index);

#endif
