#include "checker/prove/replay.h"

#include <math.h>

#include "checker/compare_values.h"
#include "checker/search/check.h"

enum { MAX_SOLVED_ELEMENTS = 256, MAX_ELEMENTS = 1 << 22, MAX_LANDMARKS = 4, MAX_LONG_SIZES = 4 };

/* The graph is walked three times: for its sizes, for its elements, and to build it. */
typedef enum phase { SIZES, ELEMENTS, BUILDING } phase;

/* Sizes lie in [low, high], but if there is a landmark, the one numbered `long_size` is past it. */
typedef struct attempt {
    int64_t low, high, landmark;
    size_t long_size;
} attempt;

typedef struct made {
    const void *key; /* a sym or a site */
    void *value;
} made;

typedef struct replay {
    sym_case *c;
    rc_harness *harness;
    size_t rule;
    rc_random random;
    phase phase;
    smt_list sizes, wanted, reads;
    smt_value *values; /* for the first `solved_count` of `wanted` */
    size_t solved_count;
    smt_answer answer;
    RC_VECTOR(made) made;
    RC_VECTOR(int64_t) landmarks; /* sizes at which the rule may go wrong */
    int constants;                /* 0: those that the rule inspects; 1: all but the first input */
    bool hides_sizes;
    rc_arena *arena;
} replay;

static smt_value value_of(replay *r, smt term)
{
    for (size_t i = 0; i < r->wanted.count; i++)
        if (r->wanted.items[i] == term)
            return i < r->solved_count ? r->values[i] : (smt_value){0};
    if (r->phase != BUILDING && term->sort != SMT_OPAQUE)
        RC_PUSH(r->c->arena, &r->wanted, term);
    return (smt_value){0};
}

/* The same for an element or an attribute, which over the reals may stand for a NaN. */
static smt_value number_of(replay *r, smt term)
{
    smt_value value = value_of(r, term);
    smt is_number = sym_asks_if_number(r->c, term);
    if (is_number && !value_of(r, is_number).integer)
        value.real = NAN;
    return value;
}

static rc_dtype pick_dtype(sym_type *type)
{
    static const rc_dtype usual[] = {RC_F32, RC_I64, RC_I32, RC_F64};
    type = sym_root(type);
    for (size_t i = 0; i < RC_COUNT(usual); i++)
        if (rc_dtype_in(usual[i], type->set))
            return usual[i];
    return (rc_dtype)__builtin_ctzll(type->set);
}

/* ---- Tensors ---- */

typedef struct contents {
    int64_t *integers;
    double *reals;
} contents;

static void set_element(replay *r, contents *elements, int64_t place, smt term)
{
    bool has_bits = term->kind == SMT_READ && term->sort == SMT_INT && r->c->is_exact &&
                    smt_mentions(r->c->s, r->c->doubt,
                                 (smt[]){smt_call(r->c->s, SMT_BITS, "bits", &term, 1)}, 1);
    smt_value value = number_of(r, has_bits ? sym_bits(r->c, term) : term);
    if (r->phase == BUILDING && term->sort != SMT_OPAQUE) {
        elements->integers[place] = value.integer;
        elements->reals[place] = value.real;
    }
}

static void solve_every_element(replay *r, sym *array, const int64_t *dims, int64_t count,
                                contents *elements)
{
    sym_case *c = r->c;
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (int64_t place = 0; place < count; place++) {
        for (int64_t axis = (int64_t)array->rank, rest = place; axis-- > 0; rest /= dims[axis])
            index[axis] = sym_int(c, rest % dims[axis]);
        smt element = array->element(c, array, index);
        if (r->phase == ELEMENTS)
            sym_instantiate_at_reads(c, element);
        set_element(r, elements, place, element);
    }
}

/* The elements that the doubt reads have the solver's values. */
static void solve_reads(replay *r, const sym *array, const int64_t *dims, contents *elements)
{
    for (size_t i = 0; i < r->reads.count; i++) {
        smt read = r->reads.items[i];
        int64_t place = 0;
        bool is_inside = read->integer == array->detail;
        for (size_t axis = 0; read->integer == array->detail && axis < read->count; axis++) {
            int64_t position = value_of(r, read->args[axis]).integer;
            is_inside &= r->phase != BUILDING || (position >= 0 && position < dims[axis]);
            place = is_inside && r->phase == BUILDING ? place * dims[axis] + position : 0;
        }
        if (is_inside)
            set_element(r, elements, place, read);
    }
}

static bool is_input(const sym_case *c, const sym *array)
{
    for (size_t i = 0; i < c->inputs.count; i++)
        if (c->inputs.items[i] == array)
            return true;
    return false;
}

static rc_case_value *make_tensor(replay *r, sym *array)
{
    sym_case *c = r->c;
    int64_t dims[RC_CASE_MAX_RANK], count;
    for (size_t i = 0; i < array->rank; i++) {
        dims[i] = value_of(r, array->dims[i]).integer;
        if (r->phase == SIZES)
            RC_PUSH(c->arena, &r->sizes, array->dims[i]);
    }
    if (r->phase == SIZES)
        return NULL;
    if (!rc_count_elements((int)array->rank, dims, &count) || count > MAX_ELEMENTS)
        sym_end(c, SYM_DECLINES, NULL);

    rc_dtype dtype = pick_dtype(array->type);
    bool is_free = is_input(c, array), is_number = rc_dtype_is_arithmetic(dtype);
    const rc_tensor *tensor = NULL;
    contents elements = {0};
    if (r->phase == BUILDING) {
        bool is_index = dtype == RC_I64 || dtype == RC_I32;
        tensor = rc_draw_tensor(r->arena, &r->random, is_index ? RC_TIED : RC_DISTINCT, dtype,
                                (int)array->rank, dims);
        if (is_number)
            elements =
                (contents){rc_tensor_ints(r->arena, tensor), rc_tensor_reals(r->arena, tensor)};
    }
    bool is_constrained = !is_free;
    for (size_t i = 0; i < c->universals.count; i++)
        is_constrained |= c->universals.items[i].inputs >> array->detail % 64 & 1;
    if (is_number && (is_constrained || !array->rank) && count <= MAX_SOLVED_ELEMENTS)
        solve_every_element(r, array, dims, count, &elements);
    else if (is_number && is_free)
        solve_reads(r, array, dims, &elements);
    if (r->phase != BUILDING)
        return NULL;

    if (is_number)
        tensor =
            rc_dtype_is_float(dtype)
                ? rc_tensor_from_reals(r->arena, dtype, (int)array->rank, dims, elements.reals)
                : rc_tensor_from_ints(r->arena, dtype, (int)array->rank, dims, elements.integers);
    rc_case_value *leaf = rc_leaf_new(r->arena, tensor);
    leaf->is_constant = !is_free || !array->is_value || (array->is_inspected && !r->hides_sizes) ||
                        (r->constants && array != c->inputs.items[0]);
    leaf->is_free = !leaf->is_constant;
    leaf->hides_rank = array->hides_rank;
    for (size_t i = 0; i < array->rank && r->hides_sizes; i++)
        leaf->visibility[i] = RC_UNNAMED;
    return leaf;
}

/* ---- Nodes ---- */

static rc_case_value *make_attribute(replay *r, const sym *value)
{
    int64_t count = value->kind == SYM_LIST ? (int64_t)value->count : 1;
    int64_t *integers = RC_NEW_ARRAY(r->c->arena, int64_t, (size_t)count + 1);
    smt_value last = {0};
    for (int64_t i = 0; i < count && value->kind != SYM_DTYPE; i++) {
        last = number_of(r, value->kind == SYM_LIST ? value->items[i]->term : value->term);
        integers[i] = last.integer;
    }
    if (r->phase != BUILDING)
        return NULL;
    if (value->kind == SYM_DTYPE)
        return rc_leaf_of_int(r->arena, RC_I64, pick_dtype(value->type));
    if (value->kind == SYM_STRING) {
        void *bytes;
        if ((uint64_t)last.integer >= r->c->strings.count)
            return NULL;
        const rc_tensor *tensor = rc_tensor_new(r->arena, RC_STRING, 0, NULL, &bytes);
        *(rc_str *)bytes = rc_str_of(r->c->strings.items[last.integer]);
        return rc_leaf_new(r->arena, tensor);
    }
    if (value->kind == SYM_SCALAR && value->term->sort > SMT_INT)
        return rc_leaf_new(r->arena, rc_tensor_from_reals(r->arena, RC_F32, 0, NULL, &last.real));
    return rc_leaf_new(
        r->arena, rc_tensor_from_ints(r->arena, RC_I64, value->kind == SYM_LIST, &count, integers));
}

static void **made_for(replay *r, const void *key, bool *is_new)
{
    size_t i = 0;
    while (i < r->made.count && r->made.items[i].key != key)
        i++;
    if ((*is_new = i == r->made.count))
        RC_PUSH(r->c->arena, &r->made, (made){key, RC_NEW(r->c->arena, void *)});
    return r->made.items[i].value;
}

static rc_case_value *make_value(replay *r, sym *value);

static void add_link(replay *r, rc_case_node *node, int operand, rc_case_value *value)
{
    if (value)
        rc_link_add(r->arena, node, operand, value);
}

static rc_case_node *make_node(replay *r, const sym_site *site)
{
    rc_case_node *node = rc_case_node_new(r->arena, rc_harness_op(r->harness, site->op));
    node->has_all_outputs = site->op->outputs[0].is_variadic;
    for (int i = 0; i < site->op->operand_count; i++) {
        const rc_operand *named = &site->op->operands[i];
        sym *seen = site->seen[i], *value = site->values[i];
        if (!value || site->is_absent[i] || value->kind == SYM_NONE ||
            (strcmp(named->name, "num_outputs") == 0 && !site->is_absent[1]))
            continue;
        if (named->type == RC_OPERAND_TENSOR || (seen->site && seen->site->pattern)) {
            value = named->type != RC_OPERAND_TENSOR || is_input(r->c, seen) ? seen : value;
            for (size_t j = 0; j < (named->is_variadic ? value->count : 1); j++)
                add_link(r, node, i, make_value(r, named->is_variadic ? value->items[j] : value));
            continue;
        }
        bool is_axis = named->type == RC_OPERAND_AXIS || named->type == RC_OPERAND_AXES;
        bool is_as_seen =
            is_axis && (seen->kind == SYM_SCALAR || seen->kind == SYM_LIST) && !seen->is_inspected;
        rc_case_value *leaf =
            make_attribute(r, seen->run_time_value ? seen->run_time_value
                              : is_as_seen || (is_axis && sym_hides_rank(site->values[0]) &&
                                               seen->kind != SYM_ARRAY)
                                  ? seen
                                  : value);
        if (leaf && seen->run_time_value)
            leaf->is_constant = false;
        add_link(r, node, i, leaf);
    }
    return node;
}

static rc_case_value *make_value(replay *r, sym *value)
{
    bool is_new, is_output = value->site && value->site->pattern;
    void **slot = made_for(r, is_output ? (void *)value->site : (void *)value, &is_new);
    if (is_new)
        *slot = is_output ? (void *)make_node(r, value->site) : (void *)make_tensor(r, value);
    if (is_output && value->output)
        ((rc_case_node *)*slot)->has_all_outputs = true;
    for (size_t i = 0; is_output && i < value->output; i++)
        rc_case_output(r->arena, *slot, i);
    return is_output ? rc_case_output(r->arena, *slot, value->output) : *slot;
}

static rc_case *walk(replay *r, phase next)
{
    rc_case *graph = rc_case_new(r->arena, (rc_platform){0});
    sym *out = r->c->out;
    r->phase = next;
    r->made.count = 0;
    graph->platform.opset = value_of(r, r->c->opset).integer;
    for (size_t i = 0; i < (out->kind == SYM_LIST ? out->count : 1); i++) {
        if (out->kind == SYM_LIST && out->items[i]->kind == SYM_NONE)
            continue;
        rc_case_value *output = make_value(r, out->kind == SYM_LIST ? out->items[i] : out);
        RC_PUSH(r->arena, &graph->outputs, output);
    }
    return graph;
}

/* ---- Trying it ---- */

static bool runs(replay *r, const rc_case *graph)
{
    rc_case_values inputs;
    rc_test_model *tm = rc_case_to_model(r->arena, r->harness, graph, &inputs);
    const rc_tensor **feed = RC_NEW_ARRAY(r->arena, const rc_tensor *, inputs.count + 1);
    for (size_t i = 0; i < inputs.count; i++)
        feed[i] = inputs.items[i]->fact.tensor;
    return rc_compare_values(r->arena, tm->model, tm->model, true, (rc_approximation){0}, feed)
               .agreement == RC_AGREES;
}

/* Those around the graph's own where the rule goes wrong too. A large graph is not evaluated again.
 */
static rc_range refuting_opsets(replay *r, rc_case *graph, rc_finding finding)
{
    bool is_cheap =
        finding == RC_CHANGES_TYPE || rc_case_element_count(graph) <= RC_CASE_MAX_ELEMENTS;
    is_cheap &= !r->c->search->rule->pass->opset;
    rc_range found = {graph->platform.opset, graph->platform.opset};
    rc_run_settings settings = {r->harness, .rule = r->rule};
    for (int step = -1; step <= 1 && is_cheap; step += 2) {
        int64_t *end = step < 0 ? &found.low : &found.high;
        for (graph->platform.opset = *end + step;
             graph->platform.opset >= RC_OLDEST_OPSET && graph->platform.opset <= RC_NEWEST_OPSET &&
             rc_refutes(rc_run_case(r->arena, &r->random, &settings, graph).finding);
             graph->platform.opset += step)
            *end = graph->platform.opset;
    }
    return found;
}

static const char *try_graph(replay *r, rc_case *graph)
{
    const rc_rule_def *rule = r->c->search->rule;
    const rc_rules *rules = r->harness->rules;
    int64_t opsets[] = {RC_RUNTIME_OPSET, graph->platform.opset, 12};
    if (rule->pass->opset)
        opsets[0] = opsets[2] = opsets[1];
    int chip_count = rule->pass->stage == RC_STAGE_LOWER ? rules->chip_count : 0;
    rc_case_update_lists(graph);
    for (size_t i = 0; i < RC_COUNT(opsets); i++) {
        for (int chip = 0; chip < (chip_count ? chip_count : 1); chip++) {
            graph->platform = (rc_platform){opsets[i], chip_count ? &rules->chips[chip] : NULL};
            rc_run_settings settings = {
                r->harness, r->rule,
                .feeds = rc_case_element_count(graph) < MAX_SOLVED_ELEMENTS ? 20 : 1};
            rc_verdict verdict = rc_run_case(r->arena, &r->random, &settings, graph);
            if (rc_refutes(verdict.finding) &&
                (verdict.finding == RC_CHANGES_VALUE || runs(r, graph))) {
                rc_text text = {.arena = r->c->arena};
                rc_report_counterexample(&text, rule, &verdict,
                                         refuting_opsets(r, graph, verdict.finding));
                return rc_text_string(&text);
            }
            if (verdict.finding == RC_SOUND && opsets[i] == opsets[1])
                return NULL;
        }
    }
    return NULL;
}

static bool solve(replay *r)
{
    r->values = RC_NEW_ARRAY(r->c->arena, smt_value, r->wanted.count + 1);
    r->solved_count = r->wanted.count;
    r->answer = smt_find_model(r->c->search->solver, r->c->s, &r->wanted, r->values);
    return r->answer == SMT_SAT;
}

/* Solvers like sizes of 0 and 2^62. False if there is no size of that number to make long. */
static bool bound_sizes(replay *r, attempt limits)
{
    smt_store *s = r->c->s;
    smt_list sizes = {0};
    for (size_t i = 0; i < r->sizes.count; i++)
        smt_collect(s, smt_simplify(s, r->sizes.items[i]), SMT_VARIABLE, &sizes);
    smt total = smt_int(s, 0);
    if (limits.landmark && limits.long_size >= sizes.count)
        return false;
    if (limits.landmark)
        smt_assume(s, smt_equals(s, sizes.items[limits.long_size], limits.landmark + 1));
    for (size_t i = 0; i < sizes.count; i++) {
        smt size = sizes.items[i];
        smt_assume(s, smt_le(s, smt_int(s, limits.low), size));
        smt_assume(s, smt_le(s, size, smt_int(s, limits.high + limits.landmark)));
        /* Another may have to be as long, but none should be so needlessly. */
        if (limits.landmark && i != limits.long_size) {
            smt is_short = smt_le(s, size, smt_int(s, limits.high));
            if (smt_check(r->c->search->solver, s, is_short, SMT_NEARBY) == SMT_SAT)
                smt_assume(s, is_short);
        }
        total = smt_add(s, total, size);
    }
    smt_assume(s, smt_le(s, total, smt_int(s, 3 * (limits.landmark + limits.high) + 16)));
    /* An attribute may be huge, as a Slice's end is, but a huge result cannot be evaluated. */
    sym *out = r->c->out->kind == SYM_LIST ? r->c->out->items[0] : r->c->out;
    for (size_t i = 0; i < out->rank; i++)
        smt_assume(s, smt_le(s, out->dims[i], smt_int(s, 4 * limits.high + limits.landmark)));
    return true;
}

/* Over the reals, two numbers may differ by less than the evaluator can see. */
static void widen_gap(sym_case *c)
{
    smt_store *s = c->s;
    if (!c->sides[0] || c->sides[0]->sort != SMT_REAL)
        return;
    smt gap = smt_sub(s, c->sides[0], c->sides[1]), visible = smt_bool(s, false);
    for (int sign = -1; sign <= 1; sign += 2) {
        smt step = smt_mul(s, smt_real(s, SMT_REAL, sign), gap);
        smt share = smt_mul(s, smt_real(s, SMT_REAL, 0.05),
                            sym_compute(c, &(sym_frame){0}, SYM_ABS, &c->sides[0], 1));
        visible = smt_or(s, visible, smt_lt(s, share, step));
    }
    /* The solver does not know what a sum comes to, so each may as well be 1. */
    smt_list folds = {0}, ones = {0};
    smt_collect(s, visible, SMT_FOLD, &folds);
    for (size_t i = 0; i < folds.count; i++)
        RC_PUSH(c->arena, &ones,
                folds.items[i]->sort == SMT_REAL ? smt_real(s, SMT_REAL, 1) : folds.items[i]);
    visible = smt_substitute(s, visible, folds.items, ones.items, folds.count);
    if (smt_check(c->search->solver, s, visible, SMT_WHOLE) == SMT_SAT)
        smt_assume(s, visible);
}

/* If the solver cannot tell, any graph that the rule matches may still show the fault. */
static bool solve_doubt(replay *r)
{
    smt_store *s = r->c->s;
    smt_mark mark = smt_remember(s);
    smt_assume(s, smt_not(s, r->c->doubt));
    if (solve(r))
        return true;
    smt_forget(s, mark);
    return r->answer == SMT_UNKNOWN && solve(r);
}

static const char *try_sizes(replay *r, attempt limits)
{
    sym_case *c = r->c;
    r->wanted.count = r->sizes.count = r->reads.count = r->solved_count = 0;
    walk(r, SIZES);
    if (!bound_sizes(r, limits))
        return NULL;
    /* Floats are solved for apart from sizes, since a solver stalls on the two together. */
    smt_list builtins = {0};
    smt_collect(c->s, c->doubt, SMT_BUILTIN, &builtins);
    smt_collect(c->s, c->doubt, SMT_CONVERT, &builtins);
    bool has_floats = false;
    for (size_t i = 0; i < builtins.count; i++)
        has_floats |=
            smt_is_float(builtins.items[i]->args[0]->sort) || smt_is_float(builtins.items[i]->sort);
    if (!(has_floats ? solve(r) : solve_doubt(r)))
        return NULL;
    for (size_t i = 0; i < r->wanted.count; i++)
        if (r->wanted.items[i]->sort == SMT_INT)
            smt_assume(c->s, smt_equals(c->s, r->wanted.items[i], r->values[i].integer));
    smt_collect(c->s, c->doubt, SMT_READ, &r->reads);
    walk(r, ELEMENTS);
    widen_gap(c);
    if (!(has_floats && r->reads.count ? solve_doubt(r) : solve(r)))
        return NULL;
    const char *report = NULL;
    for (int variant = 0; variant < 3 && !report; variant++) {
        r->constants = variant == 1;
        r->hides_sizes = variant == 2;
        report = try_graph(r, walk(r, BUILDING));
        rc_arena_clear(r->arena);
    }
    return report;
}

static bool note_landmark(const rc_expr *expr, void *data)
{
    replay *r = data;
    double number = expr->kind == RC_EXPR_INT    ? (double)expr->integer
                    : expr->kind == RC_EXPR_REAL ? 0.1 / expr->real
                                                 : 0;
    if (number >= 16 && number <= MAX_ELEMENTS / 2.0 && r->landmarks.count < MAX_LANDMARKS)
        RC_PUSH(r->c->arena, &r->landmarks, (int64_t)number);
    return false;
}

/* NULL also if the case ends on the way. */
static const char *try_and_forget(replay *r, attempt limits)
{
    sym_case *c = r->c;
    smt_mark mark = smt_remember(c->s);
    jmp_buf exit;
    c->exit = &exit;
    c->element_depth = c->counters.count = 0;
    const char *volatile report = NULL;
    if (setjmp(exit) == 0)
        report = try_sizes(r, limits);
    c->exit = NULL;
    smt_forget(c->s, mark);
    return report;
}

const char *sym_replay(sym_case *c, rc_harness *harness, size_t rule)
{
    static const int64_t ranges[][2] = {{2, 3}, {1, 4}, {4, 6}, {2, 20}, {1, 100}, {0, 4}};
    replay *r = RC_NEW(c->arena, replay);
    *r = (replay){c, harness, rule, {.is_moderate = !c->is_exact}, .arena = rc_arena_new(c->arena)};
    const rc_rule_def *def = c->search->rule;
    rc_expr_find(def->pattern, note_landmark, r);
    for (size_t i = 0; i < def->clauses.count; i++)
        rc_expr_find(def->clauses.items[i].value, note_landmark, r);
    RC_PUSH(c->arena, &r->landmarks, 1 << 14); /* past what 16-bit floats count to */

    /* A counterexample without a NaN says more. */
    smt_mark mark = smt_remember(c->s);
    bool may_need_nans = sym_idealize_guards(c);
    c->scope_depth++;
    const char *report = NULL;
    size_t tries = c->search->max_rank ? RC_COUNT(ranges) + MAX_LONG_SIZES * r->landmarks.count : 1;
    for (size_t i = 0; i < tries && !report; i++) {
        size_t past = i - RC_COUNT(ranges);
        report = try_and_forget(r, i < RC_COUNT(ranges)
                                       ? (attempt){ranges[i][0], ranges[i][1], 0, 0}
                                       : (attempt){1, 2, r->landmarks.items[past / MAX_LONG_SIZES],
                                                   past % MAX_LONG_SIZES});
    }
    smt_forget(c->s, mark);
    c->has_ideal_guards = false;
    return report || !may_need_nans ? report : try_and_forget(r, (attempt){1, 2, 0, 0});
}
