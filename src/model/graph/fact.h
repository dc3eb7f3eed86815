/* What is known about a value. Every part holds for each run on which the model succeeds. */
#ifndef RC_MODEL_GRAPH_FACT_H
#define RC_MODEL_GRAPH_FACT_H

#include "model/dim/dim.h"
#include "model/tensor/tensor.h"

enum {
    RC_NO_RANK = -1,
    RC_MAX_ELEMENTS = 64 /* the most elements that a fact tracks one by one */
};

typedef enum rc_format_id { RC_FORMAT_ND, RC_FORMAT_NZ } rc_format_id;

typedef struct rc_fact {
    rc_dtype dtype;
    int rank;
    const rc_dim *dims;
    /* Of a small integer or bool tensor whose dims are constant, in row-major order; or NULL.
     * Always there if such a tensor is a constant. */
    const rc_dim *elements;
    const rc_tensor *tensor;            /* the contents, if they are constant */
    const struct rc_sequence *sequence; /* if the value is a sequence of known length */
    rc_format_id format;                /* the layout on a chip; ONNX has only ND */
} rc_fact;

typedef struct rc_sequence {
    size_t count;
    const rc_fact *items;
} rc_sequence;

#define RC_NO_FACT ((rc_fact){.rank = RC_NO_RANK})

/* The complete fact of a constant. The fact borrows the tensor. */
rc_fact rc_fact_of_tensor(rc_arena *arena, const rc_tensor *tensor);

/* The number of elements, or -1 unless every dim is constant. */
static inline int64_t rc_fact_count(const rc_fact *fact)
{
    int64_t count = 1;
    for (int i = 0; i < fact->rank; i++)
        if (!rc_dim_is_constant(fact->dims[i]) || fact->dims[i].constant < 0 ||
            __builtin_mul_overflow(count, fact->dims[i].constant, &count))
            return -1;
    return fact->rank == RC_NO_RANK ? -1 : count;
}

/* The dims as numbers, or NULL unless every one is constant. */
const int64_t *rc_fact_shape(rc_arena *arena, const rc_fact *fact);
/* Whether no value could satisfy both: their dtypes, ranks or a dimension surely differ. */
bool rc_facts_conflict(rc_symbols *symbols, const rc_fact *a, const rc_fact *b);

/* Whether the dtypes are equal, and the dims are the same expressions. */
bool rc_same_type(const rc_fact *a, const rc_fact *b);

/* Adds what `news` knows to `fact`, copying it into `arena`, and says whether that was anything.
 * A dimension or element that stays unknown gets a fresh symbol, so that it equals itself. */
bool rc_fact_learn(rc_arena *arena, rc_symbols *symbols, rc_fact *fact, const rc_fact *news);

/* "f32[batch, 8]" */
void rc_fact_print(const rc_symbols *symbols, const rc_fact *fact, rc_text *text);
/* The same as a test declares it, with `_` for each dim that has an unnamed symbol. */
void rc_fact_print_declared(const rc_symbols *symbols, const rc_fact *fact, rc_text *text);

#endif
