/* Nodes: their operands, defaults and dtypes, and applying their meanings. */
#include "checker/prove/symbolic.h"

const rc_expr *sym_argument(const rc_expr *node, int operand)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->items[i]->operand == operand)
            return node->items[i]->items[0];
    return NULL;
}

const rc_variable *sym_name_of(const rc_expr *argument)
{
    if (argument && argument->kind == RC_EXPR_LIST && argument->count == 1)
        argument = argument->items[0]->items[0];
    return argument && argument->kind == RC_EXPR_BINDING ? argument->variable : NULL;
}

static bool is_op(const sym_site *site, rc_op_id id)
{
    return site->op->onnx && site->op->onnx->id == id;
}

/* The stock meanings come last, so that a user's file cannot change one. */
static const rc_meaning_def *find_meaning(const rc_program *program, const rc_operator *op)
{
    if (op->onnx && op->onnx->id == RC_OP_Reshape) /* it is built in */
        return NULL;
    for (size_t i = program->meanings.count; i-- > 0 && !(op->def && op->def->meaning);)
        if (program->meanings.items[i].node->op == op)
            return &program->meanings.items[i];
    return NULL;
}

static bool is_stock_meaning(const rc_program *program, const rc_meaning_def *meaning)
{
    const rc_meaning_def *last = &program->meanings.items[program->meanings.count - 1];
    return meaning->node->place.source == last->node->place.source;
}

const rc_schema *sym_exact_version(const sym_site *site)
{
    smt opset = site->frame->opset;
    return site->op->onnx && site->caller->is_rule && opset->kind == SMT_CONSTANT
               ? rc_op_schema(site->op->onnx, opset->integer)
               : NULL;
}

bool sym_may_ignore_axis(const sym_site *site)
{
    return is_op(site, RC_OP_QuantizeLinear) || is_op(site, RC_OP_DequantizeLinear);
}

/* Whether the same pairs of inputs have one dtype in both versions. */
static bool tie_alike(const rc_op *op, const rc_schema *a, const rc_schema *b)
{
    for (int i = 0; i < op->operand_count; i++) {
        for (int j = 0; j < i; j++) {
            const rc_form *forms[] = {&a->operands[i], &a->operands[j], &b->operands[i],
                                      &b->operands[j]};
            bool are_tensors = op->operands[i].type == RC_OPERAND_TENSOR &&
                               op->operands[j].type == RC_OPERAND_TENSOR;
            for (size_t k = 0; k < RC_COUNT(forms); k++)
                are_tensors &= forms[k]->spelling == RC_AS_INPUT;
            if (are_tensors && (forms[0]->type_variable == forms[1]->type_variable) !=
                                   (forms[2]->type_variable == forms[3]->type_variable))
                return false;
        }
    }
    return true;
}

static const rc_schema *choose_version(sym_case *c, const sym_site *site)
{
    const rc_op *op = site->op->onnx;
    const rc_schema *chosen = &op->schemas[op->schema_count - 1];
    chosen -= chosen->is_deprecated;
    for (const rc_schema *version = chosen; version > op->schemas; version--) {
        if (tie_alike(op, chosen, version - 1))
            continue;
        if (sym_decide(c, smt_le(c->s, smt_int(c->s, version->since), site->frame->opset)))
            break;
        chosen = version - 1;
    }
    return chosen;
}

sym_site *sym_site_new(sym_case *c, sym_frame *caller, const rc_expr *node)
{
    const rc_operator *op = node->op;
    size_t count = (size_t)op->operand_count + 1;
    sym_site *site = RC_NEW(c->arena, sym_site);
    *site = (sym_site){op,
                       find_meaning(c->search->program, op),
                       NULL,
                       caller,
                       RC_NEW(c->arena, sym_frame),
                       node->is_pattern ? node : NULL,
                       RC_NEW_ARRAY(c->arena, sym *, count),
                       RC_NEW_ARRAY(c->arena, sym *, count),
                       RC_NEW_ARRAY(c->arena, bool, count),
                       .types = RC_NEW_ARRAY(c->arena, sym_type *, count)};
    if (!site->meaning && !(op->def && op->def->meaning) && !is_op(site, RC_OP_Reshape))
        sym_give_up(c, "%s has no meaning", op->name);
    if ((site->depth = caller->site ? caller->site->depth + 1 : 0) > RC_MAX_MEANING_DEPTH)
        sym_give_up(c, "meanings are nested more than %d deep", RC_MAX_MEANING_DEPTH);

    if (op->onnx && site->meaning && !is_stock_meaning(c->search->program, site->meaning))
        c->search->redefined = op->onnx;

    bool is_graph = op->def && op->def->meaning;
    *site->frame = (sym_frame){
        .site = site,
        .node = site->meaning ? site->meaning->node : NULL,
        .opset = is_graph                               ? smt_int(c->s, RC_NEWEST_OPSET)
                 : caller->is_rule && !node->is_pattern ? c->build_opset
                                                        : caller->opset,
        .is_formula = !is_graph,
        .is_given = node->is_pattern || caller->is_given,
        .operator= site->meaning && !site->meaning->is_exact ? op->name : caller->operator};
    int64_t first = RC_OLDEST_OPSET;
    while (op->onnx && caller->is_rule && first < RC_NEWEST_OPSET &&
           !rc_op_schema_in_use(op->onnx, first))
        first++;
    sym_assume(c, smt_le(c->s, smt_int(c->s, first), site->frame->opset));
    site->schema = op->onnx ? choose_version(c, site) : NULL;
    return site;
}

/* ---- Dtypes ---- */

static const rc_form *form_of(const rc_schema *schema, int operand)
{
    return operand < 0 ? schema->outputs : &schema->operands[operand];
}

/* What any version that it may have admits, for an operand or, given -1, the first output. */
static rc_dtype_set admitted(const sym_site *site, int operand)
{
    const rc_op *op = site->op->onnx;
    const rc_schema *version = sym_exact_version(site);
    if (version && form_of(version, operand)->spelling != RC_AS_INPUT)
        version = NULL;
    rc_dtype_set set = 0;
    for (int i = 0; i < op->schema_count; i++) {
        const rc_form *form = form_of(&op->schemas[i], operand);
        if (!op->schemas[i].is_deprecated && form->spelling == RC_AS_INPUT &&
            (!version || version == &op->schemas[i]))
            set |= op->schemas[i].dtypes[form->type_variable];
    }
    return set & sym_all_dtypes() ? set : sym_all_dtypes();
}

/* The first operand that must have the same dtype, or the count of operands for the output's own.
 */
static int type_leader(const sym_site *site, int operand)
{
    const rc_op *op = site->op->onnx;
    if (!op)
        return operand < 0 ? 0 : operand;
    const rc_schema *schema = site->schema;
    const rc_form *form = form_of(schema, operand);
    for (int i = 0; form->spelling == RC_AS_INPUT && i < op->operand_count; i++)
        if (schema->operands[i].spelling == RC_AS_INPUT &&
            schema->operands[i].type_variable == form->type_variable)
            return i;
    return operand < 0 || op->operands[operand].sets_output_dtype ? op->operand_count : operand;
}

sym_type *sym_operand_type(sym_case *c, sym_site *site, int operand)
{
    sym_type **type = &site->types[type_leader(site, operand)];
    if (!*type)
        *type = sym_type_new(c, site->op->onnx ? admitted(site, operand) : sym_all_dtypes());
    return *type;
}

/* The engine checks the dtypes of what a rule builds, but not of the nodes in a meaning. */
static void tie_type(sym_case *c, sym_site *site, int operand, sym_type *type)
{
    sym_type **own = &site->types[type_leader(site, operand)];
    if (!*own) {
        *own = type;
        if (site->caller->is_rule && site->op->onnx)
            sym_narrow(c, type, admitted(site, operand));
    } else if (site->caller->is_rule || site->frame->is_given) {
        sym_unify(c, *own, type);
    } else {
        sym_require(c, site->frame, smt_bool(c->s, sym_decide_same(c, *own, type)));
    }
}

static sym_type *natural_type(sym_case *c, sym *value)
{
    if (value->type)
        return value->type;
    sym_type *shared = value->kind == SYM_LIST && value->count ? value->items[0]->type : NULL;
    for (size_t i = 1; shared && i < value->count; i++)
        if (!value->items[i]->type || !sym_decide_same(c, shared, value->items[i]->type))
            shared = NULL;
    if (shared)
        return shared;
    sym *array = sym_as_array(c, value), **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++)
        index[i] = sym_scalar(c, smt_size(c->s));
    smt_sort sort = sym_at(c, array, index)->sort;
    if (sort == SMT_OPAQUE)
        sym_give_up(c, "arithmetic on a constant of a narrow dtype is not modelled");
    return sym_type_of(c, sort == SMT_BOOL ? RC_BOOL : sort == SMT_INT ? RC_I64 : RC_F32);
}

static sym *as_tensor(sym_case *c, sym_site *site, int operand, sym *value)
{
    const rc_operand *named = &site->op->operands[operand];
    bool is_shared = !(site->op->def && named->is_variadic);
    if (value->is_sequence != (strcmp(named->name, "input_sequence") == 0 && site->op->onnx))
        sym_give_up(c, "a sequence is modelled only where the rule shows its items");
    if (value->is_sequence)
        return value;
    if (named->sets_output_dtype && !value->is_value) {
        value = sym_with_type(c, value, natural_type(c, value));
        tie_type(c, site, operand, value->type);
    } else if (value->is_value) {
        if (is_shared)
            tie_type(c, site, operand, value->type);
    } else {
        sym_type *type = is_shared ? site->types[type_leader(site, operand)] : NULL;
        if (!type && !site->pattern) {
            type = natural_type(c, value);
            /* A bare number takes the dtype of a declared operator's first input, if that suits it.
             */
            sym_type *first = site->op->def && !value->type ? site->types[0] : NULL;
            if (first && sym_root(type)->set != (rc_dtype_set)1 << RC_BOOL &&
                !sym_decide_in(c, first, (rc_dtype_set)1 << RC_BOOL) &&
                (sym_root(type)->set != (rc_dtype_set)1 << RC_F32 || sym_sort(c, first) != SMT_INT))
                type = first;
            if (site->op->onnx && !(sym_root(type)->set & admitted(site, operand)))
                type = sym_operand_type(c, site, operand);
            if (is_shared)
                tie_type(c, site, operand, type);
        }
        if (!type)
            type =
                is_shared ? sym_operand_type(c, site, operand) : sym_type_new(c, sym_all_dtypes());
        value = sym_with_type(c, value, type);
        value->detail = site->caller->is_rule;
    }
    if (named->is_list_of_one)
        return sym_reshape_as_spelled(c, site->frame, value, sym_int(c, 1), smt_bool(c->s, true));
    sym_require(c, site->frame, smt_bool(c->s, !named->is_scalar || !value->rank));
    return value;
}

/* ---- Operands ---- */

size_t sym_axis_range(sym_case *c, sym_site *site, int operand, size_t count)
{
    const sym *first = sym_operand(c, site, 0);
    first = first->kind == SYM_LIST && first->count ? first->items[0] : first;
    return first->rank + (site->op->operands[operand].names_new_axes ? count : 0);
}

static sym *as_axes(sym_case *c, sym_site *site, int operand, sym *value)
{
    const rc_operand *named = &site->op->operands[operand];
    size_t count;
    smt *axes = sym_integers(c, value, &count);
    int64_t range = (int64_t)sym_axis_range(c, site, operand, count);
    bool is_valid = named->type == RC_OPERAND_AXES || count == 1;
    if (sym_may_ignore_axis(site) && count == 1 &&
        !sym_decide(c, smt_below(c->s, smt_add(c->s, axes[0], smt_int(c->s, range)),
                                 smt_int(c->s, 2 * range))))
        return sym_int(c, range);
    for (size_t i = 0; i < count; i++) {
        int64_t axis = sym_decide_int(c, axes[i], -range, range);
        axis += axis < 0 && axis >= -range ? range : 0;
        is_valid &= axis >= 0 && axis < range + is_op(site, RC_OP_Flatten);
        size_t place = i;
        for (size_t j = 0; j < i; j++)
            is_valid &= axes[j]->integer != axis;
        for (; named->is_unordered && place && axes[place - 1]->integer > axis; place--)
            axes[place] = axes[place - 1];
        axes[place] = smt_int(c->s, axis);
    }
    sym_require(c, site->frame, smt_bool(c->s, is_valid || site->op->def));
    if (!count && named->empty_means_absent && !site->is_absent[operand]) {
        site->is_absent[operand] = true;
        return sym_default(c, site, operand);
    }
    return named->type == RC_OPERAND_AXIS && count ? sym_scalar(c, axes[0])
                                                   : sym_list_of_terms(c, axes, count);
}

static sym *normalize(sym_case *c, sym_site *site, int operand, sym *value)
{
    const rc_operand *named = &site->op->operands[operand];
    size_t count;
    smt *numbers;
    switch (named->type) {
    case RC_OPERAND_TENSOR:
        return as_tensor(c, site, operand, value);
    case RC_OPERAND_AXIS:
    case RC_OPERAND_AXES:
        return named->names_axis_of_items ? sym_scalar(c, sym_integer(c, value))
                                          : as_axes(c, site, operand, value);
    case RC_OPERAND_INTS:
        sym_require(c, site->frame, smt_bool(c->s, value->kind == SYM_LIST || value->rank == 1));
        numbers = sym_integers(c, value, &count);
        return sym_list_of_terms(c, numbers, count);
    case RC_OPERAND_INT:
        numbers = (smt[]){sym_integer(c, value)};
        if (named->is_flag && site->pattern)
            return sym_scalar(c, smt_ite(c->s, smt_equals(c->s, *numbers, 0), smt_int(c->s, 0),
                                         smt_int(c->s, 1)));
        if (named->is_flag || named->is_bit)
            sym_require(c, site->frame, smt_below(c->s, *numbers, smt_int(c->s, 2)));
        return sym_scalar(c, *numbers);
    case RC_OPERAND_FLOAT:
        return sym_scalar(c, sym_store_as(c, sym_term(c, value), sym_type_of(c, RC_F32)));
    case RC_OPERAND_DTYPE:
        if (value->kind == SYM_SCALAR && value->term->kind == SMT_CONSTANT &&
            (uint64_t)value->term->integer < 64)
            value = sym_new(c, value->term->integer
                                   ? (sym){.kind = SYM_DTYPE,
                                           .type = sym_type_of(c, (rc_dtype)value->term->integer)}
                                   : (sym){.kind = SYM_NONE});
        if (value->kind == SYM_DTYPE && named->sets_output_dtype)
            tie_type(c, site, -1, value->type);
        if (value->kind == SYM_DTYPE || value->kind == SYM_NONE)
            return value;
        break;
    default:
        if (value->kind == SYM_STRING)
            return value;
    }
    sym_give_up(c, "%s of %s is not modelled", named->name, site->op->name);
}

void sym_set_operand(sym_case *c, sym_site *site, int operand, sym *value)
{
    value = value->run_time_value ? value->run_time_value : value;
    if (value->kind == SYM_NONE) {
        site->is_absent[operand] = true;
        value = sym_default(c, site, operand);
    }
    if (site->op->operands[operand].is_variadic) {
        value = sym_as_list(c, value);
        if (!value->count)
            sym_end(c, SYM_DECLINES, NULL);
        sym **items = RC_COPY(c->arena, sym *, value->items, value->count);
        for (int are_values = 2; are_values-- > 0;)
            for (size_t i = 0; i < value->count; i++)
                if (value->items[i]->is_value == are_values)
                    items[i] = as_tensor(c, site, operand, items[i]);
        value = sym_list_of(c, items, value->count);
    } else if (value->kind != SYM_NONE) {
        value = normalize(c, site, operand, value);
    }
    site->values[operand] = value;
}

sym *sym_operand(sym_case *c, sym_site *site, int operand)
{
    if (site->values[operand])
        return site->values[operand];
    if (site->computing >> operand & 1)
        sym_give_up(c, "%s of %s depends on itself", site->op->operands[operand].name,
                    site->op->name);
    site->computing |= (uint64_t)1 << operand;
    if (site->pattern)
        sym_generate_operand(c, site, operand);
    else
        sym_set_operand(c, site, operand,
                        site->seen[operand] ? site->seen[operand]
                                            : sym_new(c, (sym){.kind = SYM_NONE}));
    return site->values[operand];
}

/* ---- Defaults ---- */

const rc_default_def *sym_declared_default(const sym_case *c, const sym_site *site, int operand)
{
    const rc_program *program = c->search->program;
    for (size_t i = 0; i < program->defaults.count; i++)
        if (program->defaults.items[i].node->op == site->op &&
            program->defaults.items[i].operand == operand)
            return &program->defaults.items[i];
    return NULL;
}

static const rc_attribute *schema_default(const rc_op *op, int version, int operand)
{
    const rc_form *form = &op->schemas[version].operands[operand];
    for (int i = 0; form->spelling != RC_AS_ATTRIBUTE && i < op->schema_count; i++)
        if (op->schemas[i].operands[operand].attribute &&
            op->schemas[i].operands[operand].attribute->count)
            form = &op->schemas[i].operands[operand];
    return form->attribute && form->attribute->count ? form->attribute : NULL;
}

static sym *attribute_value(sym_case *c, const rc_attribute *attribute)
{
    if (!attribute)
        return sym_new(c, (sym){.kind = SYM_NONE});
    if (attribute->type == RC_ATTRIBUTE_INT)
        return sym_int(c, attribute->ints[0]);
    if (attribute->type == RC_ATTRIBUTE_INTS) {
        sym **items = RC_NEW_ARRAY(c->arena, sym *, attribute->count);
        for (size_t i = 0; i < attribute->count; i++)
            items[i] = sym_int(c, attribute->ints[i]);
        return sym_list_of(c, items, attribute->count);
    }
    if (attribute->type == RC_ATTRIBUTE_FLOAT) {
        /* Over the reals, the default 0.2 is the same number as a rule's 0.2. */
        rc_text digits = {.arena = c->arena};
        double number;
        rc_text_real(&digits, attribute->floats[0], true);
        if (rc_parse_real(c->arena, rc_text_str(&digits), &number))
            return sym_scalar(c, smt_real(c->s, c->is_exact ? SMT_F32 : SMT_REAL, number));
    }
    if (attribute->type != RC_ATTRIBUTE_STRING)
        sym_give_up(c, "the default of %.*s is not modelled", (int)attribute->name.length,
                    attribute->name.bytes);
    return sym_string(c, attribute->strings[0]);
}

/* Another default changes what a rule reads, but not what the node computes. */
static bool is_stock(const rc_program *program, const rc_default_def *def)
{
    const rc_default_def *last = &program->defaults.items[program->defaults.count - 1];
    return def->node->place.source == last->node->place.source;
}

sym *sym_default(sym_case *c, sym_site *site, int operand)
{
    const rc_op *op = site->op->onnx;
    const rc_default_def *declared = op ? sym_declared_default(c, site, operand) : NULL;
    if (declared && !is_stock(c->search->program, declared))
        sym_give_up(c, "a default of your own for %s of %s is not modelled",
                    op->operands[operand].name, op->name);
    const rc_expr *formula = declared ? declared->value
                             : op     ? NULL
                                      : site->op->def->parameters[operand].fallback;
    if (formula) {
        sym_frame frame = {
            .site = site, .node = declared ? declared->node : NULL, .is_default = true};
        const rc_schema *version = sym_exact_version(site);
        frame.opset = version ? smt_int(c->s, version->since) : NULL;
        sym *value = sym_evaluate(c, RC_COPY(c->arena, sym_frame, &frame, 1), formula);
        /* Nothing is hidden here, so it is unknown only if the node makes no sense. */
        sym_require(c, site->frame, smt_bool(c->s, !sym_has_unknown(value)));
        return value;
    }
    if (is_op(site, RC_OP_Split) && strcmp(op->operands[operand].name, "num_outputs") == 0) {
        sym *sizes = site->seen[rc_op_operand(op, "split")];
        c->search->max_run =
            site->pattern && !c->search->max_run ? c->search->longest_run : c->search->max_run;
        return sym_int(c, site->pattern ? 1 + (int64_t)sym_choose(c, c->search->longest_run)
                          : sizes && sizes->kind != SYM_NONE ? (int64_t)sym_as_list(c, sizes)->count
                                                             : 1);
    }
    sym *value = attribute_value(c, op ? schema_default(op, op->schema_count - 1, operand) : NULL);
    for (int version = op ? op->schema_count - 1 : 0; version > 0; version--) {
        sym *older = attribute_value(c, schema_default(op, version - 1, operand));
        if (older->term != value->term &&
            sym_decide(c,
                       smt_le(c->s, smt_int(c->s, op->schemas[version].since), site->frame->opset)))
            break;
        value = older;
    }
    value->is_default = true;
    return value;
}

/* ---- Meanings ---- */

static bool is_filter(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_COMPREHENSION && expr->count > 2;
}

/* The engine neither matches nor builds a node that breaks a requirement. Leaving one out is safe,
 * so those that multiply the cases are left out until a proof fails without them. */
static void assume_requirements(sym_case *c, sym_site *site, sym *out)
{
    const rc_op_def *def = site->op->def;
    sym_frame *frame = RC_NEW(c->arena, sym_frame);
    *frame = (sym_frame){.clauses = &def->clauses, .site = site};
    if (out)
        sym_bind(c, frame, def->out, out);
    for (size_t i = 0; i < def->clauses.count; i++) {
        const rc_clause *clause = &def->clauses.items[i];
        unsigned needs = clause->value->needs;
        if (clause->kind != RC_CLAUSE_REQUIRE || needs & RC_NEEDS_TILE ||
            !(needs & RC_NEEDS_OUT) != !out)
            continue;
        if (!c->search->heeds_limits &&
            (needs & RC_NEEDS_TARGET || rc_expr_find(clause->value, is_filter, NULL)))
            c->skips_limit = true;
        else
            sym_assume_if_modelled(c, frame, clause->value);
    }
}

static sym *evaluate_known(sym_case *c, sym_site *site, const rc_expr *expr)
{
    sym *value = sym_evaluate(c, site->frame, expr);
    if (sym_has_unknown(value) && !site->meaning) /* the evaluator cannot run such a node */
        sym_require(c, site->frame, smt_bool(c->s, false));
    if (!sym_has_unknown(value))
        return value;
    sym_prove_owed(c); /* which may show that this case cannot arise */
    sym_give_up(c, "the meaning of %s may be unknown", site->op->name);
}

/* An operand that the meaning leaves out is modelled only at its default. */
static void insist_on_default(sym_case *c, sym_site *site, int operand)
{
    sym *value = sym_operand(c, site, operand);
    if (site->is_absent[operand])
        return;
    sym *fallback = sym_default(c, site, operand);
    if (fallback->kind != SYM_NONE && site->op->operands[operand].type != RC_OPERAND_TENSOR)
        fallback = normalize(c, site, operand, fallback);
    sym *same = sym_equal(c, site->frame, value, fallback);
    if (same->kind != SYM_SCALAR || !sym_decide(c, same->term))
        sym_give_up(c, "%s of %s is modelled only at its default", site->op->operands[operand].name,
                    site->op->name);
}

/* Where a version lacks an operand, a rule reads what the version does in its place. */
static void assume_implied(sym_case *c, sym_site *site, int operand)
{
    const rc_op *op = site->op->onnx;
    const rc_schema *first = op->schemas;
    while (first->operands[operand].spelling == RC_NOT_IN_VERSION)
        first++;
    smt implied = sym_string(c, rc_str_of(op->operands[operand].implied))->term;
    implied = smt_same(c->s, sym_term(c, sym_operand(c, site, operand)), implied);
    sym_assume(
        c, smt_or(c->s, smt_le(c->s, smt_int(c->s, first->since), site->frame->opset), implied));
}

/* If no condition has needed it, then neither does the result, and it needs no cases. */
static bool is_ignored_axis(const sym_site *site, int operand)
{
    return sym_may_ignore_axis(site) && site->op->operands[operand].type == RC_OPERAND_AXIS;
}

static void apply_clauses(sym_case *c, sym_site *site)
{
    const rc_meaning_def *meaning = site->meaning;
    for (int i = 0; i < site->op->operand_count; i++) {
        const rc_expr *argument = sym_argument(meaning->node, i);
        if (!argument)
            insist_on_default(c, site, i);
        if (site->pattern && site->op->operands[i].implied)
            assume_implied(c, site, i);
    }
    for (size_t i = 0; i < meaning->clauses.count; i++) {
        const rc_clause *clause = &meaning->clauses.items[i];
        sym *value = evaluate_known(c, site, clause->value);
        if (clause->kind == RC_CLAUSE_LET)
            sym_bind(c, site->frame, clause->variable, value);
        else
            sym_require(c, site->frame, sym_truth(c, sym_term(c, value)));
    }
    for (int i = 0; i < site->op->operand_count; i++)
        if (sym_name_of(sym_argument(meaning->node, i)) && !is_ignored_axis(site, i))
            sym_operand(c, site, i);
}

/* If the rule does not look at the shape operand, the sizes themselves can stand for it. */
static sym *apply_reshape(sym_case *c, sym_site *site)
{
    sym *data = sym_operand(c, site, 0), *shape = sym_operand(c, site, 1);
    smt allows_zero = smt_bool(c->s, true);
    if (!site->pattern || sym_is_observed(site, 1))
        allows_zero = sym_truth(c, sym_term(c, sym_operand(c, site, 2)));
    return sym_reshape_as_spelled(c, site->frame, data, shape, allows_zero);
}

static sym *make_output(sym_case *c, sym_site *site, sym *value, size_t number)
{
    if (value->kind == SYM_NONE)
        return value;
    bool is_sequence = site->op->onnx && (strcmp(site->op->outputs->name, "output_sequence") == 0 ||
                                          is_op(site, RC_OP_SequenceEmpty));
    c->has_sequences |= is_sequence;
    if (is_sequence)
        return sym_new(c, (sym){.kind = SYM_LIST,
                                .items = value->items,
                                value->count,
                                .is_value = true,
                                .is_sequence = true,
                                .site = site});
    if (site->op->def && site->meaning && !value->type)
        (value = sym_convert(c, value, sym_operand_type(c, site, -1)))->detail = true;
    bool is_later = number && !site->op->outputs[0].is_variadic;
    sym_type *type = is_later || (site->op->def && (value->type || !site->meaning))
                         ? natural_type(c, value)
                         : sym_operand_type(c, site, -1);
    if (value->type) /* a signature may leave it open */
        sym_unify(c, type, value->type);
    sym *output = sym_with_type(c, value, type);
    output->is_value = true;
    output->site = site;
    output->output = number;
    if (site->pattern)
        sym_note_rank(c, output->rank);
    if (!site->frame->is_given && !number)
        RC_PUSH(c->arena, &c->built, output);
    return output;
}

/* The meaning of one of ONNX's operators with optional outputs is a list, of which only the items
 * that are needed are computed. */
static sym *run_with_optional_outputs(sym_case *c, sym_site *site, int output)
{
    const rc_expr *result = site->meaning->result;
    size_t listed = result->kind == RC_EXPR_LIST ? result->count : 1;
    size_t first = output == RC_ALL_OUTPUTS ? 0 : (size_t)output;
    size_t end = output != RC_ALL_OUTPUTS ? first + 1
                 : site->pattern          ? 1 + sym_choose(c, (size_t)site->op->output_count)
                                          : (size_t)site->op->output_count;
    if (end > listed)
        sym_give_up(c, "the output %s of %s is not modelled", site->op->outputs[end - 1].name,
                    site->op->name);
    apply_clauses(c, site);
    sym **outputs = RC_NEW_ARRAY(c->arena, sym *, end);
    for (size_t i = first; i < end; i++) {
        bool is_absent = site->pattern && i > first && i + 1 < end && sym_choose(c, 2) == 1;
        const rc_expr *item = result->kind == RC_EXPR_LIST ? result->items[i] : result;
        outputs[i] = is_absent ? sym_new(c, (sym){.kind = SYM_NONE})
                               : make_output(c, site, evaluate_known(c, site, item), i);
    }
    return output == RC_ALL_OUTPUTS ? sym_list_of(c, outputs, end) : outputs[first];
}

sym *sym_run(sym_case *c, sym_site *site, int output)
{
    const rc_operator *op = site->op;
    if (op->onnx && op->output_count > 1)
        return run_with_optional_outputs(c, site, output);
    bool has_requirements = op->def && site->caller->is_rule;
    bool has_several = op->def ? op->output_count > 1 : op->outputs[0].is_variadic;
    if (has_requirements)
        assume_requirements(c, site, NULL);
    if (site->meaning)
        apply_clauses(c, site);
    sym *result = site->meaning ? evaluate_known(c, site, site->meaning->result)
                  : op->def     ? evaluate_known(c, site, op->def->meaning)
                                : apply_reshape(c, site);
    if (has_several && result->kind != SYM_LIST)
        sym_give_up(c, "the meaning of %s does not list its outputs", op->name);
    size_t count = has_several ? result->count : 1;
    sym **outputs = RC_NEW_ARRAY(c->arena, sym *, count + 1);
    for (size_t i = 0; i < count; i++)
        outputs[i] = make_output(c, site, has_several ? result->items[i] : result, i);
    if (has_requirements && count == 1)
        assume_requirements(c, site, outputs[0]);
    if (output == RC_ALL_OUTPUTS && op->def && has_several && site->pattern)
        sym_give_up(c, "the optional outputs of %s are not modelled", op->name);
    if (output != RC_ALL_OUTPUTS && ((size_t)output >= count || outputs[output]->kind == SYM_NONE))
        sym_give_up(c, "that output of %s is not modelled", op->name);
    return output == RC_ALL_OUTPUTS ? sym_list_of(c, outputs, count) : outputs[output];
}
