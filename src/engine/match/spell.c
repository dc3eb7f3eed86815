/* Writing a draft's operands as the inputs and attributes that its opset wants. */
#include "engine/match/attempt.h"

enum { FIRST_OPSET_WITH_NEGATIVE_AXES = 11 };

typedef struct speller {
    rc_match *m;
    const rc_site *site;
    rc_node *node;
    /* By type variable: whether a graph value has decided it, and its dtype if that is known. */
    bool is_decided[RC_MAX_TYPE_VARIABLES];
    rc_dtype dtypes[RC_MAX_TYPE_VARIABLES];
} speller;

static bool refuse(const speller *speller, int operand, const char *problem)
{
    const rc_op *op = speller->site->op;
    return rc_refuse(speller->m, "%s of %s %s", op->operands[operand].name, op->name, problem);
}

/* A meaning that is written out keeps its attributes, so that it is the same for more nodes. */
static bool keeps_default(const speller *speller, const rc_form *form)
{
    const rc_attempt *attempt = speller->m->attempt;
    return rc_writes_defaults(attempt) ||
           (attempt->rewriter->meaning_opset && form->spelling == RC_AS_ATTRIBUTE);
}

static bool has_negative(rc_match *m, rc_term term)
{
    return rc_any(m, rc_compare_each(m, term, RC_LT, rc_int(m, 0))) == RC_TRUE;
}

/* What to write for an operand that a rule leaves out, in a version that requires it. */
static rc_term required_default(rc_match *m, const rc_site *site, int operand)
{
    if (site->op->operands[operand].empty_means_absent)
        return rc_fn_cast(m, rc_list(m, NULL, 0), rc_element_type(m, RC_F32));
    return rc_default_operand(m, site, operand);
}

/* Sets `term` to what to write for an operand, or to NULL to leave it out. */
static bool choose_term(const speller *speller, int operand, rc_term *term)
{
    rc_match *m = speller->m;
    const rc_site *site = speller->site;
    const rc_operand *named = &site->op->operands[operand];
    const rc_form *form = &site->schema->operands[operand];
    rc_term given = site->given[operand];
    *term = NULL;
    if (!given) {
        if (form->is_required)
            *term = required_default(m, site, operand);
        return !*term || (*term)->kind != RC_TERM_NONE || refuse(speller, operand, "is missing");
    }
    if (form->spelling == RC_NOT_IN_VERSION) {
        rc_term implied = rc_implied_operand(m, site, operand);
        return (implied ? rc_matches(m, given, implied) : rc_is_default(m, site, operand, given)) ||
               refuse(speller, operand, "cannot be given in this opset");
    }
    if (!form->is_required && !named->is_variadic && !m->attempt->is_verbatim &&
        !keeps_default(speller, form) && !rc_as_declared(site->op) && !named->is_always_written &&
        rc_is_default(m, site, operand, given))
        return true;

    *term = given;
    if (named->type != RC_OPERAND_AXIS && named->type != RC_OPERAND_AXES)
        return true;
    rc_term normal = rc_normalize_operand(m, site, operand, given);
    if (normal->kind == RC_TERM_UNKNOWN)
        return refuse(speller, operand, "is empty, which runtimes read differently");
    if (named->empty_means_absent && normal->kind == RC_TERM_LIST && !normal->list.count &&
        form->spelling == RC_AS_ATTRIBUTE)
        *term = NULL;
    else if (rc_as_declared(site->op) || m->attempt->build_opset < FIRST_OPSET_WITH_NEGATIVE_AXES)
        *term = normal;
    return rc_as_declared(site->op) || m->attempt->build_opset >= FIRST_OPSET_WITH_NEGATIVE_AXES ||
           !has_negative(m, normal) || refuse(speller, operand, "cannot be negative in this opset");
}

/* A meaning that only rulec's evaluator will run is not bound to the dtypes of ONNX's schemas. */
static bool allows_any_dtype(const speller *speller)
{
    const rc_attempt *attempt = speller->m->attempt;
    return attempt->is_in_meaning && !attempt->rewriter->meaning_opset;
}

/* A value of unknown dtype is safe if a matched node of the same operator has taken it. Raising the
 * opset has no other choice than to trust it. */
static bool trusts_unknown_dtypes(const speller *speller)
{
    for (const rc_site *site = speller->m->attempt->sites; site; site = site->next)
        if (site->op == speller->site->op)
            return true;
    return !speller->m->attempt->rule || speller->m->attempt->rewriter->final_opset;
}

static bool admit_value(speller *speller, int operand, const rc_value *value)
{
    const rc_form *form = &speller->site->schema->operands[operand];
    const rc_fact *fact = &value->fact;
    rc_dtype_set allowed = speller->site->schema->dtypes[form->type_variable];
    bool may_be_a_sequence = fact->sequence || fact->rank == RC_NO_RANK;
    if (may_be_a_sequence && allowed & RC_NOT_A_TENSOR)
        return true;
    if (!fact->dtype ? !trusts_unknown_dtypes(speller)
                     : !rc_dtype_in(fact->dtype, allowed) && !allows_any_dtype(speller))
        return refuse(speller, operand, "cannot have that dtype");

    rc_dtype *dtype = &speller->dtypes[form->type_variable];
    if (!form->is_mixed && *dtype && fact->dtype && *dtype != fact->dtype)
        return refuse(speller, operand, "differs in dtype from another operand");
    speller->is_decided[form->type_variable] = true;
    if (!*dtype)
        *dtype = fact->dtype;
    return true;
}

/* The dtype for a constant input. None if it is tied to a value whose dtype is unknown. */
static rc_dtype constant_dtype(const speller *speller, int operand, rc_term term)
{
    const rc_form *form = &speller->site->schema->operands[operand];
    rc_dtype decided = speller->dtypes[form->type_variable];
    rc_dtype_set allowed = speller->site->schema->dtypes[form->type_variable];
    if (!form->is_mixed && speller->is_decided[form->type_variable])
        return decided;
    if (!form->is_mixed && allowed == (rc_dtype_set)1 << RC_I64)
        return RC_I64;
    rc_dtype natural = rc_term_natural_dtype(speller->m, term);
    /* A declared operator's inputs may differ in dtype. A bare number takes the first one's. */
    if (form->is_mixed)
        return term->dtype || !decided || decided == RC_BOOL || term->kind == RC_TERM_BOOL ||
                       (rc_dtype_is_float(natural) && !rc_dtype_is_float(decided))
                   ? natural
                   : decided;

    const rc_dtype preferred[] = {natural, RC_F32, RC_I64};
    for (size_t i = 0; i < RC_COUNT(preferred); i++)
        if (preferred[i] && rc_dtype_in(preferred[i], allowed))
            return preferred[i];
    allowed &= ~(rc_dtype_set)RC_NOT_A_TENSOR;
    return allowed ? (rc_dtype)__builtin_ctzll(allowed) : RC_NO_DTYPE;
}

/* While the opset is raised, an attribute such as Clip's `min` may have to become an input of the
 * first input's dtype, which may be unknown. CastLike does that, if the final opset has it. */
static rc_value *cast_like_first_input(const speller *speller, rc_term term)
{
    rc_match *m = speller->m;
    const rc_op *cast = &rc_ops[RC_OP_CastLike];
    int64_t opset = m->attempt->build_opset;
    if (m->attempt->rewriter->final_opset < cast->schemas->since)
        return NULL;
    if (opset < cast->schemas->since)
        m->attempt->build_opset = cast->schemas->since;
    rc_argument arguments[] = {{0, rc_fn_cast(m, term, rc_element_type(m, RC_F32))},
                               {1, speller->site->given[0]}};
    rc_term result = rc_build_op(m, cast, 0, arguments, RC_COUNT(arguments));
    m->attempt->build_opset = opset;
    return result->kind == RC_TERM_VALUE ? result->value : NULL;
}

static bool spell_input(speller *speller, int operand, size_t index, rc_term term)
{
    rc_match *m = speller->m;
    rc_value *value = term->kind == RC_TERM_VALUE ? term->value : NULL;
    if (!value) {
        if (speller->site->op->operands[operand].is_list_of_one && term->kind == RC_TERM_INT)
            term = rc_list(m, &term, 1);
        rc_dtype dtype = constant_dtype(speller, operand, term);
        value = dtype ? rc_value_of_term(m, term, dtype) : cast_like_first_input(speller, term);
        if (!value)
            return refuse(speller, operand,
                          dtype ? "is not a constant that its dtype can hold"
                                : "needs the dtype of another operand, which is unknown");
        if (!admit_value(speller, operand, value))
            return false;
    }
    speller->node->inputs[index] = (rc_use){.value = value, .node = speller->node};
    return true;
}

static bool spell_numbers(rc_match *m, rc_attribute *attribute, rc_term term)
{
    bool is_float = rc_item_type_of(attribute) == RC_ATTRIBUTE_FLOAT;
    if (term->kind == RC_TERM_DTYPE)
        term = rc_int(m, term->element_type);
    if (attribute->type == RC_ATTRIBUTE_INT && term->kind == RC_TERM_INT) {
        attribute->count = 1;
        attribute->ints = &term->integer.constant;
        return rc_dim_is_constant(term->integer);
    }
    const rc_tensor *tensor = rc_term_to_tensor(m, term, is_float ? RC_F32 : RC_I64);
    if (!tensor || tensor->rank != (attribute->type > RC_ATTRIBUTE_GRAPH) ||
        tensor->count > UINT32_MAX)
        return false;
    const void *numbers = rc_tensor_store(m->arena, tensor)->bytes;
    attribute->count = (uint32_t)tensor->count;
    if (is_float)
        attribute->floats = numbers;
    else
        attribute->ints = numbers;
    return true;
}

static bool spell_strings(rc_match *m, rc_attribute *attribute, rc_term term)
{
    const rc_tensor *tensor = rc_term_to_tensor(m, term, RC_STRING);
    if (!tensor || tensor->rank != (attribute->type == RC_ATTRIBUTE_STRINGS))
        return false;
    attribute->count = (uint32_t)tensor->count;
    attribute->strings = rc_tensor_store(m->arena, tensor)->bytes;
    return true;
}

static bool spell_tensor(rc_match *m, const rc_operand *operand, rc_attribute *attribute,
                         rc_term term)
{
    if (operand->is_list_of_one)
        term = rc_fn_reshape(m, term, rc_int(m, 1));
    const rc_tensor *tensor = rc_term_to_tensor(m, term, rc_term_natural_dtype(m, term));
    attribute->count = 1;
    attribute->tensors = RC_COPY(m->arena, const rc_tensor *, &tensor, 1);
    return tensor;
}

static bool spell_attribute(speller *speller, int operand, rc_term term)
{
    const rc_attribute *form = speller->site->schema->operands[operand].attribute;
    rc_attribute *attribute = &speller->node->attributes[speller->node->attribute_count++];
    *attribute = (rc_attribute){.name = form->name, .type = form->type};
    switch (form->type <= RC_ATTRIBUTE_STRINGS ? rc_item_type_of(form) : 0) {
    case RC_ATTRIBUTE_FLOAT:
    case RC_ATTRIBUTE_INT:
        return spell_numbers(speller->m, attribute, term);
    case RC_ATTRIBUTE_STRING:
        return spell_strings(speller->m, attribute, term);
    case RC_ATTRIBUTE_TENSOR:
        return spell_tensor(speller->m, &speller->site->op->operands[operand], attribute, term);
    case RC_ATTRIBUTE_GRAPH:
        attribute->count = speller->node->has_subgraphs = term->kind == RC_TERM_GRAPH;
        attribute->graphs = &term->graph;
        return attribute->count;
    default:
        return false;
    }
}

typedef struct input_term {
    int operand;
    rc_term term; /* NULL if it is omitted */
} input_term;

typedef RC_VECTOR(input_term) input_terms;

static bool place_inputs(const speller *speller, input_terms *inputs, int operand, rc_term term)
{
    rc_match *m = speller->m;
    const rc_form *form = &speller->site->schema->operands[operand];
    bool is_run = speller->site->op->operands[operand].is_variadic;
    size_t count = 1;
    if (is_run && (!rc_length(m, term, &count) || (!count && form->is_required)))
        return refuse(speller, operand, "is not a list of values");
    while (count && inputs->count < form->index + count)
        RC_PUSH(m->arena, inputs, (input_term){0});
    for (size_t i = 0; i < count; i++)
        inputs->items[form->index + i] = (input_term){operand, is_run ? rc_item(m, term, i) : term};
    return true;
}

/* Graph values are checked first, because the constants take their dtypes from them. */
static bool spell_inputs(speller *speller, const input_terms *inputs)
{
    speller->node->inputs = RC_NEW_ARRAY(speller->m->arena, rc_use, inputs->count);
    speller->node->input_count = (uint32_t)inputs->count;
    for (size_t i = 0; i < inputs->count; i++) {
        input_term input = inputs->items[i];
        if (input.term && input.term->kind == RC_TERM_VALUE &&
            !admit_value(speller, input.operand, input.term->value))
            return false;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        input_term input = inputs->items[i];
        if (input.term && !spell_input(speller, input.operand, i, input.term))
            return false;
    }
    return true;
}

/* An operand such as Cast's `to` may name a dtype that is newer than the opset. */
static bool admits_output_dtype(const speller *speller, int operand, rc_term term)
{
    const rc_site *site = speller->site;
    const rc_operand *named = &site->op->operands[operand];
    if (!named->sets_output_dtype || named->type != RC_OPERAND_DTYPE || allows_any_dtype(speller))
        return true;
    rc_term to = rc_normalize_operand(speller->m, site, operand, term);
    rc_dtype_set allowed = site->schema->dtypes[site->schema->outputs->type_variable];
    return (to->kind == RC_TERM_DTYPE && rc_dtype_in(to->element_type, allowed)) ||
           refuse(speller, operand, "cannot have that dtype");
}

bool rc_spell_operands(rc_match *m, const rc_site *site, rc_node *node)
{
    speller speller = {.m = m, .site = site, .node = node};
    input_term room[RC_FEW];
    input_terms inputs = {room, 0, RC_FEW};
    node->attributes = rc_alloc_raw(m->arena, site->op->operand_count, sizeof(rc_attribute));
    for (int i = 0; i < site->op->operand_count; i++) {
        rc_term term;
        if (!choose_term(&speller, i, &term))
            return false;
        if (!term)
            continue;
        if (site->schema->operands[i].spelling == RC_AS_INPUT) {
            if (!place_inputs(&speller, &inputs, i, term))
                return false;
        } else if (!spell_attribute(&speller, i, term)) {
            return refuse(&speller, i, "is not a constant that an attribute can hold");
        } else if (!admits_output_dtype(&speller, i, term)) {
            return false;
        }
    }
    return spell_inputs(&speller, &inputs);
}
