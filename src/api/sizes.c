#include "api/sizes.h"

#include <inttypes.h>

#include "api/ports.h"

typedef struct size_equation {
    rc_dim dim;
    int64_t size;
} size_equation;

/* Editable copies of the inputs' facts, and what the options have said about them. */
typedef struct binder {
    const rc_model *model;
    rc_arena *scratch;
    rc_fact *facts;           /* parallel to the inputs */
    RC_VECTOR(rc_dim *) dims; /* every dim in `facts` that was symbolic */
    rc_map names;             /* from a dimension's name to an rc_dim: its symbol, or its size */
    RC_VECTOR(size_equation) equations; /* not solved yet */
} binder;

static rc_str name_of(const binder *b, rc_dim dim)
{
    return rc_dim_name(b->model->symbols, dim);
}

static void define(binder *b, rc_str name, rc_dim dim)
{
    if (name.length)
        *rc_map_slot(&b->names, name) = RC_COPY(b->scratch, rc_dim, &dim, 1);
}

/* The facts' dims are copied into `arena`. */
static binder binder_new(const rc_model *model, rc_arena *arena)
{
    const rc_values *inputs = &model->graph->inputs;
    rc_arena *scratch = model->context->call;
    binder b = {model, scratch, RC_NEW_ARRAY(scratch, rc_fact, inputs->count),
                .names.table.arena = scratch};
    for (size_t i = 0; i < inputs->count; i++) {
        rc_fact *fact = &b.facts[i];
        *fact = inputs->items[i]->fact;
        if (fact->rank == RC_NO_RANK)
            continue;
        rc_dim *dims = RC_COPY(arena, rc_dim, fact->dims, (size_t)fact->rank);
        fact->dims = dims;
        for (int axis = 0; axis < fact->rank; axis++) {
            if (!rc_dim_is_constant(dims[axis]))
                RC_PUSH(scratch, &b.dims, &dims[axis]);
            define(&b, name_of(&b, dims[axis]), dims[axis]);
        }
    }
    return b;
}

static void store_facts(const binder *b)
{
    const rc_values *inputs = &b->model->graph->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i]->fact = b->facts[i];
}

/* ---- What a name promises ---- */

/* A name that one input repeats, as in [dynamic, dynamic], only says that a size is unknown. */
static void forget_repeated_names(binder *b, const rc_fact *fact)
{
    for (int axis = 0; axis < fact->rank; axis++)
        for (int earlier = 0; earlier < axis; earlier++)
            if (rc_dim_same(fact->dims[earlier], fact->dims[axis]))
                define(b, name_of(b, fact->dims[axis]), RC_DIM_UNKNOWN);
}

static void interpret_names(rc_model *model, bool trusts_none)
{
    binder b = binder_new(model, model->arena);
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        forget_repeated_names(&b, &b.facts[i]);
    for (size_t i = 0; i < b.dims.count; i++) {
        rc_dim *dim = b.dims.items[i];
        rc_str name = name_of(&b, *dim);
        const rc_dim *meaning = name.length ? rc_map_get(&b.names, name) : NULL;
        if (trusts_none || (meaning && rc_dim_is_unknown(*meaning))) {
            *dim = rc_dim_fresh_named(model->symbols, name);
            continue;
        }
        /* A formula that adds a number is not trusted. Exporters call a decoder's mask
         * "past_sequence_length + 1", and it is then run with prompts of any length. */
        rc_dim formula = rc_dim_parse(model->symbols, name, &b.names);
        if (!rc_dim_is_unknown(formula) && !rc_dim_is_constant(formula) && formula.constant == 0)
            *dim = formula;
    }
    store_facts(&b);
}

/* ---- Binding ---- */

static void substitute(binder *b, rc_dim symbol, rc_dim value)
{
    rc_symbols *symbols = b->model->symbols;
    define(b, name_of(b, symbol), value);
    for (size_t i = 0; i < b->dims.count; i++)
        *b->dims.items[i] = rc_dim_substitute(symbols, *b->dims.items[i], symbol, value);
    for (size_t i = 0; i < b->equations.count; i++) {
        rc_dim *dim = &b->equations.items[i].dim;
        *dim = rc_dim_substitute(symbols, *dim, symbol, value);
    }
}

/* Solves each equation that has one symbol left, until none has. */
static void solve(binder *b)
{
    for (bool has_solved = true; has_solved;) {
        has_solved = false;
        for (size_t i = 0; i < b->equations.count; i++) {
            size_equation e = b->equations.items[i];
            rc_dim symbol = {.terms = e.dim.terms};
            int64_t size;
            if (name_of(b, symbol).length &&
                !__builtin_sub_overflow(e.size, e.dim.constant, &size) && size >= 0) {
                substitute(b, symbol, rc_dim_of(size));
                has_solved = true;
            }
        }
    }
}

static _Noreturn void fail_unknown_dim(const binder *b, rc_str name)
{
    rc_suggestion guess = {.word = name};
    for (size_t i = 0; i < b->dims.count; i++)
        if (name_of(b, *b->dims.items[i]).length)
            rc_suggest(&guess, rc_printable(b->scratch, name_of(b, *b->dims.items[i])));
    rc_fail_unknown_name(b->model, "input dimension", guess);
}

static void bind_dim(binder *b, rc_str name, int64_t size)
{
    rc_dim formula = rc_dim_parse(b->model->symbols, name, &b->names);
    size_t before = b->equations.count;
    for (size_t i = 0; i < b->dims.count; i++) {
        rc_dim *dim = b->dims.items[i];
        if (rc_dim_is_constant(*dim) ||
            !(rc_str_equal(name_of(b, *dim), name) || rc_dim_same(*dim, formula)))
            continue;
        RC_PUSH(b->scratch, &b->equations, (size_equation){*dim, size});
        *dim = rc_dim_of(size);
    }
    if (b->equations.count == before)
        fail_unknown_dim(b, name);
}

static void bound_dim(binder *b, rc_str name, rc_range bounds)
{
    bool is_found = false;
    for (size_t i = 0; i < b->dims.count; i++)
        if (rc_str_equal(name_of(b, *b->dims.items[i]), name)) {
            rc_dim_restrict(b->model->symbols, *b->dims.items[i], bounds);
            is_found = true;
        }
    if (!is_found && !rc_dim_is_unknown(rc_dim_parse(b->model->symbols, name, &b->names)))
        rc_fail(b->model->context, RC_ERROR_ARGUMENT,
                "the bounds of '%s' follow from those of its parts; give each of them a --dim",
                rc_printable(b->scratch, name));
    if (!is_found)
        fail_unknown_dim(b, name);
}

static void bind_dims(binder *b, const rc_sizes_list *dims)
{
    rc_map seen = {.table.arena = b->scratch};
    for (size_t i = dims->count; i-- > 0;) { /* the last option for a name counts */
        void **slot = rc_map_slot(&seen, dims->items[i].name);
        const int64_t *sizes = dims->items[i].sizes.items;
        if (!*slot && dims->items[i].sizes.count == 1)
            bind_dim(b, dims->items[i].name, sizes[0]);
        else if (!*slot)
            bound_dim(b, dims->items[i].name, (rc_range){sizes[0], sizes[1]});
        *slot = &dims->items[i];
    }
    const size_equation *given =
        RC_COPY(b->scratch, size_equation, b->equations.items, b->equations.count);
    solve(b);
    for (size_t i = 0; i < b->equations.count; i++) {
        size_equation e = b->equations.items[i];
        if (rc_dim_equal(b->model->symbols, e.dim, rc_dim_of(e.size)) != RC_FALSE)
            continue;
        rc_text text = {.arena = b->scratch};
        rc_dim_print(b->model->symbols, given[i].dim, &text);
        rc_text_printf(&text, "' is ");
        rc_dim_print(b->model->symbols, e.dim, &text);
        rc_fail(b->model->context, RC_ERROR_ARGUMENT,
                "with the other sizes given, dimension '%s, so it cannot be %" PRId64,
                rc_printable(b->scratch, rc_text_str(&text)), e.size);
    }
}

static void bind_shape(binder *b, rc_arena *arena, const rc_named_sizes *shape)
{
    const rc_model *model = b->model;
    rc_fact *fact = &b->facts[rc_require_input(model, shape->name)];
    rc_dim *dims = RC_NEW_ARRAY(arena, rc_dim, shape->sizes.count);
    for (int axis = 0; axis < (int)shape->sizes.count; axis++) {
        int64_t size = shape->sizes.items[axis];
        rc_dim known = axis < fact->rank ? fact->dims[axis] : rc_dim_fresh_size(model->symbols);
        dims[axis] = size == RC_FREE_SIZE ? known : rc_dim_of(size);
    }
    rc_fact wanted = {.dtype = fact->dtype, .rank = (int)shape->sizes.count, .dims = dims};

    if (fact->dtype == RC_NO_DTYPE || rc_facts_conflict(model->symbols, fact, &wanted)) {
        rc_text text = {.arena = b->scratch};
        rc_fact_print(model->symbols, fact, &text);
        rc_text_printf(&text, ", so it cannot be ");
        rc_fact_print(model->symbols, &wanted, &text);
        rc_fail(model->context, RC_ERROR_ARGUMENT, "input '%s' is %s",
                rc_printable(b->scratch, shape->name),
                rc_printable(b->scratch, rc_text_str(&text)));
    }
    for (int axis = 0; axis < fact->rank; axis++)
        if (shape->sizes.items[axis] != RC_FREE_SIZE) {
            RC_PUSH(b->scratch, &b->equations,
                    (size_equation){fact->dims[axis], dims[axis].constant});
            ((rc_dim *)fact->dims)[axis] = dims[axis]; /* in place, since `b->dims` points there */
        }
    if (fact->rank == RC_NO_RANK)
        *fact = wanted;
}

/* ---- Naming sizes, and replacing those that the model states ---- */

static rc_dim labelled(const binder *b, rc_str label)
{
    const rc_dim *known = label.length ? rc_map_get(&b->names, label) : NULL;
    return known          ? *known
           : label.length ? rc_dim_named(b->model->symbols, rc_str_copy(b->model->arena, label))
                          : rc_dim_fresh_size(b->model->symbols);
}

/* Returns whether a stated size was replaced. A shape of another rank is left for bind_shape. */
static bool restate(rc_model *model, const rc_named_sizes *shape)
{
    size_t index = rc_require_input(model, shape->name);
    rc_value *input = model->graph->inputs.items[index];
    int rank = (int)shape->sizes.count;
    if (input->fact.dtype && input->fact.rank == RC_NO_RANK) {
        rc_dim *unknown = RC_NEW_ARRAY(model->arena, rc_dim, shape->sizes.count);
        for (int axis = 0; axis < rank; axis++)
            unknown[axis] = rc_dim_fresh_size(model->symbols);
        input->fact = (rc_fact){.dtype = input->fact.dtype, .rank = rank, .dims = unknown};
    }
    if (input->fact.rank != rank || input->initializer)
        return false;

    binder b = binder_new(model, model->arena);
    rc_dim *dims = (rc_dim *)b.facts[index].dims;
    bool has_replaced = false;
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = shape->sizes.items[axis];
        rc_str label = shape->labels.items[axis];
        if (rc_dim_is_constant(dims[axis]) && dims[axis].constant != size) {
            dims[axis] = size == RC_FREE_SIZE ? labelled(&b, label) : rc_dim_of(size);
            has_replaced = true;
        } else if (label.length && name_of(&b, dims[axis]).length) {
            substitute(&b, dims[axis], labelled(&b, label));
        } else if (label.length) {
            dims[axis] = labelled(&b, label);
        }
    }
    store_facts(&b);
    return has_replaced;
}

static binder bind(const rc_model *model, rc_arena *arena, const rc_sizes_list *dims,
                   const rc_sizes_list *shapes)
{
    binder b = binder_new(model, arena);
    bind_dims(&b, dims);
    for (size_t i = 0; i < shapes->count; i++)
        bind_shape(&b, arena, &shapes->items[i]);
    solve(&b);

    /* Even a formula that inference does not trust gets its value once all its names are bound. */
    for (size_t i = 0; i < b.dims.count && b.equations.count; i++) {
        rc_str name = name_of(&b, *b.dims.items[i]);
        rc_dim value = rc_dim_parse(model->symbols, name, &b.names);
        if (rc_dim_is_constant(value) && value.constant >= 0)
            *b.dims.items[i] = value;
    }
    return b;
}

bool rc_set_input_sizes(rc_model *model, const rc_options *options)
{
    interpret_names(model, options->distinct_dims);
    bool has_replaced = false;
    for (size_t i = 0; i < options->shapes.count; i++)
        has_replaced |= restate(model, &options->shapes.items[i]);
    binder b = bind(model, model->arena, &options->dims, &options->shapes);
    store_facts(&b);
    return has_replaced;
}

rc_fact *rc_bound_input_facts(const rc_model *model, const rc_sizes_list *dims,
                              const rc_sizes_list *shapes)
{
    return bind(model, model->context->call, dims, shapes).facts;
}
