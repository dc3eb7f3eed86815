#include "model/graph/fact.h"

static bool has_followed_elements(rc_dtype dtype)
{
    return dtype == RC_BOOL || (rc_dtype_is_integer(dtype) && rc_dtype_is_arithmetic(dtype));
}

static rc_dim *dims_of(rc_arena *arena, const int64_t *numbers, size_t count)
{
    rc_dim *dims = rc_alloc_raw(arena, count, sizeof *dims);
    for (size_t i = 0; i < count; i++)
        dims[i] = rc_dim_of(numbers[i]);
    return dims;
}

static const rc_dim *elements_of(rc_arena *arena, const rc_tensor *tensor)
{
    if (tensor->count > RC_MAX_ELEMENTS || !has_followed_elements(tensor->dtype))
        return NULL;
    int64_t numbers[RC_MAX_ELEMENTS];
    rc_tensor_read_ints(arena, tensor, 0, tensor->count, numbers);
    rc_dim *elements = dims_of(arena, numbers, (size_t)tensor->count);
    /* A u64 above INT64_MAX would compare as negative. */
    for (int64_t i = 0; tensor->dtype == RC_U64 && i < tensor->count; i++)
        if (numbers[i] < 0)
            elements[i] = RC_DIM_UNKNOWN;
    return elements;
}

rc_fact rc_fact_of_tensor(rc_arena *arena, const rc_tensor *tensor)
{
    return (rc_fact){
        .dtype = tensor->dtype,
        .rank = tensor->rank,
        .dims = dims_of(arena, tensor->dims, (size_t)tensor->rank),
        .elements = elements_of(arena, tensor),
        .tensor = tensor,
    };
}

const int64_t *rc_fact_shape(rc_arena *arena, const rc_fact *fact)
{
    if (fact->rank == RC_NO_RANK)
        return NULL;
    int64_t *shape = RC_NEW_ARRAY(arena, int64_t, (size_t)fact->rank);
    for (int i = 0; i < fact->rank; i++) {
        if (!rc_dim_is_constant(fact->dims[i]))
            return NULL;
        shape[i] = fact->dims[i].constant;
    }
    return shape;
}

bool rc_facts_conflict(rc_symbols *symbols, const rc_fact *a, const rc_fact *b)
{
    if (a->dtype && b->dtype && a->dtype != b->dtype)
        return true;
    if (a->rank == RC_NO_RANK || b->rank == RC_NO_RANK)
        return false;
    if (a->rank != b->rank)
        return true;
    for (int i = 0; i < a->rank; i++)
        if (rc_dim_equal(symbols, a->dims[i], b->dims[i]) == RC_FALSE)
            return true;
    return false;
}

bool rc_same_type(const rc_fact *a, const rc_fact *b)
{
    return a->dtype == b->dtype && a->rank == b->rank && rc_dims_same(a->dims, b->dims, a->rank);
}

/* Whether to replace a known dim by a newly inferred one. Both are correct, but the newer one uses
 * the same symbols as the node's inputs, which lets a rule see that they are equal. */
static bool is_better(rc_dim news, rc_dim old)
{
    return !rc_dim_is_unknown(news) && !rc_dim_is_constant(old) && !rc_dim_same(news, old);
}

typedef rc_dim fresh_fn(rc_symbols *symbols);

/* Arrays of dims are shared between facts, so this makes a new one if anything changes. */
static bool learn_dims(rc_arena *arena, rc_symbols *symbols, const rc_dim **known,
                       const rc_dim *news, size_t count, fresh_fn *fresh)
{
    const rc_dim *old = *known;
    if (old && old == news)
        return false;
    bool changes = !old;
    for (size_t i = 0; !changes && i < count; i++)
        changes = is_better(news[i], old[i]);
    if (!changes)
        return false;

    rc_dim *merged = rc_alloc_raw(arena, count, sizeof *merged);
    for (size_t i = 0; i < count; i++) {
        merged[i] = !old || is_better(news[i], old[i]) ? news[i] : old[i];
        if (rc_dim_is_unknown(merged[i]))
            merged[i] = fresh(symbols);
    }
    *known = merged;
    return true;
}

static bool learn_sequence(rc_arena *arena, rc_symbols *symbols, rc_fact *fact,
                           const rc_sequence *news)
{
    const rc_sequence *old = fact->sequence;
    if (old && old->count != news->count)
        return false;
    bool changed = !old;
    rc_fact *items = RC_NEW_ARRAY(arena, rc_fact, news->count);
    for (size_t i = 0; i < news->count; i++) {
        items[i] = old ? old->items[i] : RC_NO_FACT;
        changed |= rc_fact_learn(arena, symbols, &items[i], &news->items[i]);
    }
    fact->sequence = RC_COPY(arena, rc_sequence, (&(rc_sequence){news->count, items}), 1);
    return changed;
}

bool rc_fact_learn(rc_arena *arena, rc_symbols *symbols, rc_fact *fact, const rc_fact *news)
{
    if (fact->tensor)
        return false;
    if (news->sequence)
        return learn_sequence(arena, symbols, fact, news->sequence);

    bool changed = false;
    if (!fact->dtype && news->dtype) {
        fact->dtype = news->dtype;
        changed = true;
    }
    if (news->format != RC_FORMAT_ND)
        fact->format = news->format;
    /* Ranks disagree only in a model that cannot run. Rules take time in the square of a rank, and
     * no runtime has tensors of so many axes. */
    if (news->rank == RC_NO_RANK || news->rank > RC_MAX_ELEMENTS ||
        (fact->rank != RC_NO_RANK && fact->rank != news->rank))
        return changed;

    if (fact->rank == RC_NO_RANK)
        fact->dims = NULL;
    fact->rank = news->rank;
    changed |=
        learn_dims(arena, symbols, &fact->dims, news->dims, (size_t)news->rank, rc_dim_fresh_size);

    int64_t count = news->elements ? rc_fact_count(news) : -1;
    if (count >= 0 && count <= RC_MAX_ELEMENTS && count == rc_fact_count(fact))
        changed |= learn_dims(arena, symbols, &fact->elements, news->elements, (size_t)count,
                              rc_dim_fresh_integer);
    if (news->tensor) {
        fact->tensor = news->tensor;
        changed = true;
    }
    return changed;
}

static void print_fact(const rc_symbols *symbols, const rc_fact *fact, bool hides_unnamed,
                       rc_text *text)
{
    if (fact->sequence) {
        rc_text_printf(text, "a sequence of %zu", fact->sequence->count);
        return;
    }
    const char *name = rc_dtype_name(fact->dtype);
    rc_text_add(text, rc_str_of(name ? name : "?"));
    if (fact->rank == RC_NO_RANK)
        return;
    rc_text_add(text, rc_str_of("["));
    for (int i = 0; i < fact->rank; i++) {
        rc_text_add(text, rc_str_of(i ? ", " : ""));
        if (hides_unnamed && rc_dim_is_anonymous(symbols, fact->dims[i]))
            rc_text_add(text, rc_str_of("_"));
        else
            rc_dim_print(symbols, fact->dims[i], text);
    }
    rc_text_add(text, rc_str_of("]"));
}

void rc_fact_print(const rc_symbols *symbols, const rc_fact *fact, rc_text *text)
{
    print_fact(symbols, fact, false, text);
}

void rc_fact_print_declared(const rc_symbols *symbols, const rc_fact *fact, rc_text *text)
{
    rc_text_add(text, rc_str_of(fact->format == RC_FORMAT_NZ ? "NZ(" : ""));
    print_fact(symbols, fact, true, text);
    rc_text_add(text, rc_str_of(fact->format == RC_FORMAT_NZ ? ")" : ""));
}
