/* Terms as text, for messages. */
#include "model/graph/print.h"
#include "engine/term/term.h"
#include "model/ops/signature.h"

enum { MAX_PRINTED_ITEMS = 12 };

static void print_rows(rc_match *m, rc_term rows, size_t length, rc_text *text)
{
    rc_text_printf(text, "[");
    for (size_t i = 0; i < length && i < MAX_PRINTED_ITEMS; i++) {
        rc_text_printf(text, "%s", i ? ", " : "");
        rc_term_print(m, rc_item(m, rows, i), text);
    }
    rc_text_printf(text, length > MAX_PRINTED_ITEMS ? ", ...]" : "]");
}

static void print_tensor(rc_match *m, rc_term term, rc_text *text)
{
    if (term->tensor->count && term->tensor->count <= MAX_PRINTED_ITEMS) {
        rc_tensor_print(term->tensor, text);
        return;
    }
    rc_term_print(m, rc_dtype_of(m, term), text);
    rc_term_print(m, rc_shape(m, term), text);
}

static void print_value(rc_match *m, rc_term term, rc_text *text)
{
    const rc_value *value = term->value;
    rc_term contents = rc_term_contents(m, term);
    if (contents->kind != RC_TERM_UNKNOWN && rc_fact_count(&value->fact) <= RC_MAX_ELEMENTS) {
        rc_term_print(m, contents, text);
        return;
    }
    if (value->name.length)
        rc_text_printf(text, "%s: ", rc_printable(m->arena, value->name));
    rc_fact_print(m->symbols, &value->fact, text);
}

static void print_bundle(rc_match *m, rc_term bundle, rc_text *text)
{
    rc_text_printf(text, "(");
    for (size_t i = 0; i < bundle->bundle->count; i++) {
        const rc_argument *argument = &bundle->bundle->arguments[i];
        rc_text_printf(text, "%s%s = ", i ? ", " : "",
                       bundle->bundle->op->operands[argument->slot].name);
        rc_term_print(m, argument->term, text);
    }
    rc_text_printf(text, ")");
}

void rc_term_print(rc_match *m, rc_term term, rc_text *text)
{
    switch (term->kind) {
    case RC_TERM_UNKNOWN:
        rc_text_printf(text, "?");
        break;
    case RC_TERM_NONE:
        rc_text_printf(text, "none");
        break;
    case RC_TERM_BOOL:
        rc_text_printf(text, term->truth ? "true" : "false");
        break;
    case RC_TERM_INT:
        rc_dim_print(m->symbols, term->integer, text);
        break;
    case RC_TERM_REAL:
        rc_text_real(text, term->real, term->dtype && term->dtype != RC_F64);
        break;
    case RC_TERM_STRING:
        rc_text_json(text, term->string);
        break;
    case RC_TERM_DTYPE:
        if (rc_dtype_name(term->element_type))
            rc_text_printf(text, "%s", rc_dtype_name(term->element_type));
        else
            rc_text_printf(text, "dtype %d", (int)term->element_type);
        break;
    case RC_TERM_LIST:
        print_rows(m, term, term->list.count, text);
        break;
    case RC_TERM_TENSOR:
        print_tensor(m, term, text);
        break;
    case RC_TERM_VALUE:
        print_value(m, term, text);
        break;
    case RC_TERM_BUNDLE:
        print_bundle(m, term, text);
        break;
    case RC_TERM_GRAPH:
        rc_text_printf(text, "a subgraph");
        break;
    case RC_TERM_CHIP:
        rc_text_printf(text, "%s", term->chip->name);
        break;
    }
}

rc_term rc_interpolate(rc_match *m, const rc_term *pieces, size_t count)
{
    rc_text text = {.arena = m->arena};
    for (size_t i = 0; i < count; i++) {
        if (pieces[i]->kind == RC_TERM_STRING)
            rc_text_add(&text, pieces[i]->string);
        else
            rc_term_print(m, pieces[i], &text);
    }
    return RC_TERM(m, RC_TERM_STRING, .string = rc_text_str(&text),
                   .pieces = rc_list(m, pieces, count));
}
