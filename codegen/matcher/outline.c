/* A rule reduced to its operators, its numbers and what its guards demand. Leaving a part out is
 * always safe: the engine then only runs the rule more often. */
#include <math.h>

#include "codegen/matcher/emit.h"

enum { ENOUGH_PARTS = 256 };

typedef struct part {
    const char *op;
    size_t size;
    double number;
    rc_demand demand;
} part;

typedef struct outliner {
    rc_c_emitter *emitter;
    const rc_clauses *clauses;
    RC_VECTOR(part) parts;
} outliner;

static size_t begin(outliner *o, const char *op, double number)
{
    RC_PUSH(o->emitter->arena, &o->parts, (part){op, 1, .number = number});
    return o->parts.count - 1;
}

static void end(outliner *o, size_t first)
{
    o->parts.items[first].size = o->parts.count - first;
}

bool rc_is_always_an_input(const rc_op *op, int operand)
{
    for (int i = 0; op && i < op->schema_count; i++) {
        const rc_form *form = &op->schemas[i].operands[operand];
        if (form->spelling != RC_AS_INPUT || !form->is_required)
            return false;
    }
    return op && op->operands[operand].type == RC_OPERAND_TENSOR;
}

/* Unless `is_input`, a number might match an attribute or a default. */
static void add_pattern(outliner *o, const rc_expr *pattern, bool is_input);

static void add_node(outliner *o, const rc_expr *node, const char *op)
{
    size_t first = begin(o, op, 0);
    for (size_t i = 0; i < node->count && node->items[i]->operand >= 0; i++) {
        int operand = node->items[i]->operand;
        const rc_expr *pattern = node->items[i]->items[0];
        if (!node->op->operands[operand].is_variadic)
            add_pattern(o, pattern, rc_is_always_an_input(node->op->onnx, operand));
        else if (pattern->kind == RC_EXPR_LIST && pattern->is_pattern)
            for (size_t j = 0; j < pattern->count; j++)
                add_pattern(o, pattern->items[j], true);
    }
    end(o, first);
}

static void add_alternatives(outliner *o, const rc_expr *alternatives, bool is_input,
                             void (*add)(outliner *o, const rc_expr *pattern, bool is_input))
{
    size_t first = begin(o, "RC_ONE_OF", 0);
    for (size_t i = 0; i < alternatives->count; i++) {
        size_t before = o->parts.count;
        add(o, alternatives->items[i], is_input);
        if (o->parts.count == before) { /* this one may match anything */
            o->parts.count = first;
            return;
        }
    }
    end(o, first);
}

/* One pattern that the value has to match: its own, or else that of an `is`. */
static const rc_expr *pattern_of(const outliner *o, const rc_expr *binding)
{
    for (size_t i = 0; !binding->count && i < o->clauses->count; i++) {
        const rc_clause *clause = &o->clauses->items[i];
        if (clause->kind == RC_CLAUSE_IS && rc_expr_is_variable(clause->value, binding->variable))
            return clause->pattern;
    }
    return binding->count ? binding->items[0] : NULL;
}

static void add_binding(outliner *o, const rc_expr *binding, bool is_input)
{
    size_t first = o->parts.count;
    add_pattern(o, pattern_of(o, binding), is_input);
    rc_demand demand = is_input ? rc_demand_on(o->clauses, binding->variable) : (rc_demand){0};
    if (!demand.ranks && !demand.dtypes && !demand.has_contents)
        return;
    if (o->parts.count == first)
        begin(o, "RC_ANY", 0);
    o->parts.items[first].demand = demand;
}

static void add_pattern(outliner *o, const rc_expr *pattern, bool is_input)
{
    if (!pattern || o->parts.count > ENOUGH_PARTS)
        return;
    if (pattern->kind == RC_EXPR_INT && is_input)
        begin(o, "RC_NUMBER", (double)pattern->integer);
    else if (pattern->kind == RC_EXPR_REAL && is_input && isfinite(pattern->real))
        begin(o, "RC_NUMBER", pattern->real);
    else if (pattern->kind == RC_EXPR_NODE && pattern->is_pattern)
        add_node(o, pattern, rc_operator_constant(o->emitter, pattern->op));
    else if (pattern->kind == RC_EXPR_ALTERNATIVES)
        add_alternatives(o, pattern, is_input, add_pattern);
    else if (pattern->kind == RC_EXPR_BINDING)
        add_binding(o, pattern, is_input);
    else if (pattern->kind == RC_EXPR_SPLICE && pattern->items[0]->kind == RC_EXPR_NODE)
        add_pattern(o, pattern->items[0], false);
}

/* Of several roots, the engine starts from the first, whose operator it has matched already. */
static void add_root(outliner *o, const rc_expr *root, bool is_input)
{
    (void)is_input;
    root = root->kind == RC_EXPR_LIST ? root->items[0] : root;
    add_node(o, root->kind == RC_EXPR_SPLICE ? root->items[0] : root, "RC_ANY");
}

static void spell_part(rc_c_emitter *e, const part *each, rc_text *text)
{
    rc_text_printf(text, "{%s, %zu", each->op, each->size);
    if (each->number != 0) {
        rc_text_printf(text, ", .number = ");
        rc_text_real(text, each->number, false);
    }
    if (each->demand.ranks)
        rc_text_printf(text, ", .ranks = %#x", each->demand.ranks);
    if (each->demand.dtypes)
        rc_text_printf(text, ", .dtypes = %s", rc_c_dtype_set(e, each->demand.dtypes));
    rc_text_printf(text, "%s}", each->demand.has_contents ? ", .has_contents = true" : "");
}

const char *rc_emit_outline(rc_c_emitter *e, const rc_rule_def *rule)
{
    outliner o = {.emitter = e, .clauses = &rule->clauses};
    if (rule->pattern->kind == RC_EXPR_ALTERNATIVES)
        add_alternatives(&o, rule->pattern, false, add_root);
    else
        add_root(&o, rule->pattern, false);
    if (o.parts.count < 2)
        return "NULL";

    rc_text text = {.arena = e->arena};
    for (size_t i = 0; i < o.parts.count; i++) {
        rc_text_add(&text, rc_str_of(i ? ", " : ""));
        spell_part(e, &o.parts.items[i], &text);
    }
    const char **name = (const char **)rc_map_slot(&e->outline_names, rc_text_str(&text));
    if (!*name) {
        *name = rc_global_name(e, "outline");
        rc_emit_line(e, "static const rc_outline %s[] = {%s};", *name, text.bytes);
    }
    return *name;
}
