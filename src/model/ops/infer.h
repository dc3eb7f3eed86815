/* Shape inference and evaluation, for the rest of the library. */
#ifndef RC_MODEL_OPS_INFER_H
#define RC_MODEL_OPS_INFER_H

#include "model/ops/signature.h"

/* Adds what follows from the node's inputs to its outputs' facts, and says whether that was
 * anything. It reads no weights, and sets fact.tensor only for a Constant. The node need not be
 * linked. A node with subgraphs reads the facts of their outputs, so infer those first.
 * If the operands are invalid, it learns nothing, and sets the graph's `invalid_node`. */
bool rc_infer(rc_arena *scratch, rc_node *node);
/* Gives the inputs of a Loop's or Scan's body the facts that hold on every iteration. */
bool rc_infer_body_inputs(rc_arena *scratch, rc_node *node);
/* The branch that a node surely takes. NULL unless it is an If whose condition is known. */
rc_graph *rc_known_branch(const rc_node *node);
/* Infers every node of a sorted graph and of its subgraphs, in order. */
void rc_infer_graph(rc_arena *scratch, rc_graph *graph);

typedef enum rc_outcome {
    RC_EVALUATED,
    RC_INVALID,    /* the operands break the specification, or it leaves the result undefined */
    RC_UNSUPPORTED /* we lack this operator, dtype or mode, or runtimes disagree on it */
} rc_outcome;

/* Evaluates one node that has no subgraphs. `inputs` is parallel to its inputs, and each that is
 * not omitted has a tensor or a sequence. The outputs are made in `arena`, and may be derived from
 * the inputs. */
rc_outcome rc_evaluate_node(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                            rc_fact *outputs);

/* A copy of a tensor or a sequence that borrows nothing. */
rc_fact rc_fact_store(rc_arena *arena, const rc_fact *fact);

typedef struct rc_evaluation {
    const rc_tensor *const *inputs; /* parallel to graph->inputs; NULL takes the initializer */
    bool in_f64;                    /* compute every float as f64, to compare over the reals */
    uint64_t seed;                  /* for random operators */
    rc_fact *outputs;               /* set: parallel to the graph's outputs */
    const rc_node *stopped_at;      /* set unless the outcome is RC_EVALUATED */
} rc_evaluation;

/* Runs a sorted graph, with control flow, local functions and declared operators' meanings.
 * Intermediate values are freed as it goes. */
rc_outcome rc_evaluate(rc_arena *arena, const rc_graph *graph, rc_evaluation *evaluation);

#endif
