/* The PyPTO expression for each primitive of rules/ascend. */
#include <math.h>

#include "codegen/pypto/emitter.h"

/* In a form, $0 to $9 are inputs and $* is all of them; $a is the attribute `axis`, $i and $j the
 * axes of a swap, $o a window's offsets, $f a matmul's flips and $m a cast's mode; and $s and $d
 * are the result's shape and dtype. */
typedef struct call {
    const char *primitive, *form;
    rc_binding_power power;
} call;

#define CALL(primitive, form)                   \
    {                                           \
        primitive, "pypto." form, RC_BINDS_ATOM \
    }

static const call calls[] = {
    {"TileAdd", "$0 + $1", RC_BINDS_SUM},
    {"TileSub", "$0 - $1", RC_BINDS_SUM},
    {"TileMul", "$0 * $1", RC_BINDS_PRODUCT},
    {"TileDiv", "$0 / $1", RC_BINDS_PRODUCT},
    CALL("Convert", "cast($0, $d$m)"),
    CALL("Copy", "clone($0)"),
    CALL("Identity", "reshape($0, $s)"),
    CALL("Join", "concat([$*], $a)"),
    CALL("Largest", "amax($0, $a, True)"),
    CALL("Product", "matmul($0, $1, $d$f)"),
    CALL("RunningTotal", "cumsum($0, $a)"),
    CALL("Select", "where($*)"),
    CALL("Smallest", "amin($0, $a, True)"),
    CALL("Spread", "expand_clone($0, $s)"),
    CALL("Swap", "transpose($0, $i, $j)"),
    CALL("Take", "index_select($0, 0, $1)"),
    CALL("TileAbs", "abs($0)"),
    CALL("TileCeil", "ceil($0)"),
    CALL("TileEq", "eq($*)"),
    CALL("TileExp", "exp($0)"),
    CALL("TileFloor", "floor($0)"),
    CALL("TileGe", "ge($*)"),
    CALL("TileGt", "gt($*)"),
    CALL("TileLe", "le($*)"),
    CALL("TileLog", "log($0)"),
    CALL("TileLt", "lt($*)"),
    CALL("TileMax", "maximum($*)"),
    CALL("TileMin", "minimum($*)"),
    CALL("TileNe", "ne($*)"),
    CALL("TileNeg", "neg($0)"),
    CALL("TilePow", "pow($*)"),
    CALL("TileReciprocal", "reciprocal($0)"),
    CALL("TileRelu", "relu($0)"),
    CALL("TileRound", "round($0)"),
    CALL("TileSqrt", "sqrt($0)"),
    CALL("Total", "sum($0, $a, True)"),
    CALL("View", "reshape($0, $s)"),
    CALL("Window", "view($0, $s, [$o])"),
};

typedef struct caller {
    const call *call;
    const rc_node *node;
    const rc_python *operands;
    rc_text text;
} caller;

static intmax_t attribute_of(const rc_node *node, const char *name)
{
    const rc_attribute *attribute = rc_node_attribute(node, name);
    return attribute ? attribute->ints[0] : 0;
}

static void add_number(rc_text *text, const rc_tensor *tensor)
{
    double number;
    rc_tensor_read_reals(text->arena, tensor, 0, 1, &number);
    if (!rc_dtype_is_float(tensor->dtype))
        rc_text_printf(text, "%jd", (intmax_t)number);
    else /* the short form of a number near FLT_MAX could round to infinity */
        rc_text_real(text, number, fabs(number) < 1e38);
}

static void add_operand(caller *c, size_t index)
{
    const rc_value *value = c->node->inputs[index].value;
    bool is_infix = c->call->power != RC_BINDS_ATOM;
    if (!rc_is_literal(value)) {
        rc_python operand = c->operands[index];
        bool is_loose = is_infix && operand.power < c->call->power + (index > 0);
        rc_text_printf(&c->text, is_loose ? "(%s)" : "%s", operand.text);
    } else if (value->fact.dtype != RC_F32 && value->fact.dtype != RC_I32 && !is_infix) {
        /* A function takes a bare number for an f32 or an i32. */
        rc_text_printf(&c->text, "pypto.Element(pypto.%s, ", rc_spell_dtype(value)->pypto);
        add_number(&c->text, value->fact.tensor);
        rc_text_printf(&c->text, ")");
    } else {
        add_number(&c->text, value->fact.tensor);
    }
}

static void add_offsets(caller *c)
{
    for (int axis = 0; axis < c->node->outputs[0]->fact.rank; axis++)
        rc_text_printf(&c->text, "%s%jd", axis ? ", " : "",
                       axis == attribute_of(c->node, "axis") ? attribute_of(c->node, "start") : 0);
}

static void add_placeholder(caller *c, char letter)
{
    const rc_node *node = c->node;
    const rc_value *result = node->outputs[0];
    switch (letter) {
    case '*':
        for (size_t i = 0; i < node->input_count; i++) {
            rc_text_printf(&c->text, "%s", i ? ", " : "");
            add_operand(c, i);
        }
        break;
    case 'a':
    case 'i':
    case 'j':
        rc_text_printf(&c->text, "%jd",
                       attribute_of(node, letter == 'a' ? "axis" : (char[]){letter, '\0'}));
        break;
    case 'o':
        add_offsets(c);
        break;
    case 'f':
        rc_text_printf(&c->text, "%s%s", attribute_of(node, "flip_a") ? ", a_trans=True" : "",
                       attribute_of(node, "flip_b") ? ", b_trans=True" : "");
        break;
    case 'm': /* left to itself, the wheel rounds to the nearest integer */
        if (rc_dtype_is_float(node->inputs[0].value->fact.dtype) &&
            rc_dtype_is_integer(result->fact.dtype))
            rc_text_printf(&c->text, ", pypto.CastMode.CAST_TRUNC");
        break;
    case 's':
        rc_add_shape(&c->text, &result->fact, "");
        break;
    case 'd':
        rc_text_printf(&c->text, "pypto.%s", rc_spell_dtype(result)->pypto);
        break;
    default:
        add_operand(c, (size_t)(letter - '0'));
    }
}

rc_python rc_pypto_call(rc_arena *arena, const rc_node *node, const rc_python *operands)
{
    caller c = {.node = node, .operands = operands, .text.arena = arena};
    for (size_t i = 0; i < RC_COUNT(calls) && !c.call; i++)
        if (strcmp(calls[i].primitive, node->op->name) == 0)
            c.call = &calls[i];
    if (!c.call)
        rc_fail(rc_arena_context(arena), RC_ERROR_UNSUPPORTED,
                "%s became the primitive %s, for which there is no PyPTO call",
                rc_node_describe(arena, node), node->op->name);
    for (const char *form = c.call->form; *form; form++)
        if (*form == '$')
            add_placeholder(&c, *++form);
        else
            rc_text_add(&c.text, (rc_str){form, 1});
    return (rc_python){rc_text_string(&c.text), c.call->power};
}
