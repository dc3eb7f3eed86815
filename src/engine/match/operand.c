/* Reading a node's operands, whether they are inputs or attributes. */
#include "engine/match/attempt.h"

enum { LONG_RUN = 16 };

static rc_term list_of_inputs(rc_match *m, rc_spelled spelled)
{
    rc_term *items = rc_alloc_raw(m->arena, spelled.input_count, sizeof(rc_term));
    for (size_t i = 0; i < spelled.input_count; i++)
        items[i] = rc_term_of_value(m, spelled.inputs[i].value);
    return rc_term_of_items(m, items, spelled.input_count);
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
    return rc_term_truth(m, rc_compare(m, rc_size(m, term), RC_EQ, rc_int(m, 0))) == RC_TRUE;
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

rc_term rc_given_operand(rc_match *m, const rc_site *site, int operand)
{
    if (!site->node)
        return site->given[operand];
    rc_spelled spelled =
        rc_node_operand(site->node, operand < 2 ? operand ^ site->is_swapped : operand);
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
static int64_t axis_range(rc_match *m, const rc_site *site, const rc_operand *axes, size_t count)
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
static rc_term normalize_axis(rc_match *m, const rc_site *site, const rc_operand *operand,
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
    const int64_t *numbers;
    int64_t number;
    size_t count = 1;
    if (rc_term_int(m, term, &number)) /* ONNX Runtime takes a scalar for a list of one */
        numbers = &number;
    else if (!rc_term_ints(m, term, &numbers, &count))
        return term;
    rc_term *axes = RC_NEW_ARRAY(m->arena, rc_term, count);
    for (size_t i = 0; i < count; i++)
        axes[i] = normalize_axis(m, site, operand, rc_int(m, numbers[i]), count);
    rc_term list = rc_term_of_items(m, axes, count);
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

static rc_term read_operand(rc_match *m, const rc_site *site, int operand)
{
    rc_term given = rc_given_operand(m, site, operand);
    return rc_normalize_operand(m, site, operand,
                                given ? given : rc_default_operand(m, site, operand));
}

rc_term rc_read_operand(rc_match *m, const rc_site *site, const char *name)
{
    int operand = rc_op_operand(site->op, name);
    return operand < 0 ? rc_none(m) : read_operand(m, site, operand);
}

static int mention(rc_site *site, const char *name)
{
    int operand = rc_op_operand(site->op, name);
    if (operand >= 0)
        site->mentioned |= (uint64_t)1 << operand;
    return operand;
}

rc_term rc_operand_of(rc_match *m, rc_site *site, const char *name)
{
    int operand = mention(site, name);
    return operand < 0 ? rc_unknown(m) : read_operand(m, site, operand);
}

/* `none` matches an absent input even if that reads as a default, as a Conv's bias does. */
static bool is_absent_input(rc_match *m, const rc_site *site, int operand, rc_term wanted)
{
    return wanted->kind == RC_TERM_NONE && site->op->operands[operand].type == RC_OPERAND_TENSOR &&
           !rc_given_operand(m, site, operand);
}

bool rc_operand_is(rc_match *m, rc_site *site, const char *name, rc_term wanted)
{
    int operand = mention(site, name);
    bool matches = operand >= 0 && (is_absent_input(m, site, operand, wanted) ||
                                    rc_input_is(m, site->node, read_operand(m, site, operand),
                                                rc_normalize_operand(m, site, operand, wanted)));
    m->attempt->steps += matches;
    return matches;
}

bool rc_is_default(rc_match *m, const rc_site *site, int operand, rc_term term)
{
    rc_term fallback = rc_default_operand(m, site, operand);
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
            arguments[count++] =
                (rc_argument){site->op->operands[i].name, rc_normalize_operand(m, site, i, term)};
    }
    return RC_TERM(m, RC_TERM_BUNDLE,
                   .bundle = RC_COPY(m->arena, struct rc_bundle,
                                     (&(struct rc_bundle){arguments, count, site}), 1));
}
