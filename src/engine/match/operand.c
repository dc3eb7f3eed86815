/* Reading a node's operands, whether they are inputs or attributes. */
#include "engine/match/attempt.h"
#include "engine/term/array.h"

enum { LONG_RUN = 16 };

static rc_term list_of_inputs(rc_match *m, rc_spelled spelled)
{
    rc_term *items, list = rc_new_list(m, RC_NO_DTYPE, spelled.input_count, &items);
    for (size_t i = 0; i < spelled.input_count; i++)
        items[i] = rc_term_of_value(m, spelled.inputs[i].value);
    return list;
}

static rc_term run_of(rc_match *m, const rc_site *site, rc_spelled spelled)
{
    if (site != m->attempt->root || spelled.input_count < LONG_RUN)
        return list_of_inputs(m, spelled);
    rc_matcher *matcher = m->attempt->rewriter->matcher;
    if (!matcher->run) {
        rc_arena_clear(matcher->run_arena);
        matcher->run = list_of_inputs(&(rc_match){.arena = matcher->run_arena}, spelled);
    }
    return matcher->run;
}

static bool is_empty(rc_match *m, rc_term term)
{
    return rc_compare_dims(m, rc_size_of(m, term), RC_EQ, rc_dim_of(0)) == RC_TRUE;
}

static bool has_later_outputs(const rc_node *node)
{
    for (size_t i = 1; node && i < node->output_count; i++)
        if (node->outputs[i])
            return true;
    return false;
}

rc_term rc_implied_operand(rc_match *m, const rc_site *site, int operand)
{
    const rc_operand *named = &site->op->operands[operand];
    /* An old BatchNormalization is training if it has more than one output. */
    if (site->op->id == RC_OP_BatchNormalization && strcmp(named->name, "training_mode") == 0)
        return has_later_outputs(site->node) ? rc_int(m, 1) : NULL;
    return named->implied ? rc_string(m, named->implied) : NULL;
}

/* rc_node_operand, without a search among the spellings where this version's is the only one. */
static inline rc_spelled find_operand(const rc_site *site, int operand)
{
    const rc_node *node = site->node;
    const rc_op *op = site->op;
    const rc_form *form = &site->schema->operands[operand];
    if (form->spelling == RC_AS_INPUT && op->operands[operand].is_variadic &&
        form->index < node->input_count)
        return (rc_spelled){&node->inputs[form->index], node->input_count - form->index, NULL};
    if (form->spelling != RC_AS_ATTRIBUTE || op->operands[operand].old_name ||
        op->schemas[op->schema_count - 1].operands[operand].spelling == RC_AS_INPUT)
        return rc_node_operand(node, operand);
    for (size_t i = 0; i < node->attribute_count; i++)
        if (rc_str_equal(node->attributes[i].name, form->attribute->name))
            return (rc_spelled){.attribute = &node->attributes[i]};
    return (rc_spelled){0};
}

rc_term rc_given_operand(rc_match *m, const rc_site *site, int operand)
{
    if (!site->node)
        return site->given[operand];
    rc_value *input = rc_usual_input(site, operand);
    if (input)
        return rc_term_of_value(m, input);
    rc_spelled spelled = find_operand(site, operand < 2 ? operand ^ site->is_swapped : operand);
    if (site->op->operands[operand].is_variadic)
        return run_of(m, site, spelled);
    if (!spelled.inputs && !spelled.attribute)
        return site->schema->operands[operand].spelling == RC_NOT_IN_VERSION
                   ? rc_implied_operand(m, site, operand)
                   : NULL;
    rc_term term = spelled.inputs ? rc_term_of_value(m, spelled.inputs->value)
                                  : rc_term_of_attribute(m, spelled.attribute);
    return site->op->operands[operand].empty_means_absent && is_empty(m, term) ? NULL : term;
}

/* The number of axes that the site's axes count within, or RC_NO_RANK. */
__attribute__((noinline)) static int64_t axis_range(rc_match *m, const rc_site *site,
                                                    const rc_operand *axes, size_t count)
{
    rc_term first = rc_given_operand(m, site, 0);
    int64_t rank = RC_NO_RANK;
    if (first && site->op->operands->is_variadic && first->kind == RC_TERM_LIST) {
        for (size_t i = 0; i < first->list.count; i++)
            if (rc_term_int(m, rc_rank(m, first->list.items[i]), &rank))
                return rank;
        return RC_NO_RANK;
    }
    if (!first || axes->names_axis_of_items || !rc_term_int(m, rc_rank(m, first), &rank))
        return RC_NO_RANK;
    return axes->names_new_axes ? rank + (int64_t)count : rank;
}

/* Counts from the front, if the rank is known. The axis is one of `count` in the operand. */
static inline rc_term normalize_axis(rc_match *m, const rc_site *site, const rc_operand *operand,
                                     rc_term axis, size_t count)
{
    int64_t number;
    if (!rc_term_int(m, axis, &number))
        return axis;
    if (number < 0) {
        int64_t range = axis_range(m, site, operand, count);
        number += range != RC_NO_RANK && number >= -range ? range : 0;
    }
    return rc_int(m, number);
}

static rc_term normalize_axes(rc_match *m, const rc_site *site, const rc_operand *operand,
                              rc_term term)
{
    int64_t number;
    rc_term given = rc_term_contents(m, term);
    /* ONNX Runtime takes a scalar for a list of one. */
    given = rc_term_int(m, given, &number) ? rc_list(m, &given, 1) : rc_term_items(m, given);
    if (given->kind != RC_TERM_LIST)
        return term;
    size_t count = given->list.count;
    rc_term *axes, list = rc_new_list(m, RC_NO_DTYPE, count, &axes);
    for (size_t i = 0; i < count; i++) {
        if (!rc_term_int(m, given->list.items[i], &number))
            return term;
        axes[i] = normalize_axis(m, site, operand, given->list.items[i], count);
    }
    if (operand->empty_is_ambiguous && !count)
        return rc_unknown(m);
    return operand->is_unordered && count > 1 ? rc_fn_sort(m, list) : list;
}

/* An integer operand that is an input may be a scalar or a list of one. */
static rc_term sole_number(rc_match *m, rc_term term)
{
    const int64_t *numbers;
    size_t count;
    if (term->kind == RC_TERM_VALUE && rc_term_ints(m, term, &numbers, &count) && count == 1)
        return rc_int(m, numbers[0]);
    return term;
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* An equation without an arrow gives the letters that occur once, in alphabetical order. */
static void add_implicit_output(rc_text *equation)
{
    int counts[128] = {0};
    for (size_t i = 0; i < equation->length; i++)
        counts[equation->bytes[i] & 127]++;
    if (counts['>'])
        return;
    rc_text_add(equation, rc_str_of(counts['.'] ? "->..." : "->"));
    for (int c = 'A'; c <= 'z'; c++)
        if (is_letter((char)c) && counts[c] == 1)
            rc_text_printf(equation, "%c", c);
}

/* Letters are renamed in order of appearance, so that a pattern needs one spelling. */
static rc_term normalize_equation(rc_match *m, rc_str given)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    rc_text equation = {.arena = m->arena};
    for (size_t i = 0; i < given.length; i++)
        if (given.bytes[i] != ' ')
            rc_text_add(&equation, (rc_str){&given.bytes[i], 1});
    add_implicit_output(&equation);

    char renamed[128] = {0};
    for (size_t i = 0, seen = 0; i < equation.length; i++) {
        if (!is_letter(equation.bytes[i]))
            continue;
        char *letter = &renamed[equation.bytes[i] & 127];
        if (!*letter)
            *letter = letters[seen++];
        equation.bytes[i] = *letter;
    }
    return rc_term_of_string(m, rc_text_str(&equation));
}

rc_term rc_normalize_operand(rc_match *m, const rc_site *site, int operand, rc_term term)
{
    int64_t number;
    const rc_operand *named = &site->op->operands[operand];
    switch (named->type) {
    case RC_OPERAND_INT:
        if (named->is_flag && rc_term_int(m, term, &number))
            return rc_int(m, number != 0);
        return sole_number(m, term);
    case RC_OPERAND_AXIS:
        return normalize_axis(m, site, named, sole_number(m, term), 1);
    case RC_OPERAND_AXES:
        return normalize_axes(m, site, named, term);
    case RC_OPERAND_DTYPE:
        if (!rc_term_int(m, term, &number))
            return term;
        return number ? rc_element_type(m, number == (int)number ? (int)number : 0) : rc_none(m);
    case RC_OPERAND_STRING:
        return named->is_equation && term->kind == RC_TERM_STRING
                   ? normalize_equation(m, term->string)
                   : term;
    default:
        return term;
    }
}

/* Not inlined, so that the usual case of take_operand has no registers to save. */
__attribute__((noinline)) static rc_term read_operand(rc_match *m, const rc_site *site, int operand)
{
    rc_term given = rc_given_operand(m, site, operand);
    rc_term term = given ? given : rc_default_operand(m, site, operand);
    bool is_normal =
        site->op->operands[operand].type == RC_OPERAND_TENSOR || term->kind == RC_TERM_NONE;
    return is_normal ? term : rc_normalize_operand(m, site, operand, term);
}

rc_term rc_read_operand(rc_match *m, const rc_site *site, const char *name)
{
    int operand = rc_op_operand(site->op, name);
    return operand < 0 ? rc_none(m) : read_operand(m, site, operand);
}

static inline void mention(rc_site *site, int slot)
{
    site->mentioned |= (uint64_t)1 << slot;
}

void rc_mention(rc_site *site, int slot)
{
    mention(site, slot);
}

static inline rc_term take_operand(rc_match *m, rc_site *site, int slot)
{
    mention(site, slot);
    rc_value *input =
        site->op->operands[slot].type == RC_OPERAND_TENSOR ? rc_usual_input(site, slot) : NULL;
    return input ? rc_term_of_value(m, input) : read_operand(m, site, slot);
}

rc_term rc_operand_at(rc_match *m, rc_site *site, int slot)
{
    return take_operand(m, site, slot);
}

rc_term rc_bind_operand(rc_match *m, const char *name, rc_site *site, int slot)
{
    if (m->attempt->inquiry)
        return rc_bind(m, name, rc_operand_at(m, site, slot));
    return take_operand(m, site, slot);
}

rc_term rc_operand_of(rc_match *m, rc_site *site, const char *name)
{
    int operand = rc_op_operand(site->op, name);
    return operand < 0 ? rc_unknown(m) : rc_operand_at(m, site, operand);
}

/* `none` matches an absent input even if that reads as a default, as a Conv's bias does. */
static bool is_absent_input(rc_match *m, const rc_site *site, int operand, rc_term wanted)
{
    return wanted->kind == RC_TERM_NONE && site->op->operands[operand].type == RC_OPERAND_TENSOR &&
           !rc_given_operand(m, site, operand);
}

bool rc_operand_is(rc_match *m, rc_site *site, int slot, rc_term wanted)
{
    mention(site, slot);
    bool is_same_value = wanted->kind == RC_TERM_VALUE &&
                         site->op->operands[slot].type == RC_OPERAND_TENSOR &&
                         rc_usual_input(site, slot) == wanted->value;
    bool matches = is_same_value || is_absent_input(m, site, slot, wanted) ||
                   rc_input_is(m, site->node, read_operand(m, site, slot),
                               rc_normalize_operand(m, site, slot, wanted));
    m->attempt->steps += matches;
    return matches;
}

bool rc_is_default(rc_match *m, const rc_site *site, int operand, rc_term term)
{
    rc_term fallback = rc_default_operand(m, site, operand);
    if (term == fallback && term->kind == RC_TERM_INT) /* small ones are shared */
        return true;
    if (site->op->operands[operand].sets_output_dtype &&
        rc_term_natural_dtype(m, term) != fallback->dtype)
        return false;
    return rc_input_is(m, site->node, rc_normalize_operand(m, site, operand, term),
                       rc_normalize_operand(m, site, operand, fallback));
}

static bool is_mentioned(const rc_site *site, int operand)
{
    return site->mentioned >> operand & 1;
}

bool rc_others_are_default(rc_match *m, rc_site *site)
{
    for (int i = 0; i < site->op->operand_count; i++) {
        rc_term given = is_mentioned(site, i) ? NULL : rc_given_operand(m, site, i);
        if (given && !rc_is_default(m, site, i, given))
            return false;
    }
    return true;
}

rc_term rc_others(rc_match *m, rc_site *site)
{
    /* From one opset to the next, leaving an operand out may come to mean something else. */
    bool spells_defaults = m->attempt->opset != m->attempt->build_opset;
    rc_argument *arguments = RC_NEW_ARRAY(m->arena, rc_argument, site->op->operand_count);
    size_t count = 0;
    for (int i = 0; i < site->op->operand_count; i++) {
        if (is_mentioned(site, i))
            continue;
        rc_term term = rc_given_operand(m, site, i);
        if (!term && spells_defaults && site->schema->operands[i].attribute &&
            site->schema->operands[i].attribute->count)
            term = rc_default_operand(m, site, i);
        if (term)
            arguments[count++] = (rc_argument){i, rc_normalize_operand(m, site, i, term)};
    }
    return RC_TERM(m, RC_TERM_BUNDLE,
                   .bundle = RC_COPY(m->arena, struct rc_bundle,
                                     (&(struct rc_bundle){arguments, count, site->op, site}), 1));
}
