#include "checker/feed.h"

typedef struct feed_sizes {
    rc_arena *arena;
    rc_random *random;
    rc_symbols *symbols;
    const rc_test_def *test;
    int64_t *sizes;     /* of the test's symbols */
    int64_t usual_size; /* dimensions agree more often if most have the same */
} feed_sizes;

static int64_t draw_size(const feed_sizes *f)
{
    static const int64_t sizes[] = {0, 1, 1, 2, 3, 4, 8};
    return rc_one_in(f->random, 2) ? f->usual_size : RC_PICK(f->random, sizes);
}

static int64_t size_of(const feed_sizes *f, rc_dim dim)
{
    for (size_t i = 0; i < f->test->symbols.count; i++) {
        rc_dim symbol = rc_dim_named(f->symbols, rc_str_of(f->test->symbols.items[i]->name));
        dim = rc_dim_substitute(f->symbols, dim, symbol, rc_dim_of(f->sizes[i]));
    }
    return rc_dim_is_constant(dim) ? dim.constant : draw_size(f);
}

/* NULL if it has too many elements. */
static const int64_t *shape_of(const feed_sizes *f, const rc_fact *fact, int *rank, int64_t limit)
{
    *rank = fact->rank == RC_NO_RANK ? (int)rc_between(f->random, 0, 4) : fact->rank;
    int64_t *dims = RC_NEW_ARRAY(f->arena, int64_t, (size_t)*rank + 1), count;
    for (int i = 0; i < *rank; i++)
        dims[i] = fact->rank == RC_NO_RANK ? draw_size(f) : size_of(f, fact->dims[i]);
    return rc_count_elements(*rank, dims, &count) && count <= limit ? dims : NULL;
}

/* Such an input may be a shape or a count, so an extreme value could exhaust the memory. */
static bool may_be_a_size(const rc_value *input)
{
    return input->fact.dtype == RC_I64 && input->fact.rank <= 1;
}

static bool has_large_value(const rc_graph *graph, int64_t limit)
{
    RC_EACH_NODE (node, graph)
        if (node->outputs[0] && rc_fact_count(&node->outputs[0]->fact) > limit)
            return true;
    return false;
}

const rc_tensor **rc_draw_feed(rc_arena *arena, rc_random *random, rc_distribution distribution,
                               const rc_test_model *tm, const rc_test_def *test, int64_t limit)
{
    const rc_graph *graph = tm->model->graph;
    if (has_large_value(graph, limit))
        return NULL;
    feed_sizes f = {arena, random, tm->model->symbols, test,
                    .usual_size = rc_between(random, 1, 4)};
    f.sizes = RC_NEW_ARRAY(arena, int64_t, test->symbols.count);
    for (size_t i = 0; i < test->symbols.count; i++)
        f.sizes[i] = draw_size(&f);

    const rc_tensor **feed = RC_NEW_ARRAY(arena, const rc_tensor *, graph->inputs.count + 1);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rc_value *input = graph->inputs.items[i];
        int rank;
        const int64_t *dims = shape_of(&f, &input->fact, &rank, limit);
        if (!dims)
            return NULL;
        feed[i] = rc_draw_tensor(arena, random, may_be_a_size(input) ? RC_TIED : distribution,
                                 input->fact.dtype, rank, dims);
    }
    return feed;
}
