/* The Python expression for a primitive, from its `let pypto`.
 *
 * Only the text that a rule wrote is code, in which $0 to $9 are the inputs and $* is all of them.
 * Whatever it interpolates becomes a Python literal, since that may come from the model. */
#include <ctype.h>
#include <math.h>

#include "codegen/pypto/emitter.h"

typedef struct caller {
    rc_match *m;
    const rc_node *node;
    const rc_python *operands;
    rc_binding_power power; /* of the whole expression */
    rc_text text;
} caller;

static _Noreturn void refuse(const caller *c, const char *problem)
{
    rc_fail(rc_arena_context(c->m->arena), RC_ERROR_UNSUPPORTED, "%s became the primitive %s, %s",
            rc_node_describe(c->m->arena, c->node), c->node->op->name, problem);
}

/* Whether the form is one call, such as pypto.exp($0). */
static bool is_call(rc_str form)
{
    size_t i = 0;
    while (i < form.length &&
           (isalnum((unsigned char)form.bytes[i]) || strchr("._", form.bytes[i])))
        i++;
    if (!i || i == form.length || form.bytes[i] != '(')
        return false;
    for (int depth = 1; depth && ++i < form.length;)
        depth += (form.bytes[i] == '(') - (form.bytes[i] == ')');
    return i + 1 == form.length;
}

static rc_binding_power power_of(rc_str form)
{
    if (rc_str_is(form, "$0 + $1") || rc_str_is(form, "$0 - $1"))
        return RC_BINDS_SUM;
    if (rc_str_is(form, "$0 * $1") || rc_str_is(form, "$0 / $1"))
        return RC_BINDS_PRODUCT;
    return is_call(form) ? RC_BINDS_ATOM : RC_BINDS_UNKNOWN;
}

static void add_real(rc_text *text, double number, bool is_f32)
{
    if (!isfinite(number))
        rc_text_printf(text, "float(\"%f\")", number);
    else /* the short form of a number near FLT_MAX could round to infinity */
        rc_text_real(text, number, is_f32 && fabs(number) < 1e38);
}

static void add_number(rc_text *text, const rc_tensor *tensor)
{
    double number;
    rc_tensor_read_reals(text->arena, tensor, 0, 1, &number);
    if (rc_dtype_is_float(tensor->dtype))
        add_real(text, number, true);
    else
        rc_text_printf(text, "%jd", (intmax_t)number);
}

static void add_dtype(caller *c, rc_dtype dtype)
{
    if (!rc_pypto_dtype(dtype))
        refuse(c, "which needs a dtype that PyPTO lacks");
    rc_text_printf(&c->text, "pypto.%s", rc_pypto_dtype(dtype));
}

static void add_operand(caller *c, size_t index, bool is_argument)
{
    const rc_value *value = rc_node_input(c->node, index);
    if (!value) {
        rc_text_printf(&c->text, "None");
    } else if (!rc_is_literal(value)) {
        rc_python operand = c->operands[index];
        bool is_infix = c->power == RC_BINDS_SUM || c->power == RC_BINDS_PRODUCT;
        rc_binding_power needed = is_infix ? c->power + (index > 0) : RC_BINDS_ATOM;
        rc_text_printf(&c->text, is_argument || operand.power >= needed ? "%s" : "(%s)",
                       operand.text);
    } else if (value->fact.dtype != RC_F32 && value->fact.dtype != RC_I32 && is_argument) {
        /* A function takes a bare number for an f32 or an i32. */
        rc_text_printf(&c->text, "pypto.Element(");
        add_dtype(c, value->fact.dtype);
        rc_text_printf(&c->text, ", ");
        add_number(&c->text, value->fact.tensor);
        rc_text_printf(&c->text, ")");
    } else {
        add_number(&c->text, value->fact.tensor);
    }
}

/* Whether the placeholder at `at` is a whole argument of a call, or a whole item of a list. */
static bool stands_alone(rc_str code, size_t at)
{
    size_t start = at;
    while (start && code.bytes[start - 1] == ' ')
        start--;
    return start && strchr("([,", code.bytes[start - 1]) && at + 2 < code.length &&
           strchr(")],", code.bytes[at + 2]);
}

static void add_code(caller *c, rc_str code)
{
    for (size_t i = 0; i < code.length; i++) {
        int next = i + 1 < code.length ? code.bytes[i + 1] : 0;
        if (code.bytes[i] != '$') {
            rc_text_add(&c->text, (rc_str){code.bytes + i, 1});
        } else if (next == '*') {
            for (size_t j = 0; j < c->node->input_count; j++) {
                rc_text_printf(&c->text, "%s", j ? ", " : "");
                add_operand(c, j, true);
            }
            i++;
        } else if (next >= '0' && next <= '9') {
            add_operand(c, (size_t)(next - '0'), stands_alone(code, i));
            i++;
        } else {
            refuse(c, "whose `let pypto` has a $ that is none of $0 to $9 and $*");
        }
    }
}

static void add_literal(caller *c, rc_term term)
{
    size_t count;
    term = rc_term_contents(c->m, term);
    if (term->kind == RC_TERM_NONE) {
        rc_text_printf(&c->text, "None");
    } else if (term->kind == RC_TERM_BOOL) {
        rc_text_printf(&c->text, term->truth ? "True" : "False");
    } else if (term->kind == RC_TERM_INT && rc_dim_is_constant(term->integer)) {
        rc_text_printf(&c->text, "%jd", (intmax_t)term->integer.constant);
    } else if (term->kind == RC_TERM_REAL) {
        add_real(&c->text, term->real, term->dtype && term->dtype != RC_F64);
    } else if (term->kind == RC_TERM_STRING) {
        rc_text_json(&c->text, term->string);
    } else if (term->kind == RC_TERM_DTYPE) {
        add_dtype(c, term->element_type);
    } else if (rc_length(c->m, term, &count)) {
        rc_text_printf(&c->text, "[");
        for (size_t i = 0; i < count; i++) {
            rc_text_printf(&c->text, "%s", i ? ", " : "");
            add_literal(c, rc_item(c->m, term, i));
        }
        rc_text_printf(&c->text, "]");
    } else {
        refuse(c, "whose `let pypto` interpolates something that is not a constant");
    }
}

static void add_piece(caller *c, rc_term term)
{
    if (term->kind == RC_TERM_STRING && term->pieces)
        for (size_t i = 0; i < term->pieces->list.count; i++)
            add_piece(c, term->pieces->list.items[i]);
    else if (term->kind == RC_TERM_STRING && term->is_code)
        add_code(c, term->string);
    else
        add_literal(c, term);
}

/* Without a `let pypto`, the primitive's `call` is given all its inputs. */
static rc_term form_of(const caller *c, rc_rewriter *rewriter, rc_node *node)
{
    rc_match *m = c->m;
    rc_check_primitive(rewriter, node, NULL, 0);
    rc_term form = rc_exported(rewriter, "pypto"), call = rc_exported(rewriter, "call");
    if (form->kind == RC_TERM_STRING)
        return form;
    int operands = node->op->operand_count; /* attributes come last */
    if (call->kind != RC_TERM_STRING ||
        (operands && node->schema->operands[operands - 1].attribute))
        refuse(c, "which names no PyPTO call; give it one, as in let pypto = \"pypto.exp($0)\"");
    return rc_interpolate(m, (rc_term[]){rc_string(m, "pypto."), call, rc_string(m, "($*)")}, 3);
}

rc_python rc_pypto_call(rc_arena *arena, const rc_kernel *kernel, rc_node *node,
                        const rc_python *operands)
{
    rc_match m = {.arena = arena, .symbols = kernel->model->symbols};
    caller c = {&m, node, operands, .text.arena = arena};
    rc_term form = form_of(&c, kernel->rewriter, node);
    c.power = power_of(form->string);
    add_piece(&c, form);
    return (rc_python){rc_text_string(&c.text), c.power};
}
