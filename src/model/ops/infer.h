/* What operators mean: shape inference and evaluation.
 *
 * An rc_op (signature.h) lists an operator's operands. Its rc_behavior (call.h), a row in the table
 * of its family's file, has the functions that infer and evaluate it. Those work on an rc_call: one
 * node, the facts of its inputs, and room for the facts of its outputs.
 *
 * Invariants: an inferred fact holds on every run that the model completes. Evaluation always runs
 * inference first, so it can rely on checked shapes. Where runtimes disagree, nothing is inferred
 * or folded. */
#ifndef RC_MODEL_OPS_INFER_H
#define RC_MODEL_OPS_INFER_H

#include "model/ops/signature.h"

/* Adds what follows from the node's inputs to its outputs' facts, and returns whether any is new.
 * It reads no weights, and sets fact.tensor only for a Constant. The node need not be linked. A
 * node with subgraphs reads the facts of their outputs, so infer those first. A node that ONNX
 * Runtime would refuse gains no facts, and becomes its graph's `invalid_node`. */
bool rc_infer(rc_arena *scratch, rc_node *node);
/* Whether the node calls a local function with a subgraph that cannot run on these inputs. */
bool rc_calls_failing_subgraph(rc_arena *scratch, const rc_node *node);
/* Gives the inputs of a Loop's or Scan's body the facts that hold on every iteration. */
bool rc_infer_body_inputs(rc_arena *scratch, rc_node *node);

/* Whether the value is empty, or its inferred elements are all numbers. */
static inline bool rc_has_inferred_contents(const rc_fact *fact)
{
    int64_t count = fact->elements || fact->rank > 0 ? rc_fact_count(fact) : -1;
    if (count < 0 || count > RC_MAX_ELEMENTS || (count > 0 && !fact->elements))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!rc_dim_is_constant(fact->elements[i]))
            return false;
    return rc_dtype_is_arithmetic(fact->dtype);
}

/* Those contents, or NULL. */
const rc_tensor *rc_inferred_tensor(rc_arena *arena, const rc_fact *fact);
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

/* Evaluates a Loop or a Scan. It is unsupported unless the node and its body read nothing from
 * outside but constants, draw no random numbers, and end after a little work. */
rc_outcome rc_evaluate_loop(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                            rc_fact *outputs);

/* The result of a Where whose constant condition discards every undefined element of its operands,
 * as in Where(n < 8, n, Cast(Log(n))). NULL unless those are computed from constants. */
const rc_tensor *rc_evaluate_discarding(rc_arena *arena, const rc_node *node);

/* The facts of a node's inputs, as rc_evaluate_node takes them. */
const rc_fact **rc_input_facts(rc_arena *arena, const rc_node *node);
/* The same, for inputs whose contents `contents_of` gives. NULL if it gives NULL for one. */
typedef const rc_tensor *rc_contents_fn(void *user, const rc_value *value);
const rc_fact **rc_constant_inputs(rc_arena *arena, const rc_node *node,
                                   rc_contents_fn *contents_of, void *user);
/* A deep copy of a fact that holds a tensor or a sequence. */
rc_fact rc_fact_store(rc_arena *arena, const rc_fact *fact);

/* Lets a run go on where the specification defines no result or runtimes disagree. The evaluator
 * then picks one of the possible results, and casts a float that an integer cannot hold to
 * `stand_in`. */
typedef struct rc_leniency {
    double stand_in;
    bool allows_nan;   /* in a maximum or a ranking, as the padding in kernels needs */
    bool has_stood_in; /* set once the stand-in has been used */
} rc_leniency;

/* Called before a node runs, and may replace its inputs. `iteration` tells apart the iterations of
 * loops and the calls of functions. On entering a graph, it gets that graph's `results` and no
 * inputs. */
typedef void rc_watch_fn(void *watcher, const rc_node *node, uint64_t iteration,
                         const rc_fact **inputs);

enum { RC_DRY_RUN_COUNT = 1024 }; /* a dry run computes no tensor with more elements */

typedef struct rc_evaluation {
    const rc_tensor *const *inputs; /* parallel to graph->inputs; NULL takes the initializer */
    bool in_f64;                    /* compute every float as f64, to compare over the reals */
    /* A dry run finds out cheaply whether the shapes fit. It only infers a node that has a large or
     * unknown input, and skips loops, and Ifs whose condition it does not know. */
    bool is_dry_run;
    uint64_t seed;         /* for random operators */
    rc_leniency *leniency; /* may be NULL */
    rc_watch_fn *watch;    /* may be NULL */
    void *watcher;
    rc_fact *outputs;          /* set: parallel to the graph's outputs */
    const rc_node *stopped_at; /* set unless the outcome is RC_EVALUATED */
} rc_evaluation;

/* Runs a sorted graph, with control flow, local functions and declared operators' meanings.
 * Intermediate values are freed as it goes. */
rc_outcome rc_evaluate(rc_arena *arena, const rc_graph *graph, rc_evaluation *evaluation);
/* The same for some of its nodes, in the order given. `facts` is parallel to `inputs`, and takes
 * the place of the evaluation's own. */
rc_outcome rc_evaluate_part(rc_arena *arena, const rc_nodes *nodes, const rc_values *inputs,
                            const rc_fact *const *facts, const rc_values *outputs,
                            rc_evaluation *evaluation);
/* The fact as the evaluation holds it, which is in f64 if it has `in_f64`. */
const rc_fact *rc_widened(rc_arena *arena, const rc_evaluation *evaluation, const rc_fact *fact);

#endif
