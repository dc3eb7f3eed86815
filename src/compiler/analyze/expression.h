/* From phrases to typed trees: expressions, nodes and patterns, which call one another. */
#ifndef RC_COMPILER_ANALYZE_EXPRESSION_H
#define RC_COMPILER_ANALYZE_EXPRESSION_H

#include "compiler/analyze/scope.h"

/* The bits of a `mode`, which says where an expression stands. */
enum {
    RC_MAY_BUILD = 1,
    RC_ELEMENTWISE = 2,
    RC_IN_SHAPE = 4, /* of a test's input, where a new name is a dimension */
    RC_IN_PATTERN = 8
};

rc_expr *rc_expr_new(rc_analyzer *a, rc_expr_kind kind, rc_expr_type type, rc_place place,
                     size_t count);
rc_expr *rc_expr_invalid(rc_analyzer *a, rc_place place);
/* A tree with one item, and its type. */
rc_expr *rc_expr_around(rc_analyzer *a, rc_expr_kind kind, rc_expr *item);
rc_expr *rc_expr_of_variable(rc_analyzer *a, const rc_variable *variable, rc_place place);
/* `body`, where the variable has that value. */
rc_expr *rc_expr_let(rc_analyzer *a, const rc_variable *variable, rc_expr *value, rc_expr *body);
/* The length of a list that is written out with no splice; else 0. */
size_t rc_plain_length(const rc_expr *list);
/* list[index] */
rc_expr *rc_expr_item(rc_analyzer *a, const rc_expr *list, size_t index);
/* list[:count] */
rc_expr *rc_expr_first_items(rc_analyzer *a, const rc_expr *list, size_t count);
/* Gives a tree the needs of its items, and makes it a pattern if one of them is. */
rc_expr *rc_expr_inherit(rc_expr *expr);

rc_expr *rc_analyze_expression(rc_analyzer *a, rc_phrase phrase, unsigned mode);
/* The same for an item of a list, which may be spliced. */
rc_expr *rc_analyze_item(rc_analyzer *a, rc_phrase phrase, unsigned mode);
rc_expr *rc_analyze_condition(rc_analyzer *a, rc_phrase phrase, unsigned mode);
/* A test's input, such as `x: f32[2]`; in test.c. Meeting the same syntax again gives the same
 * input. */
rc_expr *rc_analyze_input(rc_analyzer *a, rc_phrase typed);

/* ---- subscript.c and comprehension.c ---- */

rc_expr *rc_analyze_subscript(rc_analyzer *a, rc_phrase phrase, unsigned mode);
rc_expr *rc_analyze_comprehension(rc_analyzer *a, rc_phrase phrase, unsigned mode);

/* ---- atom.c ---- */

rc_expr *rc_analyze_number(rc_analyzer *a, const rc_syntax *number, bool is_negative);
rc_expr *rc_analyze_string(rc_analyzer *a, rc_phrase string);
/* `true`, `f32`, `opset` and their like. NULL for any other name. */
rc_expr *rc_builtin_value(rc_analyzer *a, const rc_syntax *name);
/* Our spelling of a word from numpy or Python, such as `float32`, if that is of this type. */
const char *rc_translate_word(const char *name, rc_expr_type type);
rc_expr *rc_analyze_name(rc_analyzer *a, rc_phrase name, unsigned mode);

/* ---- function.c ---- */

rc_expr *rc_analyze_function(rc_analyzer *a, rc_phrase call, rc_phrase callee, unsigned mode);
rc_expr *rc_analyze_field(rc_analyzer *a, rc_phrase field, unsigned mode);
bool rc_is_builtin_field(const char *name);
void rc_add_field(rc_analyzer *a, rc_field_set *set, const char *name);

/* ---- types.c ---- */

const char *rc_type_name(rc_expr_type type);
rc_expr_type rc_operand_expr_type(const rc_operand *operand);
rc_expr_type rc_item_type(rc_expr_type list);
rc_expr_type rc_common_type(rc_expr *const *items, size_t count);
/* These report a tree of another type. `user` is what wants it, such as "'+'" or "sum()". */
void rc_expect_type(rc_analyzer *a, const rc_expr *expr, rc_expr_type wanted, const char *user);
void rc_expect_truth(rc_analyzer *a, const rc_expr *expr);
void rc_expect_comparable(rc_analyzer *a, const rc_expr *comparison);
void rc_expect_operand(rc_analyzer *a, const rc_expr *expr, const rc_operator *op,
                       const rc_operand *operand);

/* ---- node.c ---- */

/* NULL if there is none of that name. */
rc_operator *rc_find_operator(rc_analyzer *a, const char *name);
void rc_add_operator(rc_analyzer *a, rc_operator *op);
/* Reports an operand that the operator lacks, and returns -1 for it. */
int rc_find_operand(rc_analyzer *a, const rc_operator *op, const rc_syntax *name);
/* For Op(...) and Op(...).output, matched or built. NULL for any other phrase. */
rc_expr *rc_analyze_node(rc_analyzer *a, rc_phrase phrase, unsigned mode);
/* A splice of `item`, in which a node stands for all its outputs. */
rc_expr *rc_analyze_splice(rc_analyzer *a, rc_expr *item, rc_place place);

/* ---- pattern.c ---- */

/* `type` is that of the value that it will meet. */
rc_expr *rc_analyze_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type type);
/* The same for an item of a list of that type, which may be spliced. */
rc_expr *rc_analyze_item_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type list_type);

#endif
